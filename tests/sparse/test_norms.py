import numpy as np
import pytest
from scipy.optimize import linprog

from foldtrack import FoldtrackError
from foldtrack.sparse.greedy import AtomSet, forward_backward
from foldtrack.sparse.norms import L1, Around, Euclidean, Fourier, Leading, Nuclear, Wavelet, haar

ATOMS = np.random.default_rng(0).normal(size=(20, 8))

WITH_DUALS = {
    "l1": (L1(), lambda g: np.abs(g).max()),
    "nuclear": (Nuclear(), lambda g: np.linalg.norm(g, 2)),
    "euclidean": (Euclidean(), lambda g: np.linalg.norm(g, axis=1).max()),
    "fourier": (Fourier(), lambda g: np.abs(np.fft.fft(g, norm="ortho")).max()),
    "wavelet": (Wavelet(), lambda g: np.abs(g @ haar(8).T).max()),
    "atoms": (AtomSet(ATOMS), lambda g: np.abs(g @ ATOMS.T).max()),
}


@pytest.mark.parametrize("name", WITH_DUALS)
@pytest.mark.parametrize("step", [0.01, 0.7, 2.5, 100])
def test_each_prox_meets_its_optimality_condition(name, step):
    """What the prox takes away is a subgradient: inside the dual ball, and aligned with what is left."""
    norm, dual = WITH_DUALS[name]
    rng = np.random.default_rng(1)
    for rows in (1, 3, 12):
        codes = rng.normal(size=(rows, 8))
        result = norm.prox(codes, step)
        subgradient = (codes - result) / step
        assert dual(subgradient) <= 1 + 1e-5
        assert np.sum(subgradient * result) == pytest.approx(norm.value(result), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("name", WITH_DUALS)
def test_zero_stays_zero(name):
    norm, _ = WITH_DUALS[name]
    assert not norm.prox(np.zeros((2, 8)), 0.5).any()
    assert norm.value(np.zeros((2, 8))) == 0


@pytest.mark.parametrize("norm", [Around(Euclidean(), np.arange(8.0) / 8), Leading(Fourier(), 5)])
def test_no_nearby_point_beats_the_prox_of_a_wrapped_norm(norm):
    rng = np.random.default_rng(2)
    codes = rng.normal(size=(3, 8))
    result = norm.prox(codes, 0.8)

    def objective(x):
        return 0.8 * norm.value(x) + np.sum((x - codes) ** 2) / 2

    assert all(objective(result + nudge) > objective(result) for nudge in rng.normal(0, 1e-3, (200, 3, 8)))


def test_haar_is_the_textbook_basis_and_orthonormal_at_any_length():
    r = np.sqrt(2)
    np.testing.assert_allclose(2 * haar(4), [[1, 1, 1, 1], [1, 1, -1, -1], [r, -r, 0, 0], [0, 0, r, -r]])
    for length in range(1, 20):
        np.testing.assert_allclose(haar(length) @ haar(length).T, np.eye(length), atol=1e-12)


@pytest.mark.parametrize(("exact", "atoms"), [(L1(), np.eye(8)), (Wavelet(), haar(8))])
@pytest.mark.parametrize("step", [0.05, 0.6, 3])
def test_the_greedy_step_agrees_with_the_exact_prox(exact, atoms, step):
    codes = np.random.default_rng(3).normal(size=(5, 8))
    np.testing.assert_allclose(AtomSet(atoms).prox(codes, step), exact.prox(codes, step), atol=1e-9)


def test_the_value_of_an_atom_set_is_its_linear_program():
    row = np.random.default_rng(4).normal(size=8)
    truth = linprog(np.ones(40), A_eq=np.concatenate([ATOMS, -ATOMS]).T, b_eq=row).fun
    assert AtomSet(ATOMS).value(row[None]) == pytest.approx(truth, rel=1e-5)
    assert AtomSet(ATOMS[:3]).value(row[None]) == np.inf


def test_the_backward_step_drops_an_atom_that_stops_paying():
    atoms = np.array([[1, 0, 0], [0, 1, 0], [0.7, 0.7, 0.14]])
    target = np.array([1, 1, -0.3])
    assert (atoms @ target).argmax() == 2
    np.testing.assert_allclose(forward_backward(atoms, target, 0.01), [0.99, 0.99, 0], atol=1e-9)


@pytest.mark.parametrize("atoms", [[], [1, 2], [[0, 0]], [[1, np.nan]], np.eye(3)])
def test_unusable_atoms_are_refused(atoms):
    with pytest.raises(FoldtrackError, match="atoms"):
        AtomSet(atoms).prox(np.ones((1, 2)), 0.1)
