"""An item is one named picture or clip of a site. This module has its identity, and the rules for its name."""

from contextlib import suppress
from typing import Literal, NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.media.cut import Role
from provider_mcp.store import content, paths
from provider_mcp.store.layout import Layout
from provider_mcp.store.paths import Parts
from provider_mcp.store.records import Medium

# The files of different kinds have different endings, so a photo, a share image, an icon and a clip may have one name.
Kind = Literal["photo", "social", "icon", "video"]


class Item(NamedTuple):
    name: str
    kind: Kind


def kind_of(medium: Medium, role: Role | None) -> Kind:
    return role if medium == "photo" and (role == "social" or role == "icon") else medium


def plain_name(layout: Layout, written: str) -> str:
    """`hero`, `hero.jpg`, `assets/hero` and `site/assets/hero` all mean the same."""
    assets = "/".join(layout.assets)
    bare = written.removeprefix(f"{assets}/").removeprefix(f"{layout.in_site(layout.assets)}/")
    if content.extension(bare) in content.KNOWN_TYPES:
        bare = bare.rpartition(".")[0]
    if written.startswith("/") or ".." in bare.split("/"):
        raise Refusal('name must be a plain name such as hero or gallery/lake, with no "..".')
    name = "/".join(paths.new_asset(f"./{assets}/{bare}", layout.assets, "name")[len(layout.assets) :])
    return name if name == written else plain_name(layout, name)  # hero.jpg.jpg loses one extension at a time.


def name_in(layout: Layout, written: str) -> str | None:
    """The item's name in an argument that may also be a file. With an extension it is a file: `hero.jpg`."""
    with suppress(Refusal):
        if content.extension(written) not in content.KNOWN_TYPES:
            return plain_name(layout, written)
    return None


def words_of(name: str) -> str:
    """The alt of an item that was given none."""
    words = name.rpartition("/")[2].replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def file_of(layout: Layout, name: str, ending: str) -> Parts:
    return (*layout.assets, *f"{name}{ending}".split("/"))
