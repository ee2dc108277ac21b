"""Train the default tracker's network and write its weights. Run it again to go on after an interruption."""

import sys
from pathlib import Path
from typing import Annotated

import torch
import typer
from typer import Argument, Option

from foldtrack import FoldtrackError
from foldtrack.trackers.default import network
from training.export import export, usual_inputs
from training.learning import Recipe, train
from training.streams import Streams

_CALIBRATION_BATCHES = 16


def main(
    photographs: Annotated[Path, Argument(help="The folder that holds the two sets of photographs.")],
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file to write.")] = network.WEIGHTS,
    checkpoint: Annotated[Path, Option(help="Saved every 500 steps, and resumed from.")] = Path(
        "training.pt"
    ),
    steps: Annotated[int, Option(min=1)] = Recipe.steps,
    batch: Annotated[int, Option(min=2)] = Recipe.batch,
    seed: Annotated[int, Option(min=0)] = Recipe.seed,
    device: Annotated[str, Option(help="Such as cpu, cuda or mps.")] = "cuda"
    if torch.cuda.is_available()
    else "cpu",
    workers: Annotated[int, Option(min=0, help="Processes that make clips. A GPU needs many.")] = 0,
) -> None:
    try:
        for folder in (output.parent, checkpoint.parent):
            folder.mkdir(parents=True, exist_ok=True)
        trained = train(
            photographs, checkpoint, Recipe(steps, batch, seed=seed), torch.device(device), workers
        )
        streams = Streams(photographs, [seed, steps], min(batch, 16), 0, torch.device("cpu"))
        export(trained, list(usual_inputs(trained, streams, _CALIBRATION_BATCHES)), output)
    except (FoldtrackError, OSError) as error:
        sys.exit(str(error))
    print(f"Wrote {output}.")


if __name__ == "__main__":
    main.__doc__ = __doc__
    typer.run(main)
