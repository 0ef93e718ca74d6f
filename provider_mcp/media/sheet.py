"""One numbered contact sheet."""

import io
import textwrap
from typing import BinaryIO, NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from provider_mcp.core.errors import Refusal
from provider_mcp.media.decode import Picture, flattened

SIDE = 1200  # OpenClaw scales a larger picture down to this.
MAX_BYTES = 290_000
_GAP = 4
_BACKGROUND, _LABEL, _REMARK = "#1b1d21", "#ffd633", "#c4161c"
_LABEL_HEIGHT, _LINE_HEIGHT, _LETTER_WIDTH, _MOST_LINES = 29, 23, 10, 4


class Tile(NamedTuple):
    number: int
    caption: str
    frames: int
    remark: str


def compose(*files: BinaryIO, captions: list[tuple[str, int, str]]) -> tuple[bytes, list[int]]:
    """A JPEG, and the numbers that could not be shown. A caption comes with its count of `files` and a remark."""
    entries = [Tile(number, *caption) for number, caption in enumerate(captions, start=1)]
    for columns in (3, 4, 6):
        places = _flow(entries, columns)
        rows = places[-1][1] + 1
        width = SIDE // columns
        if rows * width * 2 // 3 <= SIDE:
            break
    height = min(width * 2 // 3, SIDE // rows)
    used = max(column + entry.frames for (column, _), entry in zip(places, entries, strict=True))
    sheet = Image.new("RGB", (used * width, rows * height), _BACKGROUND)
    draw = ImageDraw.Draw(sheet)
    remaining, missing = iter(files), []
    for entry, (column, row) in zip(entries, places, strict=True):
        left, top = column * width + _GAP, row * height + _GAP
        cell = ((width * entry.frames - 2 * _GAP) // entry.frames, height - 2 * _GAP)
        shown = [_paste(sheet, next(remaining), (left + n * cell[0], top), cell) for n in range(entry.frames)]
        if not any(shown):
            missing.append(entry.number)
        if entry.frames > 1:
            draw.rectangle((left, top, left + cell[0] * entry.frames, top + cell[1]), outline=_LABEL, width=2)
        remark = entry.remark or ("" if any(shown) else "The picture cannot be read.")
        _label(draw, entry, (left, top), cell[0] * entry.frames)
        _remark(draw, remark, (left, top + cell[1]), cell[0] * entry.frames)
    for quality in (80, 65, 50, 35, 20, 5):
        output = io.BytesIO()
        sheet.save(output, "JPEG", quality=quality, optimize=True)
        if output.tell() <= MAX_BYTES:
            break
    return output.getvalue(), missing


def _label(draw: ImageDraw.ImageDraw, entry: Tile, corner: tuple[int, int], width: int) -> None:
    """A long name loses its middle, since names often differ only at their ends."""
    font, (left, top) = ImageFont.load_default(22), corner
    label, kept = f"{entry.number}  {entry.caption}".strip(), min(len(entry.caption) // 2, 30)
    while draw.textlength(label, font) + 14 > width and kept > 1:
        kept -= 1
        label = f"{entry.number}  {entry.caption[:kept]}…{entry.caption[-kept:]}"
    draw.rectangle((left, top, left + draw.textlength(label, font) + 14, top + _LABEL_HEIGHT), fill=_LABEL)
    draw.text((left + 7, top + 1), label, fill="black", font=font, stroke_width=0.5)


def _remark(draw: ImageDraw.ImageDraw, remark: str, lower_corner: tuple[int, int], width: int) -> None:
    font, (left, bottom) = ImageFont.load_default(18), lower_corner
    lines = textwrap.wrap(remark, width // _LETTER_WIDTH, max_lines=_MOST_LINES, placeholder="…")
    for number, line in enumerate(lines):
        top = bottom - (len(lines) - number) * _LINE_HEIGHT
        draw.rectangle((left, top, left + draw.textlength(line, font) + 12, top + _LINE_HEIGHT), fill=_REMARK)
        draw.text((left + 6, top), line, fill="white", font=font, stroke_width=0.3)


def _flow(entries: list[Tile], columns: int) -> list[tuple[int, int]]:
    places, column, row = [], 0, 0
    for entry in entries:
        if column + entry.frames > columns:
            column, row = 0, row + 1
        places.append((column, row))
        column += entry.frames
    return places


def _paste(sheet: Image.Image, file: BinaryIO, corner: tuple[int, int], cell: tuple[int, int]) -> bool:
    """The whole picture, uncropped, so that its orientation shows."""
    try:
        picture = Picture(file)
        image = flattened(picture.decode(scale=min(cell[0] / picture.size.width, cell[1] / picture.size.height)))
        sheet.paste(ImageOps.pad(image, cell, color=_BACKGROUND), corner)
    except Refusal, ValueError:
        return False
    return True
