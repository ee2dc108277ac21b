"""The network: it compares a crop with two remembered views, and says where the target is in it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from foldtrack.trackers.default.crops import CONTEXT, MASK_SIDE, SIDE

CELLS = SIDE // 8
"""Along each side of the grid on which views are compared."""
FEATURES = 48
_KEY, _VALUE = 32, 19


class Answer(NamedTuple):
    edges: Tensor
    """Left, top, right and bottom, where the crop's own box spans -1 to 1."""
    log_errors: Tensor
    """The logarithm of the error to expect in each edge."""
    presence: Tensor
    """A logit."""
    mask: Tensor
    """Logits."""
    features: Tensor


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = _convolution(channels, channels)[:-1]

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.branch(x), inplace=True)


def _places(side: int) -> Tensor:
    """x and y of each cell's centre."""
    steps = (torch.arange(side) + 0.5) * (2 * CONTEXT / side) - CONTEXT
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class Network(nn.Module):
    """Its convolutions are all dense: on a CPU they do far more in the same time than depthwise ones."""

    places: Tensor
    fine_places: Tensor
    distances: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.down_to_4 = nn.Sequential(_convolution(4, 16, stride=2), _convolution(16, 32, stride=2))
        self.down_to_8 = nn.Sequential(_convolution(32, FEATURES, stride=2), _Residual(FEATURES))
        self.key, self.value = nn.Conv2d(FEATURES, _KEY, 1), nn.Conv2d(FEATURES, _VALUE, 1)
        self.sharpness = nn.Parameter(torch.full((2, 1, 1), 2.5))
        self.nearness = nn.Parameter(torch.full((2, 1, 1), -0.5))
        self.mix = _convolution(FEATURES + 2 * (_VALUE + 5) + 8, 64, 1)
        self.down_to_16 = nn.Sequential(_convolution(64, 96, stride=2), _Residual(96))
        self.down_to_32 = nn.Sequential(_convolution(96, 128, stride=2), _Residual(128))
        self.up_to_16, self.at_16 = _convolution(128, 96, 1), _Residual(96)
        self.up_to_8 = _convolution(96, 64, 1)
        self.at_8 = nn.Sequential(_convolution(64, 48), _Residual(48))
        self.up_to_4, self.at_4 = _convolution(48, 32, 1), _convolution(32, 16)
        self.coarse_maps, self.fine_maps = nn.Conv2d(48, 16, 1), nn.Conv2d(16, 16, 1)
        self.verdict = nn.Sequential(nn.Flatten(), nn.Linear(128 * 9, 64), nn.ReLU(), nn.Linear(64, 5))
        places = _places(CELLS)
        inside = (places.abs().amax(0, keepdim=True) < 1).float()
        self.register_buffer(
            "places", torch.cat([places, inside, places**2 / 2 - 1, 1 - inside])[None], False
        )
        self.register_buffer("fine_places", _places(2 * CELLS).flatten(1).repeat(2, 1), False)
        centres = places.flatten(1).T
        self.register_buffer("distances", torch.cdist(centres, centres) ** 2, False)

    def remember(self, features: Tensor, shares: Tensor) -> Tensor:
        """A view as keys and values to attend to. The values end in the mask, x, y and the box."""
        mask = functional.avg_pool2d(shares, MASK_SIDE // CELLS)
        places = self.places[:, :3].expand(len(features), -1, -1, -1)
        keys = functional.normalize(self.key(features))
        return torch.cat([keys, self.value(features), 2 * mask - 1, places], 1).flatten(2)

    def forward(self, crop: Tensor, memory: Tensor) -> Answer:
        """`memory` stacks the given view's and a recent one's. It is all 0 for the given view itself."""
        at_4 = self.down_to_4(crop)
        features = self.down_to_8(at_4)
        at_8 = self.mix(torch.cat([features, *self._attend(features, memory)], 1))
        at_16 = self.down_to_16(at_8)
        at_32 = self.down_to_32(at_16)
        at_16 = self.at_16(at_16 + _doubled(self.up_to_16(at_32)))
        at_8 = self.at_8(at_8 + _doubled(self.up_to_8(at_16)))
        at_4 = self.at_4(at_4 + _doubled(self.up_to_4(at_8)))
        maps = self.fine_maps(at_4) + _doubled(self.coarse_maps(at_8))
        # Each cell votes for each edge, with a weight and an offset from its own place.
        weights, offsets, mask, _ = maps.split(4, 1)
        edges = (weights.flatten(2).softmax(2) * (self.fine_places + 0.3 * offsets.flatten(2))).sum(2)
        mask = functional.pixel_shuffle(mask, 2)
        log_errors, presence = self.verdict(at_32).split([4, 1], 1)
        return Answer(edges, log_errors - 2, presence[:, 0], mask[:, 0], features)

    def _attend(self, features: Tensor, memory: Tensor) -> list[Tensor]:
        """For each cell: what its matches in each view hold, how good the best is, and each view's mask."""
        keys, values = memory.split([_KEY, _VALUE + 4], 2)
        queries = functional.normalize(self.key(features)).flatten(2).transpose(1, 2)[:, None]
        sharpness = self.sharpness.exp()
        logits = queries @ (keys * sharpness) - self.nearness.exp() * self.distances
        found = logits.softmax(3) @ values.transpose(2, 3)
        best = logits.amax(3, keepdim=True) * (4 / sharpness) - 2
        maps = torch.cat([found, best], 3).transpose(2, 3).flatten(1, 2), values[:, :, _VALUE]
        shaped = (
            each.unflatten(2, (CELLS, CELLS)).contiguous(memory_format=torch.channels_last) for each in maps
        )
        return [
            *shaped,
            self.places.expand(len(features), -1, -1, -1).contiguous(memory_format=torch.channels_last),
        ]
