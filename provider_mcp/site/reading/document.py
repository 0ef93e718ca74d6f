"""What is kept of a file once it has been read."""

from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple


class Use(IntEnum):  # Hashed for every URL, which is slow for a plain Enum.
    LINK = auto()  # Followed by a visitor.
    FRAME = auto()  # Shown as a page within the page.
    MEDIA = auto()  # Shown as a picture or clip.
    SHEET = auto()
    MODULE = auto()
    MANIFEST = auto()
    FILE = auto()  # Fetched in any other way.
    MAYBE = auto()  # Fetched only if a script asks for it, or shows its element.
    SPARE = auto()  # Fetched by no common browser.


AS_A_PAGE = Use.LINK, Use.FRAME


class Reference(NamedTuple):
    url: str
    use: Use
    styled: bool = False  # In a style rule, so fetched only where the rule applies.
    after: tuple[str, ...] = ()  # Alternatives that a browser tries first.
    weighs: bool = True  # Whether it counts towards its page's weight. Of an image's sizes, only its src does.


@dataclass
class Document:
    references: list[Reference] = field(default_factory=list)
    mentions: set[str] = field(default_factory=set)  # Text that ends in a file's name, which a script may use.
    addresses: set[str] = field(default_factory=set)  # Absolute URLs that a script may use.
    words: set[str] = field(default_factory=set)  # All the words of a script, if it puts file names together.
    beginnings: set[str] = field(default_factory=set)  # Paths that a script completes: "/assets/", "/f/frame-".
    shapes: list[tuple[str, float]] = field(default_factory=list)  # Each <img>'s src, and its width over its height.
    ids: set[str] = field(default_factory=set)  # What a link's #fragment can name.
    base: str = ""
    is_fragment: bool = False  # It has no doctype, head or body.
    is_template: bool = False  # The host fills it in: PHP, or Jekyll with its front matter.
    without_alt: list[str] = field(default_factory=list)
    share_images: list[str] = field(default_factory=list)
