"""Which part of the picture a clip shows, and at what size."""

from contextlib import closing
from fractions import Fraction

from provider_mcp.media import framing, plan
from provider_mcp.media.cut import Cut, Focus
from provider_mcp.media.plan import Crop, Size, Span
from provider_mcp.media.subject import Subject
from provider_mcp.media.video_filters import View, picture
from provider_mcp.media.video_source import Footage

LARGEST, LARGEST_SCRUB = Size(plan.VIDEO_WIDTH, 1440), Size(1280, 720)
_MOMENTS = 4  # At which a crop looks for its subject.


def framed(footage: Footage, cut: Cut, start: Fraction, stop: Fraction, *, even: bool) -> tuple[View, Focus]:
    """The view and its object-position. Video needs `even` sides."""
    turn, box = footage.turn.then(cut.rotate or 0), plan.box_of(cut.crop)
    rotated = footage.size[::-1] if cut.rotate in (90, 270) else footage.size
    usable = Size(*(max(1, round(side * span.length)) for side, span in zip(rotated, box, strict=True)))
    window = plan.largest_window(usable, cut.aspect[0] / cut.aspect[1]) if cut.aspect else usable
    is_cropped = window != usable
    size = plan.fitted(window, LARGEST_SCRUB if cut.role == "scrub" else LARGEST, enlarge=False)
    if even:
        is_scaled, size = size != window, Size(*(max(2, side // 2 * 2) for side in size))
        if not is_scaled:  # Losing a line keeps the rest sharp, and scaling by a line would not.
            window = Size(*map(min, window, size, strict=False))
    whole = View(turn, plan.fitted(usable, LARGEST, enlarge=False), box)
    subject = cut.focus or _subject(footage, start, stop, whole, closely=is_cropped)
    boxes, position = framing.frame(usable, {"main": Crop(window, [size])}, subject)
    across, down = map(Span.part, box, boxes["main"], strict=False)
    return View(turn, size, (across, down)), position


def _subject(footage: Footage, start: Fraction, stop: Fraction, view: View, *, closely: bool) -> Subject:
    """In the part's first frame and, for a crop, in a few of its keyframes, which are quick to reach."""
    keys = [each.shown for each in footage.samples if each.is_key and start < each.shown < stop] if closely else []
    moments = {start, *(keys[(len(keys) * n - 1) // (_MOMENTS - 1)] for n in range(1, _MOMENTS) if keys)}
    pictures = []
    for moment in sorted(moments):
        with closing(footage.frames(moment, stop)) as frames:
            pictures.append(picture(next(frames), view, footage.colour))
    return Subject(*pictures, closely=closely)
