"""The second step: fills in what a request leaves out. It reads no file, so all its rules are in one table test."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from provider_mcp.core.errors import Refusal
from provider_mcp.items.request import AUTO, Input, Request
from provider_mcp.items.version import Version
from provider_mcp.media.cut import Cut, Role
from provider_mcp.store.records import Medium, Origin

# A replacement keeps what belongs to the item's place in the page. What belongs to a picture stays with that picture.
_OF_THE_PLACE = {"role", "aspect", "phone_aspect", "format", "sizes"}
_OF_THE_PICTURE = {"focus", "crop", "rotate", "start_seconds", "duration_seconds", "sound", "alt", "credit"}

_ALWAYS = {"role", "alt", "credit", "crop", "rotate"}
_OF_A_PHOTO = {"focus", "aspect", "format", "sizes"}
_OF_A_CLIP = {"focus", "aspect", "start_seconds", "duration_seconds"}
# The roles of each medium, with the further arguments that apply to each.
_APPLIES: dict[Medium, dict[Role, set[str]]] = {
    "photo": {
        "hero": _OF_A_PHOTO | {"phone_aspect"},
        "content": _OF_A_PHOTO | {"phone_aspect"},
        "card": _OF_A_PHOTO | {"phone_aspect"},
        "portrait": _OF_A_PHOTO,
        "social": {"focus"},
        "logo": {"format"},
        "icon": set(),
    },
    "video": {
        "hero": _OF_A_CLIP | {"sound"},
        "content": _OF_A_CLIP | {"sound"},
        "card": _OF_A_CLIP | {"sound"},
        "scrub": _OF_A_CLIP,
    },
}
_NOT_THE_OWNERS = "credit applies to the owner's files only. This is stock, which keeps its own: leave credit out."


@dataclass(frozen=True)
class Decision:
    cut: Cut
    sizes: str | None = None
    alt: str | None = None  # None, here and for the credit, leaves it as the original has it.
    credit: str | None = None


def decide(request: Request, source: Input, current: Version | None) -> Decision:
    """`current` is the version that the item has now."""
    roles = _APPLIES[source.medium]
    if request.role and request.role not in roles:
        raise Refusal(f"The {request.role} role does not apply to a {source.medium}. Give it another role.")
    _refuse_wrong_owner(request, source)
    values = _values(_place_from(request, source, current), _OF_THE_PLACE) | _values(source.earlier, _OF_THE_PICTURE)
    if request.role == "logo" and not (current and current.cut.role == "logo"):
        values.pop("format", None)  # A logo stays a vector unless it is asked not to.
    values |= request.arguments
    role: Role = values["role"] if values.get("role") in roles else "content"
    values["role"] = role
    applying = _ALWAYS | roles[role]
    if stray := sorted(request.arguments.keys() - applying):
        raise Refusal(f"{' and '.join(stray)} cannot apply to a {source.medium} of the role {role}. Leave that out.")
    words = {name: values.pop(name, None) for name in ("alt", "credit")}
    values = {name: value for name, value in values.items() if name in applying and value != AUTO}
    if role == "logo" and values.get("format") == "avif":
        raise Refusal("A logo is an SVG or a WebP. Leave format out.")
    if "format" in applying and role != "logo":
        values.setdefault("format", "avif")
    sizes = values.pop("sizes", None) or None
    if not request.own and any(record.is_stock for record in source.records) and "credit" not in request.arguments:
        words["credit"] = None  # It has turned out to be stock, which has a credit of its own.
    return Decision(Cut(**values), sizes, **words)


def is_satisfied_by(version: Version, request: Request, source: Input, decision: Decision) -> bool:
    """Whether cutting the source as decided would only give this version again."""
    asks_for_markup = source.is_named and source.earlier == version and decision.cut.role == version.cut.role
    asks_for_markup &= request.arguments.keys() <= {"alt", "sizes", "role"} and not request.own
    if not version.original or (asks_for_markup and not request.replace):  # 0.1.0 kept no original to compare.
        return asks_for_markup
    # An edit, or the word of its owner, may have been recorded for the source since the version was made.
    is_stock_now = {record.origin_key for record in source.records if record.is_stock}
    was_stock = {origin.origin_key for origin in version.origins if origin.is_stock}
    return (
        source.is_shown_by(version)
        and version.cut == decision.cut
        and decision.credit in (None, version.owners_credit)
        and (bool(source.stock_key) or not source.records or is_stock_now == was_stock)
        and (not request.own or version.origins[0].basis == "own")
    )


def has_clips(role: Role) -> bool:
    return role in _APPLIES["video"]


def may_start_moving(request: Request, source: Input, current: Version | None) -> bool:
    """Whether the source would move in its role, if it is an animation. An item that keeps its role stays as it is."""
    role_so_far = source.earlier.cut.role if source.earlier else None
    role = request.role or (current.cut.role if current and request.replace else role_so_far or "content")
    return has_clips(role) and role != role_so_far


def credited(origins: list[Origin], credit: str | None) -> list[Origin]:
    if credit is None:
        return origins
    if origins[0].is_stock:
        raise Refusal(f"{_NOT_THE_OWNERS} If it is the owner's after all, add own: true.")
    return [origins[0].model_copy(update={"attribution_text": credit})]


def _refuse_wrong_owner(request: Request, source: Input) -> None:
    """The user's word overrules a look, but not the very bytes of stock."""
    if source.stock_key or any(record.is_stock and record.basis != "look" for record in source.records):
        if request.own:
            raise Refusal("These very bytes are recorded as stock, which keeps its credit. Leave own out.")
        if "credit" in request.arguments:
            raise Refusal(_NOT_THE_OWNERS)


def _place_from(request: Request, source: Input, current: Version | None) -> Version | None:
    """The version whose role and shape the new one takes."""
    if current and (request.replace or (current == source.earlier and source.is_named)):
        return current
    return source.earlier if source.is_named and not request.role else None  # As in a rename.


def _values(version: Version | None, names: Collection[str]) -> dict[str, Any]:
    if not version:
        return {}
    credit = None if version.origins[0].is_stock else version.owners_credit
    values = vars(version.cut) | {"sizes": version.sizes, "alt": version.alt, "credit": credit}
    return {name: values[name] for name in names if values[name] is not None}
