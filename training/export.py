"""The network as the ONNX file that the tracker runs, with its convolutions in 8 bits."""

import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.helper import make_graph, make_node
from onnxruntime import quantization
from torch import Tensor, nn

from foldtrack.files import replacing
from training.model import CELLS, Network
from training.streams import Streams

Inputs = dict[str, np.ndarray]

_TRUNK = ("Conv", "Relu", "Add", "Resize")


class Deployed(nn.Module):
    """One crop's answer in its final units, and the crop as a memory."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        answer = self.network(crop, memory)
        numbers = torch.cat([answer.edges[0], answer.log_errors[0].exp(), answer.presence.sigmoid()])
        shares = answer.mask.sigmoid()
        return numbers, shares[0], self.network.remember(answer.features, shares[None])[0]


@torch.no_grad()
def usual_inputs(network: Network, streams: Streams, batches: int) -> Iterator[Inputs]:
    for _ in range(batches):
        batch = streams.batch()
        memories = streams.memory(network, batch)
        streams.advance(network(batch.crops, memories))
        for crop, memory in zip(batch.crops, memories, strict=True):
            yield {"crop": crop[None].contiguous().numpy(), "memory": memory[None].numpy()}


def in_floats(network: Network, example: Inputs) -> onnx.ModelProto:
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Deployed(network).eval(),
            tuple(map(torch.from_numpy, example.values())),
            input_names=list(example),
            output_names=["numbers", "shares", "remembered"],
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter notes where in the source each part came from, with this computer's paths.
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input, *graph.output):
        part.ClearField("metadata_props")
    return model


def export(network: Network, calibration: list[Inputs], output: Path) -> None:
    """`calibration` shows the range of values that each layer must hold."""
    model = in_floats(network, calibration[0])
    with tempfile.TemporaryDirectory() as scratch, replacing(output) as partial:
        onnx.save(model, floats := Path(scratch, "floats.onnx"))
        quantization.quantize_static(
            floats,
            rounded := Path(scratch, "rounded.onnx"),
            _Reader(calibration),
            quantization.QuantFormat.QOperator,
            list(_TRUNK),
            per_channel=True,
            reduce_range=True,  # With weights of 7 bits, no sum saturates on x86 without VNNI.
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=_trunk(model.graph),
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.02},
        )
        onnx.save(_with_quick_doubling(onnx.load(rounded)), partial)


def _with_quick_doubling(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime resizes 8-bit maps slowly. It keeps them channels last, so these transposes cancel out."""
    graph, nodes = model.graph, []
    sides = iter([CELLS // 2, CELLS, 2 * CELLS])
    eight_bit = {node.output[0] for node in graph.node if node.op_type == "QLinearConv"}
    for node in graph.node:
        if node.op_type != "Resize" or node.input[0] not in eight_bit:
            nodes.append(node)
            continue
        places, turned, wider, taller = (f"{node.name}.{step}" for step in range(4))
        graph.initializer.append(onnx.numpy_helper.from_array(np.arange(next(sides)) // 2, places))
        nodes += [
            make_node("Transpose", node.input[:1], [turned], perm=[0, 2, 3, 1]),
            make_node("Gather", [turned, places], [wider], axis=2),
            make_node("Gather", [wider, places], [taller], axis=1),
            make_node("Transpose", [taller], node.output, perm=[0, 3, 1, 2]),
        ]
    used = {name for node in nodes for name in node.input}
    weights = [each for each in graph.initializer if each.name in used]
    graph.CopyFrom(make_graph(nodes, graph.name, graph.input, graph.output, weights))
    return model


def _trunk(graph: onnx.GraphProto) -> list[str]:
    """The layers that lead up to a ReLU. Attention and the last layers need the precision of floats."""
    wanted, names = set[str](), []
    for node in reversed(graph.node):
        if node.op_type == "Relu" or (node.op_type in _TRUNK and node.output[0] in wanted):
            names.append(node.name)
            wanted.update(node.input)
    return names


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, inputs: Iterable[Inputs]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> Inputs | None:
        return next(self._inputs, None)
