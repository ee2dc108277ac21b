"""Trackers whose every answer is known, and which note what they were asked."""

import threading

from foldtrack.box import Box
from foldtrack.estimate import Estimate, State


class Still:
    """A factory of trackers that stay where they start. They wait while `gate` is shut.

    The `verdict` for a number of steps is a confidence, and a state or whether the target is visible.
    """

    def __init__(self, verdict=lambda steps: (0.9, True)):
        self.verdict = verdict
        self.updates = []
        self.gate = threading.Event()
        self.gate.set()
        self.waiting = threading.Event()
        self.free_steps = 3

    def __call__(self, frame, box):
        return _Started(self, Box(*box))


class _Started:
    def __init__(self, factory, box):
        self.factory, self.box, self.steps = factory, box, 0

    def update(self, frame, elapsed=1):
        self.steps += 1
        if self.steps > self.factory.free_steps:
            self.factory.waiting.set()
            self.factory.gate.wait(20)
        self.factory.updates.append(self.box)
        confidence, state = self.factory.verdict(self.steps)
        return (Estimate.of if isinstance(state, State) else Estimate)(self.box, confidence, state)
