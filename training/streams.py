"""Many clips played side by side, each with the memory and the colours that a tracker would have."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from foldtrack.trackers.default.crops import CONTEXT, MASK_SIDE, CropEncoder
from training.clips import Views, clips
from training.model import CELLS, FEATURES, Answer, Network
from training.photographs import Album

_CLIP_LENGTH = 6
_MISLED = 0.35
"""The share of recent views that are stored with a wrong mask, so that the given view keeps its weight."""
_ECHO_DELAY = 300
"""Clips. Making one costs about as much as learning from it, so each is shown again later, mirrored."""


class Batch(NamedTuple):
    """`Views`, with encoded crops and a row for each stream."""

    crops: Tensor
    masks: Tensor
    edges: Tensor
    presence: Tensor
    outlined: Tensor
    later: Tensor
    """1 for each view but the given one."""


class _Clips(IterableDataset[Views]):
    def __init__(self, folder: Path, seed: list[int]) -> None:
        self._album, self._seed = Album(folder), seed

    def __iter__(self) -> Iterator[Views]:
        worker = get_worker_info()
        return clips(
            self._album, np.random.default_rng([*self._seed, worker.id if worker else 0]), _CLIP_LENGTH
        )


def _unchanged(clip: Any) -> Any:
    return clip


def _echoed(fresh: Iterator[Views]) -> Iterator[Views]:
    waiting = deque[Views]()
    for clip in fresh:
        yield clip
        waiting.append(clip)
        if len(waiting) > _ECHO_DELAY:
            crops, masks, edges, *rest = waiting.popleft()
            edges = edges[:, [2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32)
            mirrored: list[np.ndarray] = [crops[..., ::-1], masks[..., ::-1], edges, *rest]
            order = [0, *range(len(crops) - 1, 0, -1)]
            yield Views(*(each[order] for each in mirrored))


def _mistaken(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask that has drifted: onto a piece of the target, or over its surroundings, or to another object."""
    steps = np.linspace(-CONTEXT, CONTEXT, len(mask), dtype=np.float32)
    x, y = (steps - rng.normal(0, 0.45, (2, 1))) / rng.uniform(0.45, 1.15, (2, 1))
    blob = np.clip(3 - 2.5 * np.add.outer(y**2, x**2), 0, 1).astype(np.float32)
    return mask * blob if mask.mean() > 0.02 and rng.random() < 0.6 else np.maximum(mask, blob)


class _Stream:
    def __init__(self, clip: Views) -> None:
        self.clip, self.place = clip, 0
        self.encoder = CropEncoder(self.crop())

    def crop(self) -> np.ndarray:
        return self.clip.crops[self.place].astype(np.float32, order="C")


class Streams:
    """The network's own answers feed its later inputs, so it learns to live with its mistakes."""

    def __init__(self, folder: Path, seed: list[int], count: int, workers: int, device: torch.device) -> None:
        loader = DataLoader(
            _Clips(folder, seed),
            None,
            num_workers=workers,
            collate_fn=_unchanged,
            prefetch_factor=32 if workers else None,
        )
        self._clips, self._rng, self._device = _echoed(iter(loader)), np.random.default_rng(seed), device
        self._streams = [_Stream(next(self._clips)) for _ in range(count)]
        self._features = torch.zeros(count, 2, FEATURES, CELLS, CELLS, device=device)
        self._masks = np.zeros((count, 2, MASK_SIDE, MASK_SIDE), np.float32)

    def batch(self) -> Batch:
        crops, self._bins = zip(*(each.encoder.encode(each.crop()) for each in self._streams), strict=True)
        rows = [
            (*(array[each.place] for array in each.clip[1:]), np.float32(each.place > 0))
            for each in self._streams
        ]
        arrays = np.concatenate(crops), *map(np.stack, zip(*rows, strict=True))
        batch = Batch(*(torch.from_numpy(array).to(self._device) for array in arrays))
        return batch._replace(crops=batch.crops.contiguous(memory_format=torch.channels_last))

    def memory(self, network: Network, batch: Batch) -> Tensor:
        masks = torch.from_numpy(self._masks).to(self._device).flatten(0, 1)[:, None]
        remembered = network.remember(self._features.flatten(0, 1), masks).unflatten(0, (-1, 2))
        return remembered * batch.later[:, None, None, None]

    def advance(self, answer: Answer) -> None:
        """Learn from the answers to the last batch as a tracker would, and go on to the next views."""
        masks, present = answer.mask.detach().sigmoid().cpu().numpy(), (answer.presence > 0).tolist()
        for index, stream in enumerate(self._streams):
            misled = stream.place and self._rng.random() < _MISLED
            if misled or present[index] or not stream.place:
                # The given view is the first recent one too.
                slots = slice(min(stream.place, 1), 2)
                self._features[index, slots] = answer.features[index].detach()
                self._masks[index, slots] = _mistaken(masks[index], self._rng) if misled else masks[index]
                rate = 0.7 * self._rng.random() if stream.place else 1.0
                stream.encoder.learn(self._bins[index], self._masks[index, 1], rate)
            stream.place += 1
            if stream.place == len(stream.clip.crops):
                self._streams[index] = _Stream(next(self._clips))
