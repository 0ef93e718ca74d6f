"""Finds the part of a photo that gives its face the size and place that it has in every other portrait."""

import math

from provider_mcp.media.cut import Focus
from provider_mcp.media.decode import Picture
from provider_mcp.media.plan import Box, Span, largest_window, overlap
from provider_mcp.media.subject import Subject, cropped

_FACE = 0.44  # Its height from hairline to chin, as a share of the portrait's shorter side.
_MIDDLE_OF_FACE = 0.5, 0.44
_LEAST_WIDTH = 240  # Fewer pixels would be a blur on any page.
_PIXELS = 2_000_000  # To look for the face in.
_SAME_SIZE = 1.3  # A face within this ratio of the usual size does not stand out in a row.


def framed(picture: Picture, aspect: float, focus: Focus | None) -> tuple[Picture, Focus | None, str | None]:
    """The part, the point of it to keep in view, and a note. In a group, `focus` says whose portrait it is."""
    if not (face := _face(picture, focus)):
        return picture, focus, None if focus else "No face was found, so it may not match other portraits."
    width, height = picture.size
    wanted = face[1].length * height / _FACE * max(1, aspect)
    window_width = min(max(wanted, _LEAST_WIDTH), largest_window(picture.size, aspect).width)
    lengths = window_width / width, min(1, window_width / aspect / height)
    across, down = (_placed(*axis) for axis in zip(face, lengths, _MIDDLE_OF_FACE, strict=True))
    x, y = across.relative(face[0]).middle, down.relative(face[1]).middle
    note = None
    if wanted > _SAME_SIZE * window_width:
        note = "The photo is a close-up, so this face is larger than in other portraits."
    elif window_width == _LEAST_WIDTH:
        note = "The face is small in this photo, so the portrait is soft. Prefer a closer one."
    return picture.within((across, down)), (x, y), note


def _face(picture: Picture, focus: Focus | None) -> Box | None:
    image = picture.decode(scale=min(1, math.sqrt(_PIXELS / math.prod(picture.size))))
    faces = [face.box for face in Subject(image, closely=True).faces]
    if focus:
        faces = [face for face in faces if _holds(_around(face), focus)]
        faces.sort(key=lambda face: math.dist(focus, (face[0].middle, face[1].middle)))
    if not faces:
        return None
    # The outline of a small face is rough, so it is measured again from nearby.
    around = _around(faces[0])
    closer = Subject(cropped(image, around), closely=False).faces
    outlines = [(around[0].part(face.box[0]), around[1].part(face.box[1])) for face in closer]
    return next((outline for outline in outlines if overlap(outline, faces[0]) > 0.5), faces[0])


def _around(face: Box) -> Box:
    across, down = (Span(max(0, span.start - span.length), min(1, span.end + span.length)) for span in face)
    return across, down


def _holds(box: Box, point: Focus) -> bool:
    return all(span.start <= at <= span.end for span, at in zip(box, point, strict=True))


def _placed(face: Span, length: float, middle: float) -> Span:
    start = min(max(face.middle - middle * length, 0), 1 - length)
    return Span(start, start + length)
