"""The published folder: its files are listed before any is read, so that too large a site is refused at once."""

import codecs
import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.site import formats
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project
from provider_mcp.store.records import RECORDS

MAX_FILES = 20_000
MAX_DEPTH = 32
MAX_DOCUMENT_BYTES = 16 * 2**20
MAX_PARSED_BYTES = 200 * 2**20
MAX_SITE_BYTES = 5 * 2**30
PACKAGES = "node_modules"
_PRIVATE_NAME = re.compile(
    r"\.env.*|.*\.env|\.dev\.vars|\.(git|svn|hg|neural-labs)"
    r"|\.(ssh|aws|netrc|git-credentials|htpasswd)|(credentials|sftp|sftp-config)\.json|.*\.(p12|pfx)"
    r"|\.(claude|codex|cursor|gemini|openclaw|claude\.json|mcp\.json)",
    re.I,
)
# Hidden folders hold caches and tools, except the two in which site builders keep a theme.
_NOT_A_SOURCE = re.compile(r".*/(\.(?!(vitepress|vuepress)\Z)[^/]*|\.(vitepress|vuepress)/(cache|dist))\Z")
_SHRINK = "Move out what is not published, or add it to exclude in neural-labs.toml."


@contextmanager
def open_published(
    project: Project, directory: str | None = None, exclude: Sequence[str] | None = None, is_strict: bool = True
) -> Iterator[Published]:
    """`directory` and `exclude` are the layout's unless given."""
    directory = "/".join(project.layout.published) if directory is None else directory
    parts = tuple(name for name in directory.split("/") if name not in ("", "."))
    if directory.startswith("/") or not directory.isprintable() or {"..", RECORDS[0]} & {*parts}:
        raise Refusal(f'directory must be a folder of the project, such as dist, with no ".." or {RECORDS[0]}.')
    try:
        folder = project.descend(parts)
    except FileNotFoundError:
        fix = "Build the site there first, or give the directory that is published."
        raise Refusal(f"The project has no {show(parts)}/ folder yet. {fix}") from None
    with folder:
        patterns = project.layout.exclude if exclude is None else exclude
        yield Published(folder, [*map(_as_rsync_reads, patterns)], is_strict)


@contextmanager
def open_sources(project: Project) -> Iterator[Published]:
    """All that a built site may be made from: the project's folder, without the build."""
    layout = project.layout
    build = [] if layout.published == layout.site else [_as_rsync_reads(glob.escape("/" + "/".join(layout.published)))]
    with project.descend(()) as folder:
        yield Published(folder, [_NOT_A_SOURCE, *build], is_strict=False)


class Published:
    """The listing of the folder. Its paths start at the folder, with a slash, as in /img/logo.png."""

    def __init__(self, folder: Folder, exclude: Sequence[re.Pattern[str]], is_strict: bool) -> None:
        self.parts: Parts = folder.parts
        self.sizes: dict[str, int] = {}
        self.extensions: dict[str, str] = {}
        self.folders: set[str] = set()
        self.symlinks: set[str] = set()
        self.excluded: set[str] = set()
        self.private: list[str] = []  # Known by name alone. A private folder is not entered.
        self.unread: list[str] = []  # Files past a limit, which a strict listing refuses.
        self._root, self._exclude, self._is_strict = folder, exclude, is_strict
        self._count = self._bytes = self._parsed_bytes = 0
        self._list(folder, "")

    def give_up_on(self, path: str, reason: str) -> None:
        if self._is_strict:
            raise Refusal(f"{self.show(path)} {reason}")
        self.unread.append(path)

    def in_project(self, path: str) -> str:
        return "/".join((*self.parts, path[1:])).rstrip("/") or "."

    def show(self, path: str) -> str:
        return show((self.in_project(path),))

    def open(self, path: str) -> BinaryIO:
        """Raises FileNotFoundError if it was removed since the listing."""
        try:
            return self._root.read(*path.split("/")[1:])
        except PermissionError:
            raise self._unreadable(path) from None

    def source(self, path: str) -> bytes:
        """The start of a file, up to the limit for a page. UTF-16 comes as UTF-8."""
        with suppress(FileNotFoundError), self.open(path) as file:
            source = os.pread(file.fileno(), min(self.sizes[path], MAX_DOCUMENT_BYTES), 0)
            if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                return source.decode("utf-16", errors="replace").encode("utf-8-sig")
            return source
        return b""

    def has_package_file(self, path: str) -> bool:
        """node_modules is not listed, but a page may load from it."""
        if f"/{PACKAGES}/" in path:
            with suppress(OSError, Refusal, ValueError), self.open(path):
                return True
        return False

    def _list(self, folder: Folder, above: str) -> None:
        if len(folder.parts) > MAX_DEPTH:
            raise Refusal(f"{show(folder.parts)} is over the limit of {MAX_DEPTH} folders deep. Flatten it.")
        for entry in folder.entries(MAX_FILES + 1):
            path = f"{above}/{entry.name}"
            self._count += 1
            if self._count > MAX_FILES:
                raise Refusal(f"{self.show('/')}/ is over the limit of {MAX_FILES:,} files and folders. {_SHRINK}")
            if any(pattern.match(path) for pattern in self._exclude):
                self.excluded.add(path)
                continue
            if is_private := _PRIVATE_NAME.fullmatch(entry.name):
                self.private.append(path)
            try:
                if entry.is_symlink():
                    self.symlinks.add(path)
                elif entry.is_file() and not entry.name.startswith("._"):
                    self._add(path, entry.stat(follow_symlinks=False).st_size)
                elif entry.is_dir() and not is_private and entry.name != PACKAGES:
                    with folder.child(entry.name) as child:
                        self.folders.add(path)
                        self._list(child, path)
            except FileNotFoundError:  # Removed since the listing.
                continue
            except PermissionError:
                raise self._unreadable(path) from None

    def _add(self, path: str, size: int) -> None:
        extension = content.extension(path)
        if size > MAX_DOCUMENT_BYTES and extension in (*formats.PARSED, *formats.SCRIPTS):
            limit = f"{MAX_DOCUMENT_BYTES >> 20} MiB for a page, style sheet or script"
            self.give_up_on(path, f"is over the limit of {limit}. Split it.")
            return
        self.sizes[path], self.extensions[path] = size, extension
        self._bytes += size
        self._parsed_bytes += size if extension in formats.PARSED else 0
        if self._bytes > MAX_SITE_BYTES:
            raise Refusal(f"The site is over the limit of {MAX_SITE_BYTES >> 30} GiB at {self.show(path)}. {_SHRINK}")
        if self._parsed_bytes > MAX_PARSED_BYTES:
            raise Refusal(f"The site is over the limit of {MAX_PARSED_BYTES >> 20} MiB of HTML, SVG and CSS. {_SHRINK}")

    def _unreadable(self, path: str) -> Refusal:
        return Refusal(f"{self.show(path)} cannot be read. Make it readable with chmod.")


def _as_rsync_reads(pattern: str) -> re.Pattern[str]:
    """It matches at any depth unless it starts with a slash, and its `*` stops at a slash."""
    from_the_top = pattern.removeprefix(".") if pattern.startswith(("/", "./")) else f"/**/{pattern}"
    return re.compile(glob.translate(from_the_top.rstrip("/"), recursive=True, include_hidden=True))
