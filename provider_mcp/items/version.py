"""What an item was at one time: its original, cut, words and files. docs/provenance.md gives the stored form."""

import math
from typing import Annotated

from pydantic import Field

from provider_mcp.core.models import Model
from provider_mcp.items.item import Kind, kind_of
from provider_mcp.media.cut import Cut, Rendered, Rendition
from provider_mcp.store.records import Digest, Medium, Origin

Ending = Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")]  # What follows the item's name in a file's name.


class Version(Model):
    original: Annotated[str, Field(pattern=r"^[0-9a-f]{64}\.\w{3,4}$")] | None = None  # 0.1.0 kept none.
    stock_key: str | None = Field(None, alias="stock")  # Set if the original is as a provider sent it.
    origins: list[Origin] = Field(min_length=1)  # A collage has several.
    cut: Cut
    alt: str = ""
    sizes: str | None = None
    rendered: Rendered
    aliases: tuple[Rendition, ...] = ()  # Copies, under the file names that pages used before a replacement.
    digests: dict[Ending, Digest] = Field(min_length=1)

    @property
    def medium(self) -> Medium:
        return "video" if self.rendered.files[0].slot in ("video", "poster") else "photo"

    @property
    def kind(self) -> Kind:
        return kind_of(self.medium, self.cut.role)

    @property
    def files(self) -> tuple[Rendition, ...]:
        return (*self.rendered.files, *self.aliases)

    @property
    def original_digest(self) -> str | None:
        return self.original and self.original.partition(".")[0]

    @property
    def owners_credit(self) -> str:
        """The words that an owner's file is credited with."""
        return "" if self.origins[0].is_stock else self.origins[0].attribution_text

    @property
    def credits_owed(self) -> set[str]:
        """All that it owes, stock included."""
        return {origin.attribution_text for origin in self.origins} - {""}


def same_shape(one: Rendition, other: Rendition) -> bool:
    return math.isclose(one.width * other.height, other.width * one.height, rel_tol=0.02)
