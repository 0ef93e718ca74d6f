"""One numbered contact sheet."""

import io
import textwrap
from collections.abc import Sequence
from typing import BinaryIO

from PIL import Image, ImageDraw, ImageFont, ImageOps

from provider_mcp.core.errors import Refusal
from provider_mcp.media.cut import Tile
from provider_mcp.media.decode import Picture, flattened

SIDE = 1200  # OpenClaw scales a larger picture down to this.
MAX_BYTES = 290_000
_GAP = 4
_BACKGROUND, _LABEL, _REMARK = "#1b1d21", "#ffd633", "#c4161c"
_LABEL_HEIGHT, _LINE_HEIGHT, _LETTER_WIDTH, _MOST_LINES = 29, 23, 10, 4


def compose(tiles: Sequence[Tile]) -> tuple[bytes, list[int]]:
    """A JPEG, and the numbers of the tiles that could not be shown."""
    counts = [len(tile.pictures) for tile in tiles]
    for columns in (3, 4, 6):
        places = _flow(counts, columns)
        rows = places[-1][1] + 1
        width = SIDE // columns
        if rows * width * 2 // 3 <= SIDE:
            break
    height = min(width * 2 // 3, SIDE // rows)
    used = max(column + count for (column, _), count in zip(places, counts, strict=True))
    sheet = Image.new("RGB", (used * width, rows * height), _BACKGROUND)
    draw = ImageDraw.Draw(sheet)
    missing = []
    for number, (tile, count, (column, row)) in enumerate(zip(tiles, counts, places, strict=True), start=1):
        left, top = column * width + _GAP, row * height + _GAP
        cell = ((width * count - 2 * _GAP) // count, height - 2 * _GAP)
        shown = [_paste(sheet, file, (left + n * cell[0], top), cell) for n, file in enumerate(tile.pictures)]
        if not any(shown):
            missing.append(number)
        if count > 1:
            draw.rectangle((left, top, left + cell[0] * count, top + cell[1]), outline=_LABEL, width=2)
        remark = tile.remark or ("" if any(shown) else "The picture cannot be read.")
        _label(draw, number, tile.caption, (left, top), cell[0] * count)
        _remark(draw, remark, (left, top + cell[1]), cell[0] * count)
    for quality in (80, 65, 50, 35, 20, 5):
        output = io.BytesIO()
        sheet.save(output, "JPEG", quality=quality, optimize=True)
        if output.tell() <= MAX_BYTES:
            break
    return output.getvalue(), missing


def _label(draw: ImageDraw.ImageDraw, number: int, caption: str, corner: tuple[int, int], width: int) -> None:
    """A long name loses its middle, since names often differ only at their ends."""
    font, (left, top) = ImageFont.load_default(22), corner
    label, kept = f"{number}  {caption}".strip(), min(len(caption) // 2, 30)
    while draw.textlength(label, font) + 14 > width and kept > 1:
        kept -= 1
        label = f"{number}  {caption[:kept]}…{caption[-kept:]}"
    draw.rectangle((left, top, left + draw.textlength(label, font) + 14, top + _LABEL_HEIGHT), fill=_LABEL)
    draw.text((left + 7, top + 1), label, fill="black", font=font, stroke_width=0.5)


def _remark(draw: ImageDraw.ImageDraw, remark: str, lower_corner: tuple[int, int], width: int) -> None:
    font, (left, bottom) = ImageFont.load_default(18), lower_corner
    lines = textwrap.wrap(remark, width // _LETTER_WIDTH, max_lines=_MOST_LINES, placeholder="…")
    for number, line in enumerate(lines):
        top = bottom - (len(lines) - number) * _LINE_HEIGHT
        draw.rectangle((left, top, left + draw.textlength(line, font) + 12, top + _LINE_HEIGHT), fill=_REMARK)
        draw.text((left + 6, top), line, fill="white", font=font, stroke_width=0.3)


def _flow(counts: list[int], columns: int) -> list[tuple[int, int]]:
    places, column, row = [], 0, 0
    for count in counts:
        if column + count > columns:
            column, row = 0, row + 1
        places.append((column, row))
        column += count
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
