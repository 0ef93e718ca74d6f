"""The third step: makes a version's files and their records. They are staged, and not yet in the project."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from provider_mcp.core.concurrency import in_thread
from provider_mcp.items import originals
from provider_mcp.items.decide import Decision, credited
from provider_mcp.items.item import file_of, words_of
from provider_mcp.items.originals import PRIVATE, Original
from provider_mcp.items.remote import cutting
from provider_mcp.items.request import Input, Request
from provider_mcp.items.runtime import ItemWork
from provider_mcp.items.uses import find_uses
from provider_mcp.items.version import Version, same_shape
from provider_mcp.media import plan
from provider_mcp.media.cut import Cut, Rendered, Rendition
from provider_mcp.site import attribution
from provider_mcp.store import content
from provider_mcp.store.installer import new_record
from provider_mcp.store.paths import Parts
from provider_mcp.store.records import ADD_TOOL, ORIGINALS, Record
from provider_mcp.store.staging import Staged

_CLIP_FILES = 3
_FORMATS = {"mp4": "h264", "jpg": "jpeg"}  # Where a recipe's word is not the extension.


class Draft(NamedTuple):
    """All that a commit needs to write for a new version."""

    files: Mapping[str, Staged]  # By ending.
    records: Sequence[Record]
    original: Original
    original_path: Parts
    located_before: Sequence[str]  # The originals from 0.2.0 that say where they were taken.


async def render(
    work: ItemWork, request: Request, source: Input, decision: Decision, current: Version | None
) -> tuple[Version, Draft]:
    """`current` is the version that the pages may still be written for."""
    name, layout, workers = request.name, work.project.layout, work.runtime.workers
    folder, is_video = file_of(layout, name, "")[:-1], source.medium == "video"
    workers.warm(cutting.files)
    original = await originals.obtain(work, request, source)
    origins = credited(original.origins, decision.credit)
    outputs = [work.stage(folder) for _ in range(_CLIP_FILES if is_video else plan.MOST_FILES)]
    rendered, looks, original_look, has_location = await (workers.videos if is_video else workers.photos).run(
        cutting.files,
        original.file,
        [each.file for each in outputs],
        is_video,
        decision.cut,
        credit="; ".join(origin.attribution_text for origin in origins),
        xmp=attribution.xmp(origins[0]),
        needs_look=origins[0].is_stock or request.own,
    )
    files = {file.ending: staged for file, staged in zip(rendered.files, outputs, strict=False)}
    aliases = await _aliases(work, name, current, decision.cut, rendered) if current else {}
    for alias, twin in aliases.items():
        files[alias.ending] = work.stage(folder)
        await in_thread(content.copy, files[twin].file, files[alias.ending].file)
    digests = await in_thread(lambda: {ending: content.digests(staged.file) for ending, staged in files.items()})
    version = Version(
        original=original.name,
        stock_key=source.stock_key,
        origins=origins,
        cut=decision.cut,
        alt=original.alt or words_of(name),
        rendered=rendered,
        aliases=tuple(aliases),
        digests={ending: each.blake3 for ending, each in digests.items()},
    )
    path = originals.kept_at(work.project, original.name) or (*(PRIVATE if has_location else ORIGINALS), original.name)
    records = [new_record(origin, path, original.digests, look=original_look) for origin in original.origins]
    for file in version.files:
        facts = dict(_facts_of(name, version, file), look=looks.get(file.ending))
        place = file_of(layout, name, file.ending)
        records += [new_record(origin, place, digests[file.ending], **facts) for origin in origins]
    is_old = originals.predates_ignore_file(work.project)
    located_before = await workers.photos.run(cutting.located_originals, work.project.path) if is_old else []
    return version, Draft(files, records, original, path, located_before)


def _facts_of(name: str, version: Version, file: Rendition) -> dict[str, object]:
    """What a file's record says of how it was made."""
    extension = file.ending.rpartition(".")[2]
    form = "av1" if file.slot == "av1" else _FORMATS.get(extension, extension)
    return {
        "width": file.width,
        "height": file.height,
        "derived_from": version.original_digest,
        "recipe": {"tool": ADD_TOOL, "item": name, "slot": file.slot, "format": form, "width": file.width},
        "trimmed_to_seconds": None if file.slot == "poster" else version.rendered.trimmed_to_seconds,
    }


async def _aliases(work: ItemWork, name: str, old: Version, cut: Cut, new: Rendered) -> dict[Rendition, str]:
    """The old files that pages use and that live on as copies, each with the ending of the new file to copy.

    A picture of the same shape but another size has other widths, and so other file names.
    """
    # 0.1.0 did not record whether a photo was a hero.
    if cut.format != old.cut.format or (old.original and cut.role != old.cut.role):
        return {}
    endings, copies = {file.ending for file in new.files}, {}
    for file in old.files:
        extension = file.ending.rpartition(".")[2]
        twins = [each for each in new.of(file.slot) if same_shape(each, file) and each.ending.endswith(extension)]
        if twins and file.ending not in endings:
            twin = next((each for each in twins if each.width >= file.width), twins[-1])
            copies[replace(twin, ending=file.ending)] = twin.ending
    uses = await find_uses(work.runtime, work.project, [(name, alias.ending) for alias in copies])
    return {alias: twin for alias, twin in copies.items() if uses.unread or uses.pages[name, alias.ending]}
