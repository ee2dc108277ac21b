"""Score trackers on labelled footage.

from foldtrack.evaluation import evaluate

results = evaluate("data/OTB", ["default", "mrct", "csrt"], subset="OTB-2013")
otb = results.only_set
print(otb.mean("default").auc, otb.difference("default", "csrt"))
"""

from foldtrack.evaluation.datasets import find_sequences
from foldtrack.evaluation.experiment import evaluate
from foldtrack.evaluation.metrics import Difference, Scores
from foldtrack.evaluation.report import write_report
from foldtrack.evaluation.results import Problem, Results, SetResults

__all__ = [
    "Difference",
    "Problem",
    "Results",
    "Scores",
    "SetResults",
    "evaluate",
    "find_sequences",
    "write_report",
]
