"""A project's items as pages need them: by name, and by any file that a version of one has had."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from provider_mcp.items.history import History, all_histories
from provider_mcp.items.item import Kind
from provider_mcp.items.version import Version
from provider_mcp.media.cut import Rendition
from provider_mcp.site import markup
from provider_mcp.site.markup.element import Element
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project
from provider_mcp.store.records import records_of

Shape = Literal["picture", "clip", "share", "icon"]  # Of a version's markup.
_SHAPES: dict[Kind, Shape] = {"photo": "picture", "video": "clip", "social": "share", "icon": "icon"}
_WORD = re.compile(r"""[^\s/"'(),=?#&;<>`]+""")


def shape_of(version: Version) -> Shape:
    if clips := version.rendered.of("video"):
        return "picture" if clips[0].ending.endswith(".webp") else "clip"  # A transparent animation is an <img>.
    return _SHAPES[version.kind]


def markup_of(version: Version, url: str, sizes: str | None = None) -> list[Element]:
    return markup.elements(url, version.rendered, version.cut.role, version.alt, sizes or version.sizes)


@dataclass(frozen=True, eq=False)
class KnownItem:
    name: str
    stem: Parts  # The path of its files in the project, without their endings.
    present: Version
    versions: tuple[Version, ...]  # Newest first, starting with the present one.
    is_removed: bool

    @property
    def shape(self) -> Shape:
        return shape_of(self.present)

    @property
    def alts(self) -> set[str]:
        """A page's alt that is one of these is taken to be the tools' work, and follows the item."""
        return {version.alt for version in self.versions}

    def file(self, ending: str) -> Parts:
        return (*self.stem[:-1], self.stem[-1] + ending)

    def had(self, ending: str) -> list[Rendition]:
        """What that file has been, newest first."""
        return [file for version in self.versions for file in version.files if file.ending == ending]

    def outdated_files(self) -> set[tuple[str, str]]:
        """The ending and digest of each file that it once had, and has no more."""
        every = {file for version in self.versions for file in version.digests.items()}
        return every if self.is_removed else every - self.present.digests.items()


def _items(history: History) -> Iterator[KnownItem]:
    kinds = {version.kind for version in history.present}
    for present in history.present:
        # A version of a kind that the name no longer has was replaced by an item of another kind.
        inherits = present is history.meant()
        own = (old for old in history.versions if old.kind == present.kind or (inherits and old.kind not in kinds))
        versions = present, *(old for old in own if old is not present)
        yield KnownItem(history.name, history.file(""), present, versions, not history.is_live(present))


def _moves(project: Project, item: KnownItem) -> Iterator[tuple[Parts, Parts]]:
    """Where the URLs of an earlier assets folder now lead, each with the file that it meant.

    A record does not say where the site's root was, so each end of the folder's path counts.
    """
    layout, depth = project.layout, item.name.count("/") + 1
    digests = {next(iter(version.digests.values())) for version in item.versions}
    records = (record for digest in digests for _, record in records_of(project, digest)[0])
    folders = {record.first_place[:-depth] for record in records if record.item == item.name} - {layout.assets}
    files = [item.file(ending) for version in item.versions for ending in version.digests]
    for folder in folders:
        for start in range(len(folder)):
            yield from (((*layout.site, *folder[start:], *file[-depth:]), file) for file in files)


class Catalog:
    def __init__(self, project: Project) -> None:
        found, faults = all_histories(project)
        self.faults = [str(fault) for fault in faults]
        self._by_name = {history.name: list(_items(history)) for history in found}
        self.items = [item for items in self._by_name.values() for item in items]
        # One item can take a file name that another has given up, so present files are entered last.
        versions = [(item, version) for item in self.items for version in item.versions]
        versions.sort(key=lambda pair: pair[1] is pair[0].present and not pair[0].is_removed)
        self.owners = {item.file(file.ending): item for item, version in versions for file in version.files}
        self.moved = {old: new for item in self.items for old, new in _moves(project, item) if old not in self.owners}
        self._file_names = {_last_word(parts[-1]) for parts in self.owners}

    def named(self, name: str, shapes: Sequence[Shape] = ()) -> KnownItem | None:
        """Where items share the name, the first that has one of `shapes`."""
        order = [*shapes, "picture", "clip", "share", "icon"]
        items = (item for item in self._by_name.get(unicodedata.normalize("NFC", name), ()) if not item.is_removed)
        return min(items, key=lambda item: order.index(_SHAPES[item.present.kind]), default=None)

    def has_file_in(self, text: str) -> bool:
        """A quick test that may say yes wrongly."""
        return any(_last_word(word) in self._file_names for word in set(_WORD.findall(text)) if "." in word)


def _last_word(name: str) -> str:
    """A space in a file's name may be written plainly, and then it ends a word."""
    return unquote(name).rpartition(" ")[2]
