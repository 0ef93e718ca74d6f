"""An item: one named picture or clip of a site, with all its files. docs/provenance.md gives the stored form."""

import re
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model
from provider_mcp.media.cut import Cut, Rendered, Rendition, Role
from provider_mcp.store import content, paths
from provider_mcp.store.paths import ASSETS, Parts
from provider_mcp.store.records import Digest, Origin

TOOL = "site_add_media"
Kind = Literal["photo", "video"]
# Their files' names never meet, so a picture, its share image and a clip may have one name.
Family = Literal["photo", "social", "video"]
Ending = Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")]


class Item(Model):
    original: Annotated[str, Field(pattern=r"^[0-9a-f]{64}\.\w{3,4}$")] | None = None  # 0.1.0 kept none.
    stock: str | None = None  # If the original is as a provider sent it.
    origins: list[Origin] = Field(min_length=1)  # A collage has several.
    cut: Cut
    alt: str = ""
    sizes: str | None = None
    rendered: Rendered
    aliases: tuple[Rendition, ...] = ()  # Copies, under names that pages knew before a replacement.
    digests: dict[Ending, Digest] = Field(min_length=1)  # Of each file, by what follows the name.

    @property
    def kind(self) -> Kind:
        return "video" if self.rendered.files[0].slot in ("video", "poster") else "photo"

    @property
    def family(self) -> Family:
        return family_of(self.kind, self.cut.role)

    @property
    def files(self) -> tuple[Rendition, ...]:
        return (*self.rendered.files, *self.aliases)

    @property
    def original_digest(self) -> str | None:
        return self.original and self.original.partition(".")[0]

    @property
    def credit(self) -> str:
        """The words that an owner's file is credited with."""
        return "" if self.origins[0].is_stock else self.origins[0].attribution_text

    def is_from(self, identity: str) -> bool:
        """Whether it shows that stock, or the file with that digest."""
        return identity in (self.stock, self.original_digest)


def family_of(kind: Kind, role: Role | None) -> Family:
    return "social" if kind == "photo" and role == "social" else kind


def plain_name(written: str) -> str:
    """`hero`, `hero.jpg` and `site/assets/hero` all mean the same."""
    bare = re.sub(r"^(site/)?assets/", "", written)
    if content.extension(bare) in content.KNOWN_TYPES:
        bare = bare.rpartition(".")[0]
    if bare.startswith("/") or ".." in bare.split("/"):
        raise Refusal('name must be a plain name such as hero or gallery/lake, with no "..".')
    name = "/".join(paths.new_asset(f"site/assets/{bare}", "name")[len(ASSETS) :])
    return name if name == written else plain_name(name)  # The name that a list gives must mean itself.


def name_in(written: str) -> str | None:
    """For an argument that may as well be a file. With an extension it is one: `hero.jpg` is not the item `hero`."""
    with suppress(Refusal):
        if content.extension(written) not in content.KNOWN_TYPES:
            return plain_name(written)
    return None


def words_of(name: str) -> str:
    """For an alt that nobody gave."""
    words = name.rpartition("/")[2].replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def file_of(name: str, ending: str) -> Parts:
    return (*ASSETS, *f"{name}{ending}".split("/"))
