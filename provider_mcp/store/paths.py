"""Paths inside a project, as tuples of single names."""

import re
import unicodedata
from os.path import realpath
from pathlib import Path

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean

Parts = tuple[str, ...]

MAX_DEPTH = 10
MAX_NAME_BYTES = 200
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def show(parts: Parts) -> str:
    return clean("/".join(parts), 300)


def in_project(path: str, project: Path | None, argument: str) -> Parts:
    """The names in a path from the project's folder, or in an absolute one below `project`."""
    if project and path.startswith("/") and not _CONTROL.search(path):
        # The project's folder may be spelled through a symlink, as /tmp is on a Mac.
        starts = (Path(path), *Path(path).parents)
        if start := next((each for each in reversed(starts) if realpath(each) == realpath(project)), None):
            path = str(Path(path).relative_to(start))
    parts = tuple(name for name in path.split("/") if name not in ("", "."))
    if path.startswith("/") or ".." in parts:
        raise Refusal(f'{argument} must lie inside the project, with no "..", as in inbox/a.jpg. Copy it there first.')
    if _CONTROL.search(path):
        raise Refusal(f"{argument} holds a control character. Remove it.")
    if len(parts) > MAX_DEPTH or any(len(name.encode()) > MAX_NAME_BYTES for name in parts):
        raise Refusal(f"{argument} may be {MAX_DEPTH} levels deep, with names of {MAX_NAME_BYTES} bytes. Shorten it.")
    return parts


def new_asset(path: str, assets: Parts, argument: str) -> Parts:
    """The names in the path of a file that is yet to be made below `assets`. They must be safe in a URL and a shell."""
    path = unicodedata.normalize("NFC", path)
    parts = tuple(name for name in path.split("/") if name not in ("", "."))
    if path.startswith("/") or ".." in parts or parts[: len(assets)] != assets or parts == assets:
        raise Refusal(f'{argument} must hold no ".." and be a path such as {show((*assets, "hero.jpg"))}.')
    if path.endswith(("/", "/.")):
        raise Refusal(f"{argument} must name a file, not a folder.")
    in_project(path, None, argument)
    for name in parts[len(assets) :]:
        plain = all(sign in "._-@+ " or unicodedata.category(sign)[0] in "LNM" for sign in name)
        if not plain or name[0] in ".- " or name[-1] in ". ":
            raise Refusal(
                f"{argument} may hold letters, digits, spaces and . _ - @ + only, and no name in it may start "
                "with a dot, a dash or a space."
            )
    return parts
