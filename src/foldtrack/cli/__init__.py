"""The `foldtrack` command: a thin module for each verb."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from foldtrack.errors import FoldtrackError

VERBS = ("track", "render", "export", "batch", "eval", "ui")

app = typer.Typer(
    help="Follow an object through video from one box.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback()(lambda: None)
for _verb in VERBS:
    if find_spec(f"{__name__}.{_verb}"):
        app.command(_verb)(import_module(f"{__name__}.{_verb}").command)


def main() -> None:
    """Run the command, and turn a user's mistake into one line."""
    # The trackers' matrices are small: BLAS threads would only spin against the decoder's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """The exit status of the command with these arguments."""
    try:
        return app(arguments or ["--help"], prog_name="foldtrack", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See --help.", error, status=2)
    except typer.Abort as error:
        return _fail("interrupted", error, status=130)
    except FoldtrackError as error:
        return _fail(str(error), error, status=getattr(error, "status", 1))
    except OSError as error:
        return _fail(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))), error)


def _fail(message: str, error: BaseException, status: int = 1) -> int:
    line = "; ".join([message, *getattr(error, "__notes__", [])])
    print("foldtrack:", *line.splitlines(), file=sys.stderr)
    return status
