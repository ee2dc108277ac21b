"""The losses, the optimiser, and the loop with its checkpoints."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor
from torch.nn import functional

from foldtrack import FoldtrackError
from foldtrack.files import replacing
from training.model import Answer, Network
from training.streams import Batch, Streams

_CHECKPOINT_INTERVAL = 500
_WARM_UP = 200
_DECAYING = 0.6
"""The last share of the steps, over which the learning rate falls to 0."""


@dataclass(frozen=True)
class Recipe:
    steps: int = 20_000
    batch: int = 48
    rate: float = 0.003
    seed: int = 0


def overlaps(a: Tensor, b: Tensor) -> Tensor:
    """The IoU of rows of edges."""
    shared = (torch.minimum(a[:, 2:], b[:, 2:]) - torch.maximum(a[:, :2], b[:, :2])).clamp(min=0).prod(1)
    areas = (a[:, 2:] - a[:, :2]).clamp(min=0).prod(1) + (b[:, 2:] - b[:, :2]).prod(1)
    return shared / (areas - shared)


def losses(answer: Answer, batch: Batch) -> dict[str, Tensor]:
    """The terms to add up."""
    placed, errors = batch.presence * batch.later, (answer.edges - batch.edges).abs()
    # Laplace's likelihood, which only teaches the expected errors: it would let hard edges go unlearned.
    surprise = errors.detach() * (-answer.log_errors).exp() + answer.log_errors
    pixels = functional.binary_cross_entropy_with_logits(answer.mask, batch.masks, reduction="none")
    presence = functional.binary_cross_entropy_with_logits(answer.presence, batch.presence, reduction="none")
    return {
        "edges": (placed * (errors.mean(1) + 1 - overlaps(answer.edges, batch.edges))).mean(),
        "errors": 0.05 * (placed * surprise.mean(1)).mean(),
        "mask": 3 * (pixels.mean((1, 2)) * (0.4 + 0.6 * batch.outlined)).mean(),
        "presence": 0.4 * (presence * batch.later).mean(),
    }


class Muon(torch.optim.Optimizer):
    """Momentum, made nearly orthogonal for each layer (Jordan et al. 2024).

    PyTorch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr, "momentum": 0.93, "weight_decay": 0.05})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
                momentum.lerp_(weights.grad, 1 - group["momentum"])
                update = _orthogonalised(weights.grad.lerp(momentum, group["momentum"]).flatten(1))
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                # At this size it moves as far as Adam does, so the two share a learning rate.
                weights.sub_(
                    update.reshape(weights.shape), alpha=0.2 * group["lr"] * max(update.shape) ** 0.5
                )


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which take every singular value to about 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def _optimisers(network: Network, rate: float) -> list[torch.optim.Optimizer]:
    ends = ("down_to_4.0", "coarse_maps", "fine_maps", "verdict.3", "sharpness", "nearness")
    named = dict(network.named_parameters())
    inner = [name for name, each in named.items() if each.ndim > 1 and not name.startswith(ends)]
    return [
        Muon([named.pop(name) for name in inner], rate),
        torch.optim.AdamW(named.values(), rate, betas=(0.9, 0.98), weight_decay=0.0),
    ]


def train(photographs: Path, checkpoint: Path, recipe: Recipe, device: torch.device, workers: int) -> Network:
    """Go on from the checkpoint, if there is one."""
    torch.manual_seed(recipe.seed)
    network = Network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers, done = _optimisers(network, recipe.rate), 0
    parts = [network, *optimisers]
    if checkpoint.exists():
        done, states = torch.load(checkpoint, device)
        if done > recipe.steps:
            raise FoldtrackError(f"{checkpoint} is at step {done}: ask for more steps, or another checkpoint")
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    streams = Streams(photographs, [recipe.seed, done], recipe.batch, workers, device)
    totals: dict[str, float] = {}
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as progress:
        bar = progress.add_task("Training", total=recipe.steps, completed=done)
        for step in range(done + 1, recipe.steps + 1):
            batch = streams.batch()
            answer = network(batch.crops, streams.memory(network, batch))
            terms = losses(answer, batch)
            network.zero_grad()
            torch.stack([*terms.values()]).sum().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
            share = min(step / _WARM_UP, 1.0, (1 - (step - 1) / recipe.steps) / _DECAYING)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = share * recipe.rate
                optimiser.step()
            streams.advance(answer)
            totals = {name: totals.get(name, 0.0) + term.item() for name, term in terms.items()}
            progress.advance(bar)
            if step % _CHECKPOINT_INTERVAL == 0 or step == recipe.steps:
                progress.print(
                    step, *(f"{name} {total / (step - done):.4f}" for name, total in totals.items())
                )
                with replacing(checkpoint) as partial:
                    torch.save((step, [part.state_dict() for part in parts]), partial)
                totals, done = {}, step
    return network.cpu().eval()
