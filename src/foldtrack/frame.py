"""The forms that a frame can take."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from numpy.typing import NDArray

if TYPE_CHECKING:
    import PIL.Image


@dataclass(frozen=True)
class YuvFrame:
    """A decoder's own 8-bit planes, so that only the pixels near a target are ever turned into RGB.

    Each plane is a 2-D uint8 array of any strides that spans the whole picture; `u` and `v` may be smaller.
    """

    y: NDArray[Any]
    u: NDArray[Any]
    v: NDArray[Any]
    red_weight: float = 0.299
    """Kr: 0.299 in BT.601, 0.2126 in BT.709."""
    blue_weight: float = 0.114
    """Kb: 0.114 in BT.601, 0.0722 in BT.709."""
    full_range: bool = False


Frame: TypeAlias = Union[NDArray[Any], "PIL.Image.Image", YuvFrame]
"""An array (grey, 3 or 4 channels; uint8, uint16 or float; any strides), a PIL image, or decoded planes."""
