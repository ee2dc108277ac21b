"""`foldtrack eval`."""

import json
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from foldtrack.cli.progress import progress_bar
from foldtrack.cli.workers import Fresh, Scheduler, Workers, resumable
from foldtrack.errors import FoldtrackError

if TYPE_CHECKING:
    from foldtrack.evaluation import Results
    from foldtrack.evaluation.groups import Group
    from foldtrack.evaluation.tables import Table

MAX_LISTED = 12


def command(
    folder: Annotated[
        Path,
        Argument(metavar="FOLDER", help="A sequence, a benchmark as it was downloaded, or a folder of them."),
    ],
    tracker: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="default, rigid, mrct or atomic, with :OPTION=VALUE,...; csrt, kcf, dlib or "
            "nanotrack:models=FOLDER; module:callable; or a folder of stored boxes. "
            "Repeat it to compare the first with the others.",
        ),
    ] = None,
    protocol: Annotated[
        str, Option(metavar="ope|tre|sre", help="One pass, 20 starts in time, or 12 displaced first boxes.")
    ] = "ope",
    subset: Annotated[
        str | None, Option(metavar="NAME", help="OTB-2013, TB-50, TB-100, or a file that lists sequences.")
    ] = None,
    sequence: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this sequence; repeat it, or use * and ?.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write an HTML page, plots and raw boxes here.")
    ] = None,
    groups: Annotated[
        bool,
        Option("--groups", help="Score the groups (MOTChallenge's gt.txt), though there are sequences too."),
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print every score as JSON, and no table.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    fresh: Fresh = False,
    store: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where finished runs are kept (~/.cache/foldtrack/runs).")
    ] = None,
) -> None:
    """Score trackers on labelled footage. An interrupted run resumes."""
    from foldtrack.evaluation import evaluate
    from foldtrack.evaluation.groups import find_groups
    from foldtrack.evaluation.report import check_report, write_report

    trackers = tracker or ["default"]
    if (found := find_groups(folder)) and (groups or not _holds_sequences(folder)):
        if report or subset or scheduler or protocol.lower() != "ope":
            raise FoldtrackError(
                "groups have no --report, --subset, --scheduler or --protocol: leave those out"
            )
        _score_groups(found, trackers, sequence or ["*"], as_json)
        return
    if groups:
        raise FoldtrackError(f"{folder} holds no group: give a folder with a video or img1, and a gt.txt")
    if report:
        check_report(report, trackers)
    with resumable():
        with progress_bar("Evaluating", None) as progress:
            results = evaluate(
                folder,
                trackers,
                protocol=protocol,
                subset=subset,
                sequences=sequence or (),
                workers=workers,
                scheduler=scheduler,
                store=store,
                fresh=fresh,
                progress=progress,
            )
        if as_json:
            print(json.dumps(results.as_dict(), indent=1))
        else:
            _print_tables(results)
        _print_notes(results)
        if report:
            print(f"The report is {write_report(results, report)}", file=sys.stderr)
    if count := len(results.problems):
        raise FoldtrackError(
            f"{count} failed, as listed above; the scores leave {'them' if count > 1 else 'it'} out"
        )


def _holds_sequences(folder: Path) -> bool:
    from foldtrack.evaluation import find_sequences

    try:
        return bool(find_sequences(folder).sequences)
    except FoldtrackError:
        return False


def _score_groups(found: list["Group"], trackers: list[str], names: list[str], as_json: bool) -> None:
    from foldtrack.evaluation.group_runs import evaluate_groups, group_table

    chosen = [
        group for group in found if any(fnmatchcase(group.name.lower(), name.lower()) for name in names)
    ]
    if not chosen:
        raise FoldtrackError(
            f"there is no group {names[0]}: choose from {', '.join(each.name for each in found)}"
        )
    with progress_bar("Evaluating", None) as progress:
        scores = {tracker: evaluate_groups(chosen, tracker, progress=progress) for tracker in trackers}
    if as_json:
        print(json.dumps(scores, indent=1))
    else:
        _print(
            f"{len(chosen)} group{'s' * (len(chosen) > 1)}", (group_table(*each) for each in scores.items())
        )


def _print_tables(results: "Results") -> None:
    from foldtrack.evaluation.tables import summary_tables

    for name, scored in results.sets.items():
        if scored.trackers:
            _print(f"{name}: {scored.size}, {results.protocol.upper()}", summary_tables(scored))


def _print(heading: str, tables: Iterable["Table"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    # Wider than any table: a narrow terminal should wrap a row, and never cut a number.
    console = Console(width=10_000, markup=False, emoji=False, highlight=False)
    console.print(f"{heading}\n", style="bold")
    for title, header, rows in tables:
        columns = [Column(title), *(Column(heading, justify="right") for heading in header[1:])]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in rows:
            table.add_row(*row)
        console.print(table, "")


def _print_notes(results: "Results") -> None:
    lines = []
    for reason in dict.fromkeys(results.skipped.values()):
        names = [name for name, why in results.skipped.items() if why == reason]
        more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
        lines.append(f"Skipped ({reason}): {', '.join(names[:MAX_LISTED])}{more}")
    if results.reused:
        lines.append(
            f"Reused from earlier runs: {results.reused}. To time trackers side by side, add --fresh."
        )
    for line in [*lines, *(f"Failed: {problem}" for problem in results.problems)]:
        print(line, file=sys.stderr)
