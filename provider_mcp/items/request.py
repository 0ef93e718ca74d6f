"""What is asked for one item, and the cut that follows from it and from what the item was before."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from provider_mcp.core.errors import Refusal
from provider_mcp.items.item import Family, Item, Kind, family_of
from provider_mcp.media.cut import Cut, Role
from provider_mcp.sources.selection import Selection
from provider_mcp.store import content
from provider_mcp.store.records import stock_key

AUTO = "auto"  # Takes back a value that the item has.
_OF_THE_PICTURE = {"focus", "start_seconds", "duration_seconds"}
_OF_THE_PLACE = {field.name for field in fields(Cut)} - _OF_THE_PICTURE | {"sizes"}
_APPLIES: dict[Family, set[str]] = {
    "photo": _OF_THE_PLACE | {"focus"},
    "social": {"role", "focus"},
    "video": _OF_THE_PICTURE | {"role", "aspect"},
}
_NOUNS: dict[Family, str] = {"photo": "a photo", "social": "a social image, always a 1200x630 JPEG", "video": "a video"}


@dataclass(frozen=True)
class Request:
    name: str
    selection: Selection | None
    source: str | None
    replace: bool
    credit: str | None
    alt: str | None
    shaping: Mapping[str, Any]  # Those of `sizes` and a Cut's fields that were given.
    has_namesakes: bool = False  # In its call. It then takes the place of none of them.

    @property
    def key(self) -> Hashable:
        """The same for a repeat, also with a fresh token."""
        stock = self.selection and stock_key(self.selection.provider, self.selection.kind, self.selection.media_id)
        shaping = frozenset(self.shaping.items())
        return self.name, stock, self.source, self.replace, self.credit, self.alt, shaping, self.has_namesakes

    @property
    def role(self) -> Role | None:
        return self.shaping.get("role")

    @property
    def family(self) -> Family | None:
        """Which of several items of one name the arguments point to."""
        if self.role == "scrub" or self.shaping.keys() & {"start_seconds", "duration_seconds"}:
            return "video"
        return "social" if self.role == "social" else None

    @property
    def likely_family(self) -> Family:
        """Before its source is read."""
        media_type = content.KNOWN_TYPES.get(content.extension(self.source or ""), "")
        is_video = self.selection.kind == "video" if self.selection else media_type.startswith("video")
        return self.family or ("video" if is_video else "photo")

    @property
    def cut(self) -> Cut:
        return _cut(self.shaping)


def shaping_for(request: Request, kind: Kind, place: Item | None, picture: Item | None) -> tuple[Cut, str | None]:
    """The cut and `sizes`. What is left out comes from the item that had this `place`, or showed this `picture`."""
    kept = _values(place, _OF_THE_PLACE) | _values(picture, _OF_THE_PICTURE)
    if kept.get("role") == ("social" if kind == "video" else "scrub"):
        del kept["role"]
    values = kept | dict(request.shaping)
    role = values.get("role")
    if role == ("social" if kind == "video" else "scrub"):
        raise Refusal(f"The {role} role does not apply to a {kind}. Give it another role.")
    family = family_of(kind, role)
    if stray := sorted(request.shaping.keys() - _APPLIES[family]):
        raise Refusal(f"{' and '.join(stray)} cannot apply to {_NOUNS[family]}. Leave that out.")
    values = {name: value for name, value in values.items() if name in _APPLIES[family] and value != AUTO}
    if family == "photo":
        values["format"] = values.get("format") or "avif"
    return _cut(values), values.get("sizes") or None


def _values(item: Item | None, names: set[str]) -> dict[str, Any]:
    return {name: getattr(item if name == "sizes" else item.cut, name) for name in names} if item else {}


def _cut(values: Mapping[str, Any]) -> Cut:
    return Cut(**{name: value for name, value in values.items() if name != "sizes" and value != AUTO})
