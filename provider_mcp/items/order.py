"""A request with what it left out filled in, from what its name and its source have been."""

from dataclasses import dataclass
from typing import Any

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History
from provider_mcp.items.item import Family, Item, family_of
from provider_mcp.items.originals import Source
from provider_mcp.items.request import Request, shaping_for
from provider_mcp.media.cut import Cut
from provider_mcp.store.records import Origin


@dataclass(frozen=True)
class Order:
    request: Request
    source: Source
    family: Family  # Of the item that it may take the place of.
    cut: Cut
    sizes: str | None
    alt: str | None  # None, here and for the credit: as the original has it.
    credit: str | None

    def is_met_by(self, item: Item) -> bool:
        return (
            item.is_from(self.source.identity)
            and item.cut == self.cut
            and self.credit in (None, item.credit)
            and {origin.stock for origin in self.source.stock} <= {origin.stock for origin in item.origins}
        )

    def gives_way(self, history: History) -> Item | None:
        """The item whose files may be replaced; or a refusal."""
        old = history.of(self.family)
        if not old or not (self.request.replace or history.is_live(old)):
            return None
        if not (self.request.replace or self.is_met_by(old)):
            raise Refusal(
                f"An item named {history.name} already exists and differs from this one. Add replace: true to "
                "change it, or choose another name."
            )
        history.refuse_changes_to(old)
        return old

    def words_for(self, item: Item) -> dict[str, Any]:
        """What shapes its markup and none of its files."""
        return {"alt": item.alt if self.alt is None else self.alt, "sizes": self.sizes}

    def credited(self, origins: list[Origin]) -> list[Origin]:
        if self.credit is None:
            return origins
        if origins[0].is_stock:
            raise _not_the_owners()
        return [origins[0].model_copy(update={"attribution_text": self.credit})]


def order_for(request: Request, source: Source, history: History) -> Order:
    """A replacement keeps its place's role and shape. A picture that was here keeps its focus, alt and credit."""
    place = _place(request, source, history)
    picture = source.item or (place and history.last_showing(source.identity, place.family))
    cut, sizes = shaping_for(request, source.kind, place, picture)
    alt, credit = request.alt, request.credit
    is_stock = request.selection or source.stock or (picture and picture.origins[0].is_stock)
    if is_stock and credit is not None:
        raise _not_the_owners()
    if picture and picture.original and alt is None:
        alt = picture.alt
    if picture and not is_stock and credit is None:
        credit = picture.credit or None
    family = place.family if place and request.replace else family_of(source.kind, cut.role)
    if not place and "sizes" not in request.shaping and (same := history.of(family)) and history.is_live(same):
        sizes = same.sizes
    return Order(request, source, family, cut, sizes, alt, credit)


def _place(request: Request, source: Source, history: History) -> Item | None:
    """The item of this name that is replaced, or brought back."""
    family = family_of(source.kind, request.role)
    if request.replace and request.has_namesakes:
        return history.of(family)
    if source.item in history.items:
        return source.item
    return history.meant(family) if request.replace else None


def _not_the_owners() -> Refusal:
    return Refusal("credit applies to the owner's files only. This is stock, which keeps its own: leave credit out.")
