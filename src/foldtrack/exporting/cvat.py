"""CVAT for video 1.1."""

from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from numpy.typing import NDArray

from foldtrack.exporting.labels import Files, Labels, class_of

_NAME_ATTRIBUTE = (
    "<attributes><attribute><name>name</name><mutable>False</mutable><input_type>text</input_type>"
    "<default_value></default_value><values></values></attribute></attributes>"
)


def document(labels: Labels) -> Iterator[str]:
    footage, count = labels.footage, labels.footage.count()
    yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n'
    yield "  <version>1.1</version>\n  <meta>\n    <task>\n"
    yield f"      <size>{count}</size>\n      <mode>interpolation</mode>\n"
    yield f"      <start_frame>0</start_frame>\n      <stop_frame>{count - 1}</stop_frame>\n      <labels>\n"
    for name in labels.classes:
        yield f"        <label><name>{escape(name)}</name>{_NAME_ATTRIBUTE}</label>\n"
    yield "      </labels>\n      <original_size>"
    yield f"<width>{footage.width}</width><height>{footage.height}</height></original_size>\n"
    yield "    </task>\n  </meta>\n"
    table = labels.table
    for place, (name, rows) in enumerate(zip(table.names, table.rows_by_target(), strict=True)):
        if boxes := list(_boxes(labels, name, rows, count)):
            yield f'  <track id="{place}" label={quoteattr(class_of(name))} source="semi-auto">\n'
            yield from boxes
            yield "  </track>\n"
    yield "</annotations>\n"


def image_path(labels: Labels, frame: int) -> str:
    """The document names no images, so readers look for exactly these."""
    return f"images/frame_{frame:06d}.png"


def dataset(labels: Labels) -> Files:
    yield "annotations.xml", document(labels)


def _boxes(labels: Labels, name: str, rows: NDArray[np.intp], count: int) -> Iterator[str]:
    """A box that is outside follows every run of frames, or CVAT would interpolate across the gap."""
    placed = {row.frame: (row, corners) for _, row, corners in labels.clipped(rows, occluded=True)}
    ending = f'keyframe="1" z_order="0"><attribute name="name">{escape(name)}</attribute></box>\n'
    for frame, (row, corners) in placed.items():
        # A turned box is given upright and whole, with its clockwise turn.
        left, top, right, bottom = (row.x, row.y, row.x + row.w, row.y + row.h) if row.angle else corners
        rest = f'xtl="{left:.3f}" ytl="{top:.3f}" xbr="{right:.3f}" ybr="{bottom:.3f}"'
        rest += f' rotation="{round(-row.angle, 3) % 360:.3f}"' if row.angle else ""
        rest += f' occluded="{int(not row.visible)}" {ending}'
        yield f'    <box frame="{frame}" outside="0" {rest}'
        if frame + 1 not in placed and frame + 1 < count:
            yield f'    <box frame="{frame + 1}" outside="1" {rest}'
