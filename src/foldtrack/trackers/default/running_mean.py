"""The yardstick that makes a score mean the same in every video."""

_LEAST = 0.01
"""Below this a score is noise, as on a blank picture, and must not be blown up into confidence."""


class RunningMean:
    """What a score has usually been on the target: the plain mean at first, then a running mean."""

    def __init__(self, guess: float, rate: float) -> None:
        self.value, self._rate, self._count = max(guess, _LEAST), rate, 1.0

    def note(self, score: float, trust: float) -> None:
        self._count += trust
        self.value = max(self.value + trust * max(self._rate, 1 / self._count) * (score - self.value), _LEAST)
