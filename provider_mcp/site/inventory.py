"""One pass over a project: its files, their records, and what its pages use. Reads, and never writes."""

import codecs
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from blake3 import blake3

from provider_mcp.core.errors import Refusal
from provider_mcp.site.leaks import OVERLAP, KeyFinder
from provider_mcp.site.references import READERS, Document
from provider_mcp.site.walk import MAX_DEPTH, MAX_DOCUMENT_BYTES, SKIPPED_FOLDERS, Entry, check_limits, unreadable, walk
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import SITE, show
from provider_mcp.store.records import Damaged, Record, Stored, all_records, newest

_HERE = "site.invalid"


@dataclass
class File:
    path: str  # From the project's folder.
    size: int
    media_type: str | None = None  # What a file with a media extension really holds.
    records: list[Record] = field(default_factory=list)  # Of these bytes; else those of this path.
    modified: bool = False
    has_key: bool = False
    used: bool = False
    document: Document | None = None


class Inventory:
    def __init__(self, project: Folder, keys: Iterable[str] = ()) -> None:
        self.files: dict[str, File] = {}
        self.symlinks: set[str] = set()
        self.damaged: list[Damaged] = []
        self.broken: list[tuple[File, str, str]] = []  # The page, the URL as written, the path it names.
        self.outward: list[tuple[File, SplitResult]] = []
        self._keys = KeyFinder(keys)
        self._by_digest: dict[str, list[Stored]] = defaultdict(list)
        self._by_path: dict[str, list[Record]] = defaultdict(list)
        self._old_sizes: set[int] = set()
        self._folders = {"site"}

        for entry in all_records(project):
            if isinstance(entry, Damaged):
                self.damaged.append(entry)
                continue
            record = entry.record
            self._by_digest[record.blake3 or record.sha256].append(entry)
            self._by_path[record.relative_path].append(record)
            if not record.blake3:
                self._old_sizes.add(record.bytes)
        try:
            site = project.descend(SITE)
        except FileNotFoundError:
            raise Refusal("The project has no site/ folder yet. Build the site there first.") from None
        with site:
            check_limits(site)
            for found in walk(site):
                self._take(found)

        self._by_ending: dict[str, list[File]] = defaultdict(list)
        for file in self.files.values():
            if file.records:
                for ending in _endings(file.path):
                    self._by_ending[ending].append(file)
        for file in self.files.values():
            if file.document:
                self._follow(file, file.document)

    def used_stock(self) -> dict[str, tuple[File, Record]]:
        """One file and record for each piece of stock that the site uses."""
        used: dict[str, tuple[File, Record]] = {}
        for file in self.files.values():
            if file.used:
                for record in file.records:
                    used.setdefault(record.stock, (file, record))
        return used

    def _take(self, entry: Entry) -> None:
        if entry.found.is_symlink():
            self.symlinks.add(entry.path)
        elif entry.is_folder:
            self._folders.add(entry.path)
        elif entry.is_file:
            try:
                # It may have been removed since the listing.
                with suppress(FileNotFoundError), entry.folder.read(entry.found.name) as opened:
                    self.files[entry.path] = self._read(File(entry.path, entry.size), opened)
            except PermissionError:
                raise unreadable(entry) from None

    def _read(self, file: File, opened: BinaryIO) -> File:
        extension = content.extension(file.path)
        if reader := READERS.get(extension):
            source = opened.read(min(file.size, MAX_DOCUMENT_BYTES))
            if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # Keys and tags are sought as bytes.
                source = source.decode("utf-16", errors="replace").encode("utf-8-sig")
            file.has_key = self._keys.found_in(source)
            try:
                file.document = reader(source)
            except Refusal as error:
                raise Refusal(f"{show((file.path,))} {error}") from None
            return file

        if extension in content.MEDIA_TYPES:
            file.media_type = content.sniff(opened)
        # SHA-256 is several times slower, so it is taken only where a record in the old layout could match.
        hashes: list[Any] = [blake3(), hashlib.sha256()] if file.size in self._old_sizes else [blake3()]
        is_media, tail = file.media_type in content.MEDIA_TYPES.values(), b""
        for block in content.blocks(opened):
            for digest in hashes:
                digest.update(block)
            if not is_media and not file.has_key:
                file.has_key, tail = self._keys.found_in(tail + block), block[-OVERLAP:]
        matches = [stored for digest in hashes for stored in self._by_digest.get(digest.hexdigest(), ())]
        wrong = (stored for stored in matches if stored.record.bytes != file.size)
        self.damaged += (Damaged(stored.parts, "its size is not that of its file") for stored in wrong)
        file.records = [stored.record for stored in matches]
        if not matches and file.path in self._by_path:
            file.records, file.modified = [newest(self._by_path[file.path])], True
        return file

    def _follow(self, page: File, document: Document) -> None:
        here = f"https://{_HERE}{quote(page.path.removeprefix('site'), errors='surrogateescape')}"
        # A <base> with a host is taken to be the site's own address.
        base = _resolve(here, document.base)
        if base:
            here = base._replace(scheme="https", netloc=_HERE).geturl()
        for urls, is_link in ((document.loads, False), (document.links, True)):
            for written in dict.fromkeys(urls):
                if written.strip()[:1] in ("", "#", "?") or not (url := _resolve(here, written)):
                    continue
                path = unquote(url.path, errors="surrogateescape")
                if url.netloc != _HERE:
                    self._note_outward(page, url, path, loaded=not is_link)
                elif not self._use(f"site{path}".replace("//", "/"), is_link):
                    self.broken.append((page, written, f"site{path}"))
        for mention in dict.fromkeys(document.mentions):
            if (url := _resolve("https:", mention)) and url.netloc:
                self._note_outward(page, url, unquote(url.path), loaded=True)
            else:
                ending = "/".join(name for name in unquote(mention).split("/") if name not in ("", ".", ".."))
                for file in self._by_ending.pop(ending, ()):
                    file.used = True

    def _note_outward(self, page: File, url: SplitResult, path: str, loaded: bool) -> None:
        if loaded:
            self.outward.append((page, url))
        # The site's address is not known, so an absolute URL that ends in one of its paths counts as a use.
        for ending in _endings(path[-1024:]):
            if file := self.files.get(f"site/{ending}"):
                file.used = True

    def _use(self, path: str, is_link: bool) -> bool:
        bare = path.rstrip("/")
        for candidate in (path, f"{bare}/index.html", f"{bare}.html"):
            if file := self.files.get(candidate):
                file.used = True
                return True
            if not is_link and content.extension(path):
                return False
        return any(name in SKIPPED_FOLDERS for name in path.split("/")) or (is_link and bare in self._folders)


def _endings(path: str) -> Iterator[str]:
    names = path.split("/")
    return ("/".join(names[start:]) for start in range(max(0, len(names) - MAX_DEPTH), len(names)))


def _resolve(base: str, written: str) -> SplitResult | None:
    """None for data:, mailto: and whatever else is not a web address."""
    with suppress(ValueError):
        url = urlsplit(urljoin(base, written.strip().replace("\\", "/")))
        if url.scheme in ("http", "https"):
            return url
    return None
