import math
import time

import numba
import numpy as np
import pytest

from foldtrack import Box
from foldtrack.evaluation import metrics, protocols
from foldtrack.evaluation.sequence import Run, filled_run
from foldtrack.evaluation.timing import tracking_time
from tests.evaluation.footage import moving_boxes


def scored(truth, boxes, visible=None, seconds=None):
    count = len(truth)
    visible = np.ones(count, bool) if visible is None else visible
    run = Run(boxes, visible, np.full(count, np.nan) if seconds is None else seconds)
    return metrics.score(truth, protocols.one_pass(truth), [run])


def test_a_perfect_tracker_scores_twenty_of_twenty_one():
    scores = scored(moving_boxes(9), moving_boxes(9))
    assert (scores.auc, scores.precision, scores.f_score, scores.centre_error) == (20 / 21, 1, 1, 0)


def test_thresholds_include_twenty_pixels_and_exclude_an_equal_overlap():
    truth = np.tile([0.0, 0, 60, 10], (2, 1))
    scores = scored(truth, truth + np.array([20, 0, 0, 0]))
    assert scores.precision_curve[[19, 20]].tolist() == [0.5, 1]  # The first frame is set to the truth.
    assert scores.success_curve[[9, 10]].tolist() == [1, 0.5]


@pytest.mark.parametrize("seed", range(5))
def test_every_measure_equals_its_definition(seed):
    rng = np.random.default_rng(seed)
    truth = rng.uniform(20, 60, (200, 4))
    boxes = truth + rng.normal(0, 5, (200, 4)) * [2, 2, 0.5, 0.5]
    visible = rng.random(200) > 0.3
    boxes[0], visible[0] = truth[0], True
    truth[rng.choice(range(1, 200), 40)] = np.nan
    scores = scored(truth, boxes, visible)

    present = [i for i in range(200) if not math.isnan(truth[i, 0])]
    iou = [Box(*boxes[i]).iou(Box(*truth[i])) if i in present else 0 for i in range(200)]
    offsets = [np.subtract(Box(*boxes[i]).centre, Box(*truth[i]).centre) for i in present]
    errors = [math.hypot(*offset) for offset in offsets]
    relative = [math.hypot(*offset / truth[i, 2:]) for i, offset in zip(present, offsets, strict=True)]
    precision = np.mean([iou[i] for i in range(200) if visible[i]])
    recall = np.mean([iou[i] * visible[i] for i in present])
    expected = {
        "auc": np.mean([min(iou[i], 1) > step / 20 for i in present for step in range(21)]),
        "precision": np.mean([error <= 20 for error in errors]),
        "mean_precision": np.mean([error <= limit for error in errors for limit in range(51)]),
        "normalised_precision": np.mean([error <= step / 100 for error in relative for step in range(51)]),
        "centre_error": np.mean(errors),
        "overlap": np.mean([iou[i] for i in present]),
        "f_score": 2 * precision * recall / (precision + recall),
        "absence_noticed": np.mean([not visible[i] for i in range(200) if i not in present]),
        "false_loss": np.mean([not visible[i] for i in range(200) if iou[i] > 0.5]),
    }
    assert {name: getattr(scores, name) for name in expected} == pytest.approx(expected, abs=1e-12)


def test_sequences_weigh_the_same_but_time_is_pooled():
    short, long = moving_boxes(2), moving_boxes(100)
    mean = metrics.mean_scores(
        [
            scored(short, short + 500, seconds=np.array([np.nan, 0.901])),
            scored(long, long, seconds=np.array([np.nan] + [0.001] * 99)),
        ]
    )
    assert (mean.precision, mean.fps, mean.median_ms) == pytest.approx((0.75, 100, 1))
    assert mean.p99_ms == pytest.approx(10)
    assert math.isnan(mean.absence_noticed)


def test_a_row_without_a_box_is_a_loss_that_keeps_the_last_box():
    boxes = np.array([[1, 1, 5, 5], [2, 2, 5, 5], [np.nan] * 4, [0, 0, 0, 0], [3, 3, 5, 5]])
    run = filled_run(boxes, np.ones(5, bool), np.zeros(5))
    assert run.boxes[:, 0].tolist() == [1, 2, 2, 2, 3]
    assert run.visible.tolist() == [True, True, False, False, True]


def test_the_bootstrap_interval_matches_normal_theory():
    differences = np.random.default_rng(1).normal(0.1, 0.2, 400)
    mean, reach = differences.mean(), 1.96 * differences.std() / 20
    assert metrics.paired_bootstrap(differences) == pytest.approx(
        (mean, mean - reach, mean + reach), abs=0.001
    )
    assert math.isnan(metrics.paired_bootstrap(differences[:1]).low)


def test_temporal_starts_are_even_show_the_target_and_leave_twenty_frames():
    truth = moving_boxes(400)
    starts = [trial.start for trial in protocols.temporal(truth)]
    assert (len(starts), starts[0], starts[-1]) == (20, 0, 380)
    assert set(np.diff(starts)) <= {20, 21}
    truth[:5] = truth[100:300] = np.nan
    trials = protocols.temporal(truth)
    assert len(trials) == 20
    assert all(trial.box == tuple(truth[trial.start]) for trial in trials)
    assert [trial.start for trial in protocols.temporal(moving_boxes(8))] == [0]


def test_spatial_trials():
    boxes = [trial.box for trial in protocols.spatial(np.array([[100.0, 200, 50, 20]]))]
    shifted = [(95, 200, 50, 20), (105, 200, 50, 20), (100, 198, 50, 20), (100, 202, 50, 20)]
    stretched = [(95, 198, 55, 22), (100, 198, 55, 22), (95, 200, 55, 22), (100, 200, 55, 22)]
    scaled = [(105, 202, 40, 16), (102.5, 201, 45, 18), (97.5, 199, 55, 22), (95, 198, 60, 24)]
    np.testing.assert_allclose(boxes, shifted + stretched + scaled)


def test_a_scaled_start_is_undone_before_scoring():
    truth = np.tile([100.0, 200, 50, 20], (5, 1))
    trials = protocols.spatial(truth)[8:]
    runs = [Run(np.tile(trial.box, (5, 1)), np.ones(5, bool), np.zeros(5)) for trial in trials]
    assert metrics.score(truth, trials, runs).overlap == pytest.approx(1)


def test_the_clock_stands_still_while_numba_compiles():
    numba.njit(lambda: 0)()
    kernel = numba.njit(lambda values: values.sum())
    began, really_began = tracking_time(), time.thread_time()
    kernel(np.ones(3))
    assert 0 < tracking_time() - began < 0.2 * (time.thread_time() - really_began)
