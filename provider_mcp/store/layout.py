"""Where a project's site is, as its neural-labs.toml says. docs/projects.md describes the file."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean, site_address
from provider_mcp.store import paths
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show

FILE = "neural-labs.toml"
_MAX_BYTES = 64 * 1024
_KEYS = "site", "assets", "build", "url", "exclude"
_PRIVATE_FOLDERS = ".git", ".neural-labs"


@dataclass(frozen=True)
class Layout:
    """Each folder is a path from the project's folder."""

    site: Parts = ("site",)
    assets: Parts = ("site", "assets")
    build: Parts | None = None
    url: str | None = None  # It ends in a slash.
    exclude: tuple[str, ...] = ()

    @property
    def published(self) -> Parts:
        return self.site if self.build is None else self.build

    def in_site(self, parts: Parts) -> str:
        """The path from the site's root of a file or folder below `site`, as in assets/hero-828.avif."""
        return "/".join(parts[len(self.site) :])


def read_layout(project: Folder) -> Layout:
    try:
        with project.read(FILE) as file:
            content = file.read(_MAX_BYTES + 1)
    except FileNotFoundError:
        return Layout()
    if len(content) > _MAX_BYTES:
        raise Refusal(f"{FILE} is over the limit of {_MAX_BYTES // 1024} KiB. Shorten it.")
    try:
        text = content.decode("utf-8-sig")
        written = tomllib.loads(text)
    except UnicodeDecodeError:
        raise Refusal(f"{FILE} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refusal(f'{FILE} is not TOML: {clean(str(error))}. Write each line as in: site = "public"') from None

    values: dict[str, Any] = {}
    for key in sorted(written, key=lambda key: key != "site"):  # `assets` lies below `site`, so that comes first.
        try:
            values[key] = _value(project, key, written[key], values.get("site", Layout.site))
        except (ValueError, Refusal) as error:
            raise Refusal(f"{FILE}, line {_line_of(key, text)}: {str(error).rstrip('.')}.") from None
    values.setdefault("assets", (*values.get("site", Layout.site), "assets"))
    return Layout(**values)


def refuse_unknown_layout(project: Folder) -> None:
    """Refuses a project whose site plainly lies elsewhere than in site/, with no file that says where."""
    if project.stat(FILE) or project.stat("site"):
        return
    for evidence, lines in (
        ("public", 'site = "public" and, if the site is built, build = "dist" (or the folder that the build writes)'),
        ("static", 'site = "static" and, if the site is built, build = "build" (or the folder that the build writes)'),
        ("index.html", 'site = "." and, if the upload leaves them out, exclude = ["/.git", "/.neural-labs"]'),
    ):
        if project.stat(evidence):
            raise Refusal(f"The project has {evidence} and no site/ folder. Write {FILE} beside it, with: {lines}")


def _value(project: Folder, key: str, written: object, site: Parts) -> object:
    if key not in _KEYS:
        raise ValueError(f"{clean(key, 40)} is not a known key. Use {', '.join(_KEYS)}")
    if key == "exclude":
        if not isinstance(written, list) or not all(isinstance(each, str) for each in written):
            raise ValueError('exclude must be a list of paths, as in [".git", "inbox"]')
        return tuple(written)
    if not isinstance(written, str) or not written.strip():
        raise ValueError(f"{key} must be text in quotes, and not empty")
    if key == "url":
        try:
            return site_address(written)
        except ValueError as error:
            raise ValueError(f"url {error}") from None
    return _folder(project, key, written, below=site if key == "assets" else ())


def _folder(project: Folder, key: str, written: str, below: Parts) -> Parts:
    if written.startswith(("/", "~")) or "\\" in written or ".." in written.split("/"):
        raise ValueError(f'{key} must be a relative path inside the project, with forward slashes and no ".."')
    parts = (*below, *paths.in_project(written, None, key))
    if any(name.lower() in _PRIVATE_FOLDERS for name in parts):
        raise ValueError(f"{key} must not lie in {' or '.join(_PRIVATE_FOLDERS)}, as {show(parts)} does")
    with project.nearest(parts):  # It refuses a symlink or a file on the way.
        return parts


def _line_of(key: str, text: str) -> int:
    start = re.compile(rf"""[\s\["']*{re.escape(key)}["']?\s*[=.\]]""")
    return next((number for number, line in enumerate(text.split("\n"), start=1) if start.match(line)), 1)
