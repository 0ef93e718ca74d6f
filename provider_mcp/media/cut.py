"""What is asked of the media workers, and what they answer.

Items store the dataclasses, so their fields are a stored format. `Tile` and `Cuttings` are never stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, Literal, NamedTuple

Role = Literal["hero", "content", "card", "social", "scrub", "portrait", "logo", "icon"]
Format = Literal["avif", "webp"]
Focus = tuple[float, float]
Aspect = tuple[float, float]
# Files of one slot show the same crop in the same format. `fallback` is `main`'s crop, for browsers without AVIF.
Slot = Literal["main", "phone", "fallback", "video", "av1", "poster", "favicon"]
Area = Literal["left", "center", "right", "top", "bottom"]  # A third of a hero.


@dataclass(frozen=True)
class Cut:
    """All that shapes an item's files, besides its original. None stands for the default."""

    role: Role = "content"
    aspect: Aspect | None = None
    phone_aspect: Aspect | Literal["none"] | None = None
    focus: Focus | None = None
    format: Format | None = None
    start_seconds: float | None = None
    duration_seconds: float | None = None
    crop: tuple[float, float, float, float] | None = None  # Left, top, right and bottom, from 0 to 1.
    rotate: Literal[90, 180, 270] | None = None  # Clockwise, and applied before the crop.
    sound: bool | None = None


@dataclass(frozen=True)
class Rendition:
    ending: str  # What follows the item's name: "-828.avif", "-phone-828.avif", ".mp4", "-poster.webp".
    slot: Slot
    width: int
    height: int
    codecs: str | None = None  # For the `type` of a clip's <source>, such as "av01.0.05M.08".


@dataclass(frozen=True)
class TextAdvice:
    area: Area
    color: Literal["white", "black"]
    scrim: float
    phone_scrim: float | None = None  # For text anywhere on what a phone shows, if that needs more.
    # Items of 0.2.0 lack these three. An overlay is a CSS background that fades out beyond its area.
    overlay: str | None = None
    phone_area: Area | None = None
    phone_overlay: str | None = None


@dataclass(frozen=True)
class Rendered:
    files: tuple[Rendition, ...]  # In the order of the files that were written; in each slot, narrowest first.
    position: Focus | None = None  # For object-position.
    text: TextAdvice | None = None
    trimmed_to_seconds: float | None = None
    note: str | None = None  # One line that the agent should know, such as that a hero is too small to be sharp.
    sound: bool = False  # Whether a clip has kept its sound.

    def of(self, slot: Slot) -> list[Rendition]:
        return [file for file in self.files if file.slot == slot]


class Tile(NamedTuple):
    """An entry of a contact sheet."""

    caption: str
    pictures: Sequence[BinaryIO]  # One, or a video's three.
    remark: str = ""  # What is wrong with it, or why it cannot be shown.


class Cuttings(NamedTuple):
    """What a worker made of one original. It is defined here so that the server can read it with no decoder."""

    rendered: Rendered
    looks: dict[str, str | None]  # Of each crop, by the ending of its narrowest file.
    original_look: str | None
    has_location: bool  # Whether the original says where it was taken.
