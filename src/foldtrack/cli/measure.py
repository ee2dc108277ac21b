"""`foldtrack measure`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    tracks: Annotated[Path, Argument(metavar="TRACKS", help="A track file.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The CSV file to write; otherwise it is printed.")
    ] = None,
    scale: Annotated[
        str | None,
        Option(metavar="X1,Y1,X2,Y2=LENGTH", help="Two pixels and their true distance, such as 1.5m."),
    ] = None,
    plane: Annotated[
        list[str] | None,
        Option(metavar="X,Y=U,V", help="A pixel and its true place on a plane in perspective. Give four."),
    ] = None,
    origin: Annotated[
        str | None, Option(metavar="X,Y", help="The pixel that is 0,0; by default the bottom left corner.")
    ] = None,
    rate: Annotated[
        float | None, Option(help="Frames a second at capture, for slow motion or a time-lapse.")
    ] = None,
    relative_to: Annotated[
        str | None, Option(metavar="NAME", help="A target that stands still, if the camera does not.")
    ] = None,
    smooth: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The width of the fit for velocity and acceleration; usually 0.3."),
    ] = None,
    target: Annotated[
        list[str] | None, Option(metavar="NAME", help="Measure only this target; repeat it for more.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the paths and curves in a .png, .svg or .pdf.")] = None,
) -> None:
    """Give position, velocity, acceleration and angle in real units."""
    from foldtrack.measuring import measure
    from foldtrack.measuring.plot import check_plot

    if plot:
        check_plot(plot, [tracks, *filter(None, [output])])
    measured = measure(
        tracks,
        scale=scale,
        plane=plane or None,
        origin=origin,
        rate=rate,
        relative_to=relative_to,
        smooth=smooth,
        targets=target or None,
    )
    if output and str(output) != "-":
        measured.write(output)
    else:
        sys.stdout.writelines(measured.lines())
    if plot:
        measured.plot(plot)
    print(*measured.notes, sep="\n", file=sys.stderr)
