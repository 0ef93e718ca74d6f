"""What adoption knows of a site, and which items stand for its pictures. The server and its workers share this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from provider_mcp.core.models import Model
from provider_mcp.items.item import file_of
from provider_mcp.items.version import Version
from provider_mcp.media.cut import Cut, Format
from provider_mcp.media.plan import Size, crops
from provider_mcp.pages.adoption.selectors import Selectors
from provider_mcp.store.layout import Layout
from provider_mcp.store.paths import Parts

CUT = Cut(focus=(0.5, 0.5))  # It crops nothing, and the focus spares the search for a subject.
_HEAVIEST_SHARE = 0.95  # Of the old file's bytes.


class Reason(StrEnum):
    """Why a picture is left as it is."""

    NOT_LIGHTER = "would not get lighter"
    ANIMATED = "animated"
    UNREADABLE = "cannot be read"
    ONLY_SCRIPTS = "only a script names it"
    NAME_MATTERS = "a script or style depends on its name"
    HAS_ALTERNATIVES = "has alternatives that its author chose"
    FULL_SIZE = "must keep its full size"
    TEMPLATE = "template code shapes its tag"
    AMBIGUOUS = "its address depends on the page"
    INTEGRITY = "its style sheet has an integrity hash"


class Summary(Model):
    pictures: int
    bytes_before: int
    bytes_after: int | None = None  # Of the largest file of each. A dry run cannot know.
    left: dict[str, int]  # Pictures, by reason.

    def report(self) -> list[str]:
        """For a person at a terminal."""
        lines = [f"Left {_pictures(count)}: {reason}." for reason, count in self.left.items()]
        if not self.pictures:
            return [*lines, "No picture to adopt."]
        before = f"{_pictures(self.pictures)} of {self.bytes_before:,} bytes"
        if self.bytes_after is None:
            return [*lines, f"Would adopt up to {before}."]
        return [*lines, f"Adopted {before}. A visitor now loads at most {self.bytes_after:,} for them."]


def _pictures(count: int) -> str:
    return f"{count} picture{'s' * (count != 1)}"


class OldPicture(NamedTuple):
    """A file of the site that is no item's."""

    byte_count: int
    size: Size
    obstacle: Reason | None = None


class File(NamedTuple):
    parts: Parts
    width: int


class Replacement(NamedTuple):
    """The files of the item that stands for a picture."""

    widths: list[File]  # Narrowest first.
    webp: File  # The widest that every browser can show.
    byte_count: int  # Of the widest of `widths`.

    @classmethod
    def of(cls, plan: Plan, name: str, version: Version, byte_counts: Mapping[str, int]) -> Replacement:
        """`byte_counts` is by ending."""
        main, fallback = version.rendered.of("main"), version.rendered.of("fallback")
        files = [File(file_of(plan.layout, name, each.ending), each.width) for each in (*main, *fallback)]
        return cls(files[: len(main)], files[-1], byte_counts[main[-1].ending])

    @classmethod
    def expected(cls, plan: Plan, item: NewItem) -> Replacement:
        """For a dry run, which makes no files."""
        width = crops(plan.pictures[item.files[0]].size, CUT)["main"].sizes[-1].width
        file = File(file_of(plan.layout, item.name, f"-{width}.webp"), width)
        return cls([file], file, 0)

    def is_lighter_than(self, picture: OldPicture) -> bool:
        return self.byte_count <= _HEAVIEST_SHARE * picture.byte_count

    @property
    def widest(self) -> File:
        return self.widths[-1]


@dataclass
class Constraints:
    """What a site's scripts, styles and headers do with pictures, which limits what may be written."""

    forbids_inline_code: bool = False
    has_inline_styles: bool = False  # They show that no policy which we cannot read forbids them.
    waits_for_images: bool = False
    parses_backgrounds: bool = False
    url_tests: set[str] = field(default_factory=set)  # Text that a script or selector looks for in a `src`.
    swapped_ids: set[str] = field(default_factory=set)  # Those that a script looks up, if it also sets a `src`.
    hashed_sheets: set[Parts] = field(default_factory=set)
    covering: Selectors = field(default_factory=dict)  # The selectors that set `object-fit: cover`.
    shaping: Selectors = field(default_factory=dict)  # Those that set `aspect-ratio`.
    scaling: Selectors = field(default_factory=dict)  # Those that fit a background to its element.
    scaled_names: set[str] = field(default_factory=set)  # Of the elements that those may apply to.


@dataclass
class Plan:
    layout: Layout
    home: str | None
    constraints: Constraints
    pictures: dict[Parts, OldPicture]
    pages: set[Parts] = field(default_factory=set)  # Those that name a picture.
    in_sheets: set[Parts] = field(default_factory=set)  # The pictures that a style sheet will load from an item.
    replacements: dict[Parts, Replacement] = field(default_factory=dict)


class Need(NamedTuple):
    """What one use of a picture asks of the item that will stand for it."""

    alt: str | None
    needs_webp: bool  # The use has no way to fall back from AVIF.


class NewItem(NamedTuple):
    """An item to add."""

    files: list[Parts]  # They all hold the same bytes.
    name: str
    alt: str
    format: Format
    key: str  # Its digest and format.


@dataclass
class Scan:
    """What a reading of the site found. Only `plan` goes on to the workers that edit the pages."""

    plan: Plan
    has_stock: bool = True  # Whether any record of the project is of stock.
    new_items: list[NewItem] = field(default_factory=list)
    left: dict[Parts, str] = field(default_factory=dict)  # A picture may be adopted in one place and left in another.

    def leave(self, files: Iterable[Parts], reason: str) -> None:
        self.left |= dict.fromkeys(files, reason)
