"""Cuts an original into an item's files. Runs in a worker."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from provider_mcp.media import photo, traits
from provider_mcp.media.cut import Cut, Cuttings
from provider_mcp.media.look import look_of
from provider_mcp.store import content
lazy from provider_mcp.media import graphics, video
lazy from provider_mcp.store.project import open_project
lazy from provider_mcp.store.records import ORIGINALS


def files(
    original: BinaryIO, outputs: Sequence[BinaryIO], is_video: bool, cut: Cut, credit: str, xmp: bytes, needs_look: bool
) -> Cuttings:
    media_type = content.sniff(original)
    if is_video:
        rendered = video.cut(original, outputs, cut, credit, xmp)
    elif media_type == content.SVG or cut.role in ("logo", "icon"):
        rendered = graphics.cut(original, outputs, cut, xmp, media_type == content.SVG)
    else:
        rendered = photo.cut(original, outputs, cut, xmp)
    looks = {}
    for narrowest, *_ in filter(None, (rendered.of("main"), rendered.of("phone"), rendered.of("poster"))):
        output = outputs[rendered.files.index(narrowest)]
        output.flush()
        looks[narrowest.ending] = look_of(output)
    return Cuttings(rendered, looks, look_of(original) if needs_look else None, _has_location(original))


def located_originals(project_path: Path) -> list[str]:
    located = []
    with open_project(project_path) as project, project.descend(ORIGINALS) as folder:
        for name in (each.name for each in folder.entries() if each.is_file(follow_symlinks=False)):
            with folder.read(name) as file:
                located += [name] if _has_location(file) else []
    return located


def _has_location(file: BinaryIO) -> bool:
    return (traits.of_clip if content.sniff(file).startswith("video/") else traits.of_picture)(file).has_location
