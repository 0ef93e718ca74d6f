"""What is wrong with a file by itself: a key in it, changed bytes, its type, size or location data."""

from collections.abc import Iterator
from contextlib import suppress

from provider_mcp.core.text import clean, megabytes
from provider_mcp.media.plan import VIDEO_BYTES
from provider_mcp.site import formats
from provider_mcp.site.findings import Problem, by_folder
from provider_mcp.site.inventory import Media, owes_credit
from provider_mcp.site.leaks import OVERLAP, KeyFinder
from provider_mcp.site.survey import Survey
from provider_mcp.site.walk import MAX_DOCUMENT_BYTES
from provider_mcp.store import content
from provider_mcp.store.paths import show

IMAGE_BYTES = 1024 * 1024


def check(survey: Survey, keys: KeyFinder) -> Iterator[Problem]:
    site, inventory = survey.site, survey.inventory
    for path in site.sizes:
        media = inventory.media.get(path)
        if not (media and media.is_binary) and _has_key(survey, path, keys):
            fix = "Remove the API key from this file, and tell the operator to replace the key."
            yield survey.problem("leaked_key", [path], fix)
        if media:
            yield from _modified(survey, media)
            yield from _heavy_or_located(survey, media)
            expected = formats.MEDIA.get(site.extensions[path], media.holds)
            if media.holds != expected and (media.holds in formats.SHOWN.values() or path not in survey.used):
                fix = f"It holds {media.holds}, not {expected}. Convert it, or rename it and its URLs."
                yield survey.problem("wrong_type", [path], fix, is_mild=True)
    for path in sorted(inventory.unchecked):
        fix = "A picture or clip here could not be examined, so it may owe a credit or hold a location. Save it anew."
        yield survey.problem("unchecked", [path], fix)
    for parts, problem, fix in inventory.damaged:
        yield Problem("bad_record", ["/".join(parts)], f"The record is unusable: {problem}. {fix}")
    for path in sorted(site.symlinks):
        yield survey.problem("untracked", [path], "A symlink is not followed or checked. Put the real file there.")
    unknown = (each.path for each in inventory.media.values() if not (each.records or each.resembles or each.replaced))
    for folder, count in by_folder(map(site.in_project, unknown)).items():
        yield Problem(
            "untracked", [folder or "."] * count, "Fine if the owner's. If made from stock: site_record_edit."
        )


def _has_key(survey: Survey, path: str, keys: KeyFinder) -> bool:
    if survey.site.sizes[path] <= MAX_DOCUMENT_BYTES:
        return keys.found_in(survey.site.source(path))
    tail = b""
    with suppress(FileNotFoundError), survey.site.open(path) as file:
        for block in content.blocks(file):
            if keys.found_in(tail + block):
                return True
            tail = block[-OVERLAP:]
    return False


def _modified(survey: Survey, media: Media) -> Iterator[Problem]:
    if media.replaced and media.resembles:
        fix = "The file changed after it was recorded. Call site_record_edit with this path as both paths."
        yield survey.problem("modified", [media.path], fix, is_mild=True)
    elif media.replaced:
        owed = {record.stock: (parts, record) for parts, record in media.replaced if owes_credit(record)}
        fix = "The file changed, and looks like nothing recorded. If it is the owner's, rename it and its URLs."
        for parts, record in list(owed.values())[:2]:
            words = clean(record.attribution_text, 60)
            fix += f' If it was made from "{words}", call site_record_edit with source_path {show(parts)}.'
        yield survey.problem("modified", [media.path], fix, is_mild=not owed)


def _heavy_or_located(survey: Survey, media: Media) -> Iterator[Problem]:
    if media.is_rendition or not media.is_binary:
        return
    is_clip = media.holds.startswith("video/")
    remedy = "Pass it to site_add_media as source, use that html, and move this file out of the published folder."
    limit = VIDEO_BYTES if is_clip else IMAGE_BYTES
    if survey.site.sizes[media.path] > limit:
        yield survey.problem("oversized", [media.path], f"It is over {megabytes(limit)}. {remedy}")
    if survey.traits(media).has_location:
        yield survey.problem("location_data", [media.path], f"It says where it was taken. {remedy}")
