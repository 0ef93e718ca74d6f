"""Cuts a photo into its renditions."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from PIL import Image

from provider_mcp.media import encode, framing, headline, logo, plan
from provider_mcp.media.cut import Cut, Rendered, Rendition, Slot
from provider_mcp.media.decode import Picture
from provider_mcp.media.plan import Span
from provider_mcp.media.subject import Subject

_SPARE = 1.15  # Decoding at a fraction of the size is quick but coarse, so Lanczos gets this much to reduce.
_SHARP_HERO, _SHARP_PHONE = 1440, 720
_MIDDLE = 0.5, 0.5


def cut(source: BinaryIO, outputs: Sequence[BinaryIO], cut: Cut, xmp: bytes) -> Rendered:
    """Writes the renditions to the first of `outputs`."""
    picture = Picture(source, cut.rotate, cut.crop)
    crops = plan.crops(picture.size, cut)
    image = picture.decode(scale=_SPARE * max(crop.sizes[-1].width / crop.window.width for crop in crops.values()))
    is_hero = cut.role == "hero"
    is_cropped = any(crop.window != picture.size for crop in crops.values())
    subject = cut.focus or Subject(image, closely=is_hero or is_cropped)
    boxes, position = framing.frame(picture.size, crops, subject)
    drawing = picture.is_lossless and encode.is_drawing(image)
    # A portrait is cropped even on a plain ground, but a mascot's face does not make a logo one.
    may_be_logo = isinstance(subject, Subject) and (not subject.faces or (drawing and image.mode == "RGBA"))
    parts: dict[Slot, Image.Image]
    if may_be_logo and crops["main"].window != picture.size and logo.is_cut_by(image, boxes["main"], drawing=drawing):
        crops, position = plan.crops(plan.padded(picture.size, cut), cut), _MIDDLE
        parts = {slot: logo.whole(image, crop.sizes[-1]) for slot, crop in crops.items() if slot != "fallback"}
    else:
        parts = {slot: _part(image, *box) for slot, box in boxes.items() if slot != "fallback"}
    if cut.role == "social" and drawing:
        parts["main"] = logo.made_visible(parts["main"])

    files, writers = [], []
    for slot, crop in crops.items():
        kind = _kind(cut, slot)
        files += [Rendition(f"{'-phone' * (slot == 'phone')}-{size[0]}.{kind}", slot, *size) for size in crop.sizes]
        writers += encode.writers(parts.get(slot, parts["main"]), crop.sizes, kind, xmp, drawing=drawing)
    # The encoders release the GIL. With the largest first, the two threads end at about the same time.
    with ThreadPoolExecutor(2) as threads:
        order = sorted(range(len(files)), key=lambda n: -files[n].width * files[n].height)
        list(threads.map(lambda n: writers[n](outputs[n]), order))

    if not is_hero:
        # Pages fit a logo with `object-fit: contain`, under which a position would push it aside.
        is_centred = cut.role == "social" or (may_be_logo and (drawing or image.mode == "RGBA"))
        return Rendered(tuple(files), None if is_centred else position)
    left, right = boxes["main"][0]
    found = (subject if isinstance(subject, Subject) else Subject(image, closely=True)).faces
    faces = [Span((face.left - left) / (right - left), (face.right - left) / (right - left)) for face in found]
    text = headline.advice(parts["main"], parts.get("phone", parts["main"]), faces, position[0])
    return Rendered(tuple(files), position, text, note=_softness({slot: crops[slot].window.width for slot in crops}))


def _softness(widths: dict[Slot, int]) -> str | None:
    if widths["main"] < _SHARP_HERO:
        return f"Only {widths['main']} px wide: soft on a large screen. Prefer 1920 or more."
    if widths.get("phone", _SHARP_PHONE) < _SHARP_PHONE:
        return f"The phone crop is only {widths['phone']} px wide, so soft. Prefer a taller photo."
    return None


def _part(image: Image.Image, across: Span, down: Span) -> Image.Image:
    width, height = (
        max(1, round((end - start) * side)) for (start, end), side in zip((across, down), image.size, strict=True)
    )
    left = min(round(across.start * image.width), image.width - width)
    top = min(round(down.start * image.height), image.height - height)
    return image if (width, height) == image.size else image.crop((left, top, left + width, top + height))


def _kind(cut: Cut, slot: Slot) -> encode.Kind:
    return "jpg" if cut.role == "social" else "webp" if slot == "fallback" else cut.format or "avif"
