"""Where each crop lies in a picture, and the object-position that keeps its subject when a page crops it further."""

from typing import NamedTuple

from provider_mcp.media.cut import Focus, Slot
from provider_mcp.media.plan import Box, Crop, Size, Span
from provider_mcp.media.subject import Axis, Subject

_SEEN = 0.6  # Of a crop that covers a box of another shape: a phone's screen shows this much of 3:4.
_NEAR_THE_MIDDLE = 0.06


class Framing(NamedTuple):
    boxes: dict[Slot, Box]
    position: Focus


def frame(source: Size, crops: dict[Slot, Crop], subject: Subject | Focus) -> Framing:
    def along(axis: Axis) -> tuple[dict[Slot, Span], float]:
        lengths = {slot: crop.window[axis] / source[axis] for slot, crop in crops.items()}
        if isinstance(subject, Subject):
            starts, position = _around_subject(subject, axis, lengths)
        else:
            starts, position = _around_focus(subject[axis], lengths)
        return {slot: Span(start, start + lengths[slot]) for slot, start in starts.items()}, round(position, 2)

    (across, x), (down, y) = along(0), along(1)
    return Framing({slot: (across[slot], down[slot]) for slot in crops}, (x, y))


def _around_focus(focus: float, lengths: dict[Slot, float]) -> tuple[dict[Slot, float], float]:
    starts = {slot: _clamped(focus - length / 2, 1 - length) for slot, length in lengths.items()}
    return starts, (focus - starts["main"]) / lengths["main"]


def _around_subject(subject: Subject, axis: Axis, lengths: dict[Slot, float]) -> tuple[dict[Slot, float], float]:
    main, seen = subject.place(axis, lengths["main"]), _SEEN * min(lengths.values())
    core = subject.place(axis, seen)
    position = _clamped((core - main) / (lengths["main"] - seen), 1)
    if not subject.faces and abs(position - 0.5) < _NEAR_THE_MIDDLE:
        position = 0.5
    starts = dict.fromkeys(lengths, main)
    if phone := lengths.get("phone"):
        # One object-position serves both crops, so this one lies where that position shows the same core.
        starts["phone"] = subject.place(axis, phone, near=core - position * (phone - seen))
    return starts, position


def _clamped(value: float, most: float) -> float:
    return min(max(value, 0), most)
