"""Paths inside a project, as tuples of single names."""

import re
import unicodedata
from pathlib import Path

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean

Parts = tuple[str, ...]

SITE: Parts = ("site",)
MAX_DEPTH = 10
MAX_NAME_BYTES = 200


def show(parts: Parts) -> str:
    return clean("/".join(parts), 300)


def split(path: str, below: Parts, argument: str) -> Parts:
    """The names in `path`, which is written from the project's folder and must lie in `below`."""
    parts = tuple(name for name in path.split("/") if name not in ("", "."))
    if path.startswith("/") or ".." in parts or parts[: len(below)] != below or len(parts) == len(below):
        raise Refusal(f'{argument} must hold no ".." and be a path such as {show((*below, "hero.jpg"))}.')
    if path.endswith(("/", "/.")):
        raise Refusal(f"{argument} must name a file, not a folder.")
    return in_project(path, None, argument)


def in_project(path: str, project: Path | None, argument: str) -> Parts:
    """The names in a path from the project's folder, or in an absolute one below `project`."""
    if project:
        path = f"{path}/".removeprefix(f"{project}/")
    parts = tuple(name for name in path.split("/") if name not in ("", "."))
    if path.startswith("/") or ".." in parts:
        raise Refusal(f'{argument} must lie inside the project, with no "..", as in inbox/a.jpg. Copy it there first.')
    if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", path):
        raise Refusal(f"{argument} holds a control character. Remove it.")
    if len(parts) > MAX_DEPTH or any(len(name.encode()) > MAX_NAME_BYTES for name in parts):
        raise Refusal(f"{argument} may be {MAX_DEPTH} levels deep, with names of {MAX_NAME_BYTES} bytes. Shorten it.")
    return parts


def new_asset(path: str, assets: Parts, argument: str) -> Parts:
    """As `split`, for a file that is yet to be made, whose names must be safe in a URL and a shell."""
    parts = split(unicodedata.normalize("NFC", path), assets, argument)
    for name in parts[len(assets) :]:
        plain = all(sign in "._-@+ " or unicodedata.category(sign)[0] in "LNM" for sign in name)
        if not plain or name[0] in ".- " or name[-1] in ". ":
            raise Refusal(
                f"{argument} may hold letters, digits, spaces and . _ - @ + only, and no name in it may start "
                "with a dot, a dash or a space."
            )
    return parts
