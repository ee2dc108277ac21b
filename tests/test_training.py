"""A few steps of training on made-up photographs, and the export against PyTorch."""

import numpy as np
import pytest
from PIL import Image
from scipy import io

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")

from foldtrack.trackers.default import network  # noqa: E402
from tests import shapes  # noqa: E402
from training.__main__ import main  # noqa: E402
from training.export import Deployed, in_floats, usual_inputs  # noqa: E402
from training.learning import Recipe, losses, train  # noqa: E402
from training.model import Network  # noqa: E402
from training.streams import Streams  # noqa: E402

CPU = torch.device("cpu")
STEPS, BATCH = 30, 8


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photographs")
    for name in ("a/DUTS-TR-Image", "a/DUTS-TR-Mask", "b/photos", "b/annotations/pixel-level"):
        (folder / name).mkdir(parents=True)
    for frame, name in enumerate([*shapes.SHAPES] * 2):
        picture, mask = Image.fromarray(shapes.FRAMES[frame]), np.uint8(shapes.mask_of(name, frame))
        picture.save(folder / f"a/DUTS-TR-Image/shape_{frame}.jpg")
        Image.fromarray(255 * mask).save(folder / f"a/DUTS-TR-Mask/shape_{frame}.png")
        picture.save(folder / f"b/photos/{frame}.jpg")
        io.savemat(folder / f"b/annotations/pixel-level/{frame}.mat", {"groundtruth": mask})
    return folder


@pytest.fixture(scope="module")
def trained(photographs):
    """The network that the command makes, and its file."""
    checkpoint, output = photographs / "a.pt", photographs / "a.onnx"
    main(photographs, output, checkpoint, STEPS, BATCH, device="cpu")
    return train(photographs, checkpoint, Recipe(STEPS, BATCH), CPU, 0), output


def weights(photographs, checkpoint, **recipe):
    model = train(photographs, checkpoint, Recipe(batch=2, **recipe), CPU, 0)
    return torch.cat([each.flatten() for each in model.parameters()])


def test_a_seed_gives_the_same_weights_and_a_checkpoint_is_resumed(photographs, tmp_path):
    first = weights(photographs, tmp_path / "a.pt", steps=2)
    assert torch.equal(first, weights(photographs, tmp_path / "b.pt", steps=2))
    other = weights(photographs, tmp_path / "c.pt", steps=2, seed=1)
    further = weights(photographs, tmp_path / "c.pt", steps=3)
    assert 0 < torch.dist(further, other) < 0.01 * torch.dist(further, first)


def test_a_few_steps_lower_the_loss(photographs, trained):
    torch.manual_seed(Recipe.seed)
    fresh, learned, streams = Network(), Network(), Streams(photographs, [5], 32, 0, CPU)
    learned.load_state_dict(trained[0].state_dict())
    batch = streams.batch()
    before, after = (
        losses(each(batch.crops, streams.memory(each, batch)), batch) for each in (fresh, learned)
    )
    assert after["mask"] < 0.97 * before["mask"]


def test_the_export_answers_as_pytorch_does(photographs, trained):
    model, output = trained
    inputs = list(usual_inputs(model, Streams(photographs, [7], 4, 0, CPU), 3))
    exact = network.one_thread_session(in_floats(model, inputs[0]).SerializeToString())
    rounded = network.one_thread_session(output.read_bytes())
    for each in inputs:
        with torch.no_grad():
            truths = Deployed(model)(*map(torch.from_numpy, each.values()))
        for truth, floats, eight_bits in zip(
            truths, exact.run(None, each), rounded.run(None, each), strict=True
        ):
            np.testing.assert_allclose(floats, truth, atol=1e-4)
            assert np.abs(eight_bits - truth.numpy()).mean() < 0.02


def test_the_shipped_file_is_this_network_and_holds_no_paths(trained):
    import onnx

    shipped, made = (onnx.load(path).graph for path in (network.WEIGHTS, trained[1]))
    assert [node.op_type for node in shipped.node] == [node.op_type for node in made.node]
    content = network.WEIGHTS.read_bytes()
    assert len(content) < 2e6 and b"model.py" not in content + trained[1].read_bytes()


def test_missing_photographs_are_named(tmp_path):
    with pytest.raises(SystemExit, match="must hold the two folders"):
        main(tmp_path, tmp_path / "a.onnx", tmp_path / "a.pt", device="cpu")
