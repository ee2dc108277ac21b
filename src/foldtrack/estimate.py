"""What a tracker says about one frame."""

from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

from foldtrack.box import Box


class State(StrEnum):
    """What is known of a target in one frame."""

    KEY = "key"
    """A person or a detector gave the box."""
    SEEN = "seen"
    CHECK = "check"
    """Tracked, but it may be another object."""
    HIDDEN = "hidden"
    """Behind something; its place is known from both sides."""
    LOST = "lost"
    """It may be anywhere in the picture."""
    AWAY = "away"
    """It has left the picture, or has not come in yet."""

    @property
    def visible(self) -> bool:
        return self in (State.KEY, State.SEEN, State.CHECK)


class Facts:
    """What a named tuple says beyond its fields. They are attributes, so that it unpacks as it always has."""

    visible: bool
    angle: float | None = None
    """Degrees anticlockwise on screen, by which the box is turned about its centre, if that is measured."""

    # What a group of targets tells the pipeline, which revises rows once it has seen later frames.
    reach: Box | None = None
    """Around every box that the target claimed. Targets whose reaches never meet do not affect each other."""
    crowding: float = 0.0
    """The share of the box that other targets' boxes overlap."""
    remote: bool = False
    """Whether it has turned up far from its course, and is not proven."""
    otherwise: State = State.LOST
    """The state that holds if a find that is to be checked is another object."""
    closing_angle: float | None = None
    """On a stretch's last row: the angle at the keyframe that follows."""
    damaged: bool = False
    """Whether the frame could not be decoded."""

    @cached_property
    def state(self) -> State:
        return State.SEEN if self.visible else State.LOST

    def having(self, **facts: Any) -> Self:
        """Set attributes on one that is being made."""
        vars(self).update(facts)
        return self

    def _replace(self, /, **fields: Any) -> Self:
        """A copy with other fields and the same facts, less a state that no longer fits."""
        copy: Self = super()._replace(**fields).having(**vars(self))  # type: ignore[misc]
        if copy.visible != self.visible:
            vars(copy).pop("state", None)
        return copy


class _Estimate(NamedTuple):
    box: Box
    confidence: float
    """From 0 to 1."""
    visible: bool


class Estimate(Facts, _Estimate):
    """Where the target is, with its `state`. While it is not `visible`, `box` is a finite last guess."""

    @classmethod
    def of(cls, box: Box, confidence: float, state: State) -> "Estimate":
        return cls(box, confidence, state.visible).having(state=state)
