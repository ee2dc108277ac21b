"""MRCT-AS: Hu, Ma, Shen and Shao, "Manifold Regularized Correlation Object Tracking", IEEE TNNLS."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from foldtrack.box import BoxLike, checked_box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import Estimate
from foldtrack.frame import Frame
from foldtrack.trackers.mrct_window import FEATURES, MAX_GRID, MIN_GRID, Window
from foldtrack.trackers.options import checked_elapsed, whole, within
from foldtrack.vision.fourier import Peak, find_peak, recentred
from foldtrack.vision.image import FrameReader, Image
from foldtrack.vision.kernels import Floats, Spectrum
from foldtrack.vision.manifold import gaussian_blocks, pair_distances, respond, solve

DIRECTIONS = {"above": (0, -1), "below": (0, 1), "left": (-1, 0), "right": (1, 0)}
AUTHORS_OPTIONS = {"grid": 0, "subcell": False, "shortcuts": False, "assume_rgb": True}

_RIDGE = 1e-9
_KERNEL_WIDTH = 1.0
_SAMPLE_RATE = 0.01
_NEGATIVE_INTERVAL = 8
"""Frames between fresh negatives: their running means hardly move in that time."""
_MAX_PHASE_SHIFT = 0.5
"""Cells. Shifting a sample takes its taper along, so after a longer move the window is sampled again."""
_SURE_PEAK = 0.5
_VISIBLE_ABOVE = 0.4
_BLANK_RANGE = 2.0
"""A window whose values all lie within this many levels shows nothing."""


class MRCT:
    """A kernel correlation filter that learns from positive, negative and unlabeled windows.

    The box keeps its size. `AUTHORS_OPTIONS` undoes the departures from the authors' program.

    Args:
        negatives: Where the negative windows lie: any of "above", "below", "left" and "right", or none.
        spacing: Whether a negative lies one "window" away, as in the authors' program, or one "target" away,
            as in their paper.
        features: Any of "hog", "intensity" and "iif" (the illumination-invariant features).
        manifold: Gamma of eq. 1. Raising it makes samples that look alike get more alike responses.
            Raise it with `filter_rate=1`: eq. 27 would carry old unlabeled samples' weights to new ones.
        affinity_width: Rho of eq. 9. Raising it makes more samples count as alike.
        grid: A larger window is shrunk to about this many cells squared. Raising it sees finer detail, more
            slowly. With 0 it keeps the frame's resolution, halved for targets of 100 px and more.
        subcell: Place the peak between cells, not on the nearest one.
        filter_rate: Epsilon of eq. 27: the share of each frame's solution in the filter.
        shortcuts: After a small move, learn from the unlabeled window shifted onto the target, and sample
            negatives only every few frames. Otherwise each labeled window is sampled in every frame.
        assume_rgb: Take the first channel as red. Otherwise RGB and BGR frames give the same track.
    """

    def __init__(
        self,
        frame: Frame,
        box: BoxLike,
        *,
        negatives: str | Iterable[str] | None = "above",
        spacing: str = "window",
        features: str | Iterable[str] = FEATURES,
        manifold: float = 1e-7,
        affinity_width: float = 1.0,
        grid: int = 28,
        subcell: bool = True,
        filter_rate: float = 0.01,
        shortcuts: bool = True,
        assume_rgb: bool = False,
    ) -> None:
        self._negatives = _chosen("negatives", negatives, DIRECTIONS)
        self._spacing = _chosen("spacing", spacing, ("window", "target"), counts=(1,))[0]
        self._features = _chosen("features", features, FEATURES, counts=(1, 2, 3))
        self._manifold = within("manifold", manifold, 0, 1e6)
        self._affinity_width = within("affinity_width", affinity_width, 1e-3, 1e3)
        self._grid = 0 if grid == 0 else whole("grid", grid, MIN_GRID, MAX_GRID)
        self._subcell = bool(within("subcell", subcell, False, True))
        self._filter_rate = within("filter_rate", filter_rate, 0, 1)
        self._shortcuts = bool(within("shortcuts", shortcuts, False, True))
        self._assume_rgb = bool(within("assume_rgb", assume_rgb, False, True))
        self._reader = FrameReader(frame)
        self.correct(frame, box)

    def correct(self, frame: Frame, box: BoxLike) -> None:
        """Start afresh from a box in this frame. The box may have another size."""
        image = self._reader.read(frame)
        self._box = checked_box(box, image.width, image.height)
        self._window = Window(image, self._box, self._grid, self._features, self._assume_rgb)
        positive_hat = self._window.sample(image, self._box)
        # The last place is for each frame's unlabeled sample.
        self._samples_hat = np.stack([positive_hat, *self._sample_negatives(image), positive_hat])
        self._alpha_hat: NDArray[np.complex128] | None = None
        self._velocity = np.zeros(2)
        self._frames_since_negatives = 0

    def update(self, frame: Frame, elapsed: float = 1.0) -> Estimate:
        """Find the target in a frame `elapsed` usual intervals after the last, and learn from it."""
        elapsed = checked_elapsed(elapsed)
        image, window = self._reader.read(frame), self._window
        # The paper has no motion model, so the window is led only over the frames that were dropped.
        start = self._box.moved(*self._velocity * max(elapsed - 1, 0)).touching(image.width, image.height)
        patch = window.patch(image, start)
        if np.ptp(patch, axis=(1, 2)).max() < _BLANK_RANGE:
            return Estimate(self._box, 0.0, False)
        self._samples_hat[-1] = window.describe(patch)
        peak = find_peak(self._respond(), refine=self._subcell)
        found = start.moved(peak.dx * window.cell_width, peak.dy * window.cell_height)
        self._velocity += (np.subtract(found[:2], self._box[:2]) / max(elapsed, 1) - self._velocity) / 2
        self._box = found.touching(image.width, image.height)
        self._learn(image, peak)
        confidence = min(max(peak.height / _SURE_PEAK, 0.0), 1.0)
        return Estimate(self._box, confidence, confidence > _VISIBLE_ABOVE)

    def _respond(self) -> Floats:
        """Solve with the unlabeled sample, update the filter (eq. 27), and score the sample's shifts."""
        shape = rows, columns = self._window.shape
        distances = pair_distances(self._samples_hat, shape)
        gram_hat = affinity_hat = gaussian_blocks(distances, _KERNEL_WIDTH)
        if self._affinity_width != _KERNEL_WIDTH:
            affinity_hat = gaussian_blocks(distances, self._affinity_width)
        alpha_hat = solve(
            gram_hat,
            affinity_hat,
            self._window.label_hat,
            rows * columns,
            ridge=_RIDGE,
            manifold=self._manifold,
        )
        if self._alpha_hat is None:
            self._alpha_hat = alpha_hat
        else:
            _blend(self._alpha_hat, alpha_hat, self._filter_rate)
        return fft.irfft2(respond(gram_hat, self._alpha_hat), shape).astype(np.float32)

    def _learn(self, image: Image, peak: Peak) -> None:
        """Blend this frame's windows into the running means that are the labeled samples."""
        if self._shortcuts and max(abs(peak.dx), abs(peak.dy)) < _MAX_PHASE_SHIFT:
            positive_hat = recentred(self._samples_hat[-1], self._window.shape, peak.dx, peak.dy)
        else:
            positive_hat = self._window.sample(image, self._box)
        _blend(self._samples_hat[0], positive_hat, _SAMPLE_RATE)
        self._frames_since_negatives += 1
        if self._frames_since_negatives == _NEGATIVE_INTERVAL or not self._shortcuts:
            rate = 1 - (1 - _SAMPLE_RATE) ** self._frames_since_negatives
            for mean_hat, fresh_hat in zip(
                self._samples_hat[1:-1], self._sample_negatives(image), strict=True
            ):
                _blend(mean_hat, fresh_hat, rate)
            self._frames_since_negatives = 0

    def _sample_negatives(self, image: Image) -> list[Spectrum]:
        window, box = self._window, self._box
        across, down = (window.width, window.height) if self._spacing == "window" else (box.w, box.h)
        steps = (DIRECTIONS[name] for name in self._negatives)
        return [window.sample(image, box.moved(dx * across, dy * down)) for dx, dy in steps]


def _blend(mean: NDArray[Any], fresh: NDArray[Any], rate: float) -> None:
    """Move a running mean in place. This uses up `fresh`."""
    fresh -= mean
    fresh *= rate
    mean += fresh


def _chosen(option: str, value: Any, known: Collection[str], counts: Collection[int] = range(5)) -> list[str]:
    """One name, several or None, as a list in the order of `known`."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    names = {str(name).lower() for name in (value if several else [] if value is None else [value])}
    if len(names) not in counts or not names <= set(known):
        raise FoldtrackError(f"{option}={value!r} is not possible: choose from {', '.join(known)}")
    return [name for name in known if name in names]
