"""Cuts what is not treated as a photo: the roles `logo` and `icon`, and an SVG in any role."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import one_note
from provider_mcp.media import animation, artwork, icons, logo, photo
from provider_mcp.media.artwork import Artwork
from provider_mcp.media.cut import Cut, Rendered, Rendition
from provider_mcp.media.plan import Size, fitted
from provider_mcp.media.svg import Svg

_LOGO_PIXELS = Size(720, 384)  # At least three times the size that its markup gives it.
_SHARP_LOGO = Size(320, 128)
_WIDE_MARGINS = 0.2
_HEAVY_SVG_BYTES = 150_000
_LOSSLESS_PREMIUM = 1.5  # Exact edges are worth this many times the bytes.
_ILLUSTRATION, _DRAWN = Size(1280, 1280), Size(2560, 2560)


def cut(source: BinaryIO, outputs: Sequence[BinaryIO], cut: Cut, xmp: bytes, is_svg: bool) -> Rendered:
    """Writes the renditions to the first of `outputs`: one for a logo, and four for an icon."""
    if cut.role not in ("logo", "icon"):
        return _illustration(source, outputs, cut, xmp)
    art = Artwork(source, cut, is_svg)
    if cut.role == "icon":
        if art.svg:
            art.notes += _ready_to_draw(art.svg)
        files = icons.write(art, outputs, xmp, may_trim=cut.crop != artwork.WHOLE)
    else:
        files = [_logo(art, outputs[0], cut, xmp)]
    return Rendered(tuple(files), note=one_note(art.notes))


def _logo(art: Artwork, output: BinaryIO, cut: Cut, xmp: bytes) -> Rendition:
    if not cut.crop and art.trim(least=_WIDE_MARGINS):
        art.notes.append("Its empty margins were trimmed; crop [0,0,1,1] keeps them.")
    image = art.image.copy()
    image.thumbnail(_LOGO_PIXELS, Image.Resampling.LANCZOS)
    if artwork.is_transparent(image) and logo.is_for_dark_pages(image):
        art.notes.append("It is white on transparency, so it needs a dark background.")
    if art.svg and not cut.format:
        if (size := output.write(art.svg.written(xmp))) > _HEAVY_SVG_BYTES:
            art.notes.append(f"The SVG has {size // 1000} KB. With format webp it is lighter.")
        return Rendition(".svg", "main", *art.svg.fitted(_LOGO_PIXELS))
    if art.svg:
        art.notes += _ready_to_draw(art.svg)
    if image.width < _SHARP_LOGO.width and image.height < _SHARP_LOGO.height:
        art.notes.append(f"Only {image.width}x{image.height} px, so soft on a phone. Ask for an SVG or a larger file.")
    output.write(_webp(image, xmp))
    return Rendition(f"-{image.width}.webp", "main", *image.size)


def _webp(image: Image.Image, xmp: bytes) -> bytes:
    exact, lossy = io.BytesIO(), io.BytesIO()
    image.save(exact, "WEBP", lossless=True, xmp=xmp)
    image.save(lossy, "WEBP", quality=88, alpha_quality=80, xmp=xmp)
    return (exact if exact.tell() <= _LOSSLESS_PREMIUM * lossy.tell() else lossy).getvalue()


def _illustration(source: BinaryIO, outputs: Sequence[BinaryIO], cut: Cut, xmp: bytes) -> Rendered:
    """Plain `content` stays a vector. For any other shape or use the SVG is drawn, and cut as a picture is."""
    svg = Svg(source, cut.rotate, cut.crop)
    notes = svg.notes
    if cut.role == "content" and not (cut.aspect or cut.format == "webp" or isinstance(cut.phone_aspect, tuple)):
        outputs[0].write(svg.written(xmp))
        size = fitted(svg.size, _ILLUSTRATION, enlarge=False)
        return Rendered((Rendition(".svg", "main", *size),), cut.focus, note=one_note(notes))
    notes += _ready_to_draw(svg)
    svg.draw(_DRAWN).save(drawn := io.BytesIO(), "PNG", compress_level=1)
    rendered = photo.cut(drawn, outputs, replace(cut, crop=None, rotate=None), xmp)
    return replace(rendered, note=one_note([*notes, rendered.note]))


def _ready_to_draw(svg: Svg) -> list[str]:
    """Refuses one whose pixels would be wrong, and gives the notes on what pixels leave out."""
    if svg.has_text:
        raise Refusal(
            "The SVG has live text, which cannot be drawn without its font. "
            "Export it with its text as outlines, or use a PNG export of it."
        )
    if notation := svg.undrawable_colour():
        raise Refusal(f"The SVG has {notation} colours, which cannot be drawn. Write them as hex, or use a PNG export.")
    return [animation.FROZEN] if svg.moves else []
