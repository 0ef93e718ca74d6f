"""Recorded media that nothing refers to. Whatever a script might use is left alone."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from provider_mcp.site.findings import Problem
from provider_mcp.site.inventory import Media
from provider_mcp.site.survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    media = survey.inventory.media.values()
    groups: dict[tuple[str | None, str], list[Media]] = defaultdict(list)
    for each in media:
        if each.records:
            item = _item(survey, each)
            groups[item, "" if item else each.path].append(each)
    if not groups:
        return
    words = {word for document in survey.documents.values() for word in document.words}
    beginnings = {each for document in survey.documents.values() for each in document.beginnings}
    # A build serves copies, and may leave the file that it made them from beside them.
    copied = {record.stock for each in media if each.path in survey.used for record in each.resembles}
    for (item, _), files in groups.items():
        if not any(
            each.path in survey.used
            or words & _stems(each.path)
            or not beginnings.isdisjoint(_beginnings(each.path))
            or copied & {record.stock for record in each.records}
            for each in files
        ):
            remove = f'call site_remove_media with names ["{item}"]' if item else "delete it"
            yield survey.problem("unused", (each.path for each in files), f"No page uses it. Use it, or {remove}.")


def _item(survey: Survey, media: Media) -> str | None:
    """Only where the file is the item's own, or a build's copy of it, and so goes when the item does."""
    path = survey.site.in_project(media.path)
    is_build = not path.startswith("site/")
    return next((each.item for each in media.records if each.item and (is_build or each.relative_path == path)), None)


def _beginnings(path: str) -> Iterator[str]:
    """Each folder on the way, with each start of the name that follows it."""
    for folder, name in pairwise(path.split("/")[1:]):
        yield from (f"/{folder}/{name[:end]}" for end in range(len(name) + 1))


def _stems(path: str) -> set[str]:
    """What a script that puts this name together would hold: "hero-828.avif" from "hero", "f/007.webp" from "f"."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    stem = re.sub(r"(-phone-)?\d+$", "", name)
    return {name, stem, stem.rstrip("-_"), posixpath.basename(folder) if stem != name else name}
