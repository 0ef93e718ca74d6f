"""Cuts a photo into its renditions."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import BinaryIO

from PIL import Image

from provider_mcp.core.text import one_note
from provider_mcp.media import animation, encode, framing, headline, logo, plan, portrait
from provider_mcp.media.cut import Cut, Rendered, Rendition, Slot
from provider_mcp.media.decode import Picture
from provider_mcp.media.plan import Box, Crop
from provider_mcp.media.subject import Subject, cropped

_SPARE = 1.15  # Decoding at a fraction of the size is quick but coarse, so Lanczos gets this much to reduce.
_SHARP_HERO, _SHARP_PHONE = 1440, 720
_MIDDLE = 0.5, 0.5
_KEPT = 0.8  # A face counts as kept if this much of it is in the crop.


def cut(source: BinaryIO, outputs: Sequence[BinaryIO], cut: Cut, xmp: bytes) -> Rendered:
    """Writes the renditions to the first of `outputs`."""
    picture = Picture(source, cut.rotate, cut.crop)
    notes = [animation.FROZEN if animation.moves(source) else None]
    if cut.role == "portrait":
        picture, focus, note = portrait.framed(picture, plan.aspect_of(picture.size, cut), cut.focus)
        cut = replace(cut, focus=focus)
        notes.append(note)
    crops = plan.crops(picture.size, cut)
    image = picture.decode(scale=_SPARE * max(crop.sizes[-1].width / crop.window.width for crop in crops.values()))
    is_hero = cut.role == "hero"
    is_cropped = any(crop.window != picture.size for crop in crops.values())
    subject = cut.focus or Subject(image, closely=is_hero or is_cropped)
    boxes, position = framing.frame(picture.size, crops, subject)
    drawing = (picture.is_lossless and encode.is_drawing(image)) or encode.is_coloured_lettering(image)
    # A person is cropped even on a plain ground, but a mascot's face does not make a logo one.
    may_be_logo = isinstance(subject, Subject) and (not subject.faces or (drawing and image.mode == "RGBA"))
    parts: dict[Slot, Image.Image]
    if may_be_logo and crops["main"].window != picture.size and logo.is_cut_by(image, boxes["main"], drawing=drawing):
        crops, position = plan.crops(plan.padded(picture.size, cut), cut), _MIDDLE
        parts = {slot: logo.whole(image, crop.sizes[-1]) for slot, crop in crops.items() if slot != "fallback"}
    else:
        parts = {slot: cropped(image, box) for slot, box in boxes.items() if slot != "fallback"}
    if cut.role == "social" and drawing:
        parts["main"] = logo.made_visible(parts["main"])
    files = _write(outputs, parts, crops, cut, xmp, drawing=drawing)

    if not is_hero:
        # Pages fit a logo with `object-fit: contain`, under which a position would push it aside.
        is_centred = cut.role == "social" or (may_be_logo and (drawing or image.mode == "RGBA"))
        return Rendered(files, None if is_centred else position, note=one_note(notes))
    faces = [face.box for face in (subject if isinstance(subject, Subject) else Subject(image, closely=True)).faces]
    scenes = {slot: _scene(part, boxes[slot], faces) for slot, part in parts.items()}
    text = headline.advice(scenes["main"], scenes.get("phone", scenes["main"]), position)
    notes += [_softness(crops), None if cut.focus else _lost_faces(faces, boxes)]
    return Rendered(files, position, text, note=one_note(notes))


def _write(
    outputs: Sequence[BinaryIO],
    parts: dict[Slot, Image.Image],
    crops: dict[Slot, Crop],
    cut: Cut,
    xmp: bytes,
    *,
    drawing: bool,
) -> tuple[Rendition, ...]:
    files, writers = [], []
    for slot, crop in crops.items():
        kind = _kind(cut, slot)
        files += [Rendition(f"{'-phone' * (slot == 'phone')}-{size[0]}.{kind}", slot, *size) for size in crop.sizes]
        writers += encode.writers(parts.get(slot, parts["main"]), crop.sizes, kind, xmp, drawing=drawing)
    # The encoders release the GIL. With the largest first, the two threads end at about the same time.
    with ThreadPoolExecutor(2) as threads:
        order = sorted(range(len(files)), key=lambda n: -files[n].width * files[n].height)
        list(threads.map(lambda n: writers[n](outputs[n]), order))
    return tuple(files)


def _kind(cut: Cut, slot: Slot) -> encode.Encoding:
    return "jpg" if cut.role == "social" else "webp" if slot == "fallback" else cut.format or "avif"


def _scene(part: Image.Image, box: Box, faces: Sequence[Box]) -> headline.Scene:
    return headline.Scene([part], [(box[0].relative(across), box[1].relative(down)) for across, down in faces])


def _softness(crops: dict[Slot, Crop]) -> str | None:
    if (width := crops["main"].window.width) < _SHARP_HERO:
        return f"Only {width} px wide: soft on a large screen. Prefer 1920 or more."
    if "phone" in crops and (width := crops["phone"].window.width) < _SHARP_PHONE:
        return f"The phone crop is only {width} px wide, so soft. Prefer a taller photo."
    return None


def _lost_faces(faces: Sequence[Box], boxes: dict[Slot, Box]) -> str | None:
    for slot, box in boxes.items():
        kept = sum(plan.overlap(face, box) >= _KEPT for face in faces)
        if len(faces) > max(1, kept):
            name, remedy = ("phone crop", "a wider phone_aspect") if slot == "phone" else ("crop", "another aspect")
            return f"The {name} keeps {kept} of {len(faces)} faces. Give {remedy}, or choose with focus."
    return None
