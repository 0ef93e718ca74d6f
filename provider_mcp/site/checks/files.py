"""What is wrong with a file by itself, whether or not a page loads it: it is private, or its bytes have changed."""

import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from provider_mcp.core.text import clean, listed
from provider_mcp.media.traits import has_location
from provider_mcp.site.findings import Problem
from provider_mcp.site.inventory import Media, owes_credit
from provider_mcp.site.leaks import OVERLAP, KeyFinder, holds_a_secret
from provider_mcp.site.reading.inline import inline_pictures
from provider_mcp.site.survey import Survey
from provider_mcp.site.walk import MAX_DOCUMENT_BYTES
from provider_mcp.store.paths import show

_INLINE_LOCATION = (
    "A photo that is embedded here as a data: URL says where it was taken. "
    "Save that photo outside the published folder, pass it to site_add_media as source, and use the new file."
)


def check(survey: Survey, keys: KeyFinder) -> Iterator[Problem]:
    site, inventory = survey.site, survey.inventory
    private = dict.fromkeys(site.private)
    for path in site.sizes:
        if media := inventory.media.get(path):
            yield from _modified(survey, media)
        for block in () if media and media.is_binary else _blocks(survey, path):
            if holds_a_secret(block):
                private[path] = None
            if keys.found_in(block):
                fix = "Remove the API key from this file, and tell the operator to replace the key."
                yield survey.problem("leaked_key", [path], fix)
            with inventory.examining(path):
                if any(map(has_location, inline_pictures(block))):
                    yield survey.problem("location_data", [path], _INLINE_LOCATION)
    if private:
        fix = "Never publish these. Move them out, or leave them out of the upload and set in neural-labs.toml:"
        records = [] if site.parts else ["/.neural-labs"]  # The first update will make it in the project's folder.
        exclude = list(dict.fromkeys((*survey.project.layout.exclude, *records, *list(private)[:20])))
        yield survey.problem("private_file", private, f"{fix} exclude = {json.dumps(exclude)}")
    yield from _located(survey)
    for path in sorted(inventory.unchecked):
        fix = "A picture or clip here could not be examined, so it may owe a credit or hold a location. Save it anew."
        yield survey.problem("unchecked", [path], fix)
    for parts, problem, fix in inventory.damaged:
        yield Problem("bad_record", ["/".join(parts)], f"The record is unusable: {problem}. {fix}")
    for path in sorted(site.symlinks):
        yield survey.problem("untracked", [path], "A symlink is not followed or checked. Put the real file there.")


def _blocks(survey: Survey, path: str) -> Iterator[bytes]:
    """Without null bytes, which makes ASCII of a key in UTF-16."""
    size = survey.site.sizes[path]
    with suppress(FileNotFoundError), survey.site.open(path) as file:
        for start in range(0, size, MAX_DOCUMENT_BYTES):
            yield os.pread(file.fileno(), min(size, MAX_DOCUMENT_BYTES + OVERLAP), start).replace(b"\0", b"")


def _located(survey: Survey) -> Iterator[Problem]:
    folders: dict[str, list[str]] = defaultdict(list)
    for path, media in survey.inventory.media.items():
        is_stock = any(record.is_stock for record in media.records)  # Its provider has published its place.
        if media.is_binary and not is_stock and survey.traits(media).has_location:
            folders[posixpath.dirname(path)].append(path)
    for paths in folders.values():
        fix = (
            "Each of these says where it was taken. Move it, and any file that a build copies it from, to a folder "
            'that is not published; with site = ".", to one that exclude lists in neural-labs.toml. '
            "If a page still uses it, pass it from there to site_add_media as source, and use that html: "
        )
        yield survey.problem("location_data", paths, fix + listed([posixpath.basename(path) for path in paths], 40))


def _modified(survey: Survey, media: Media) -> Iterator[Problem]:
    if media.replaced and media.resembles:
        fix = "The file changed after it was recorded. Call site_record_edit with this path as both paths."
        yield survey.problem("modified", [media.path], fix, is_mild=True)
    elif media.replaced:
        owed = {record.origin_key: (parts, record) for parts, record in media.replaced if owes_credit(record)}
        fix = "The file changed, and looks like nothing recorded. If it is the owner's, rename it and its URLs."
        for parts, record in list(owed.values())[:2]:
            words = clean(record.attribution_text, 60)
            fix += f' If it was made from "{words}", call site_record_edit with source_path {show(parts)}.'
        yield survey.problem("modified", [media.path], fix, is_mild=not owed)
