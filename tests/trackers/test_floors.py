"""The default tracker's scores on real footage. Each floor lies under what the luck of one pass can reach."""

import pytest

from foldtrack.evaluation import evaluate

SHORT_OTB = ["Bird2", "Crossing", "Dancer2", "David3", "DragonBaby", "Jogging-*", "Man", "Subway", "Surfer"]


@pytest.mark.parametrize(
    ("group", "sequences", "floors"),
    [
        ("otb", SHORT_OTB, {"auc": 0.72}),
        ("aerial", [], {"auc": 0.60}),
        ("deformable", [], {"auc": 0.735, "mask_j": 0.635}),
        ("longterm", [], {"f_score": 0.64, "absence_noticed": 0.7}),
    ],
)
def test_scores_stay_above_their_floors(shared_data, group, sequences, floors):
    results = evaluate(shared_data / group, sequences=sequences, workers=0)
    assert not results.problems
    scores = {measure: getattr(results.only_set.mean("default"), measure) for measure in floors}
    assert all(scores[measure] > floor for measure, floor in floors.items()), scores
