"""The one pipeline that adds or replaces an item: resolve, decide, render, commit."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items.commit import ChangedMeanwhile, commit
from provider_mcp.items.decide import Decision, decide, has_clips, is_satisfied_by, may_start_moving
from provider_mcp.items.history import History
from provider_mcp.items.item import Item, name_in
from provider_mcp.items.originals import kept_at
from provider_mcp.items.remote import animation
from provider_mcp.items.render import Draft, render
from provider_mcp.items.request import Input, Request
from provider_mcp.items.resolve import find_source, resolve
from provider_mcp.items.runtime import ItemWork, Runtime
from provider_mcp.items.uses import Uses, find_uses
from provider_mcp.items.version import Version, same_shape
from provider_mcp.media import xmp
from provider_mcp.store.project import Project, open_project
from provider_mcp.store.records import Medium
from provider_mcp.store.staging import clear_leftovers

Check = Callable[[Version, Draft], None]  # It sees new files before they are committed, and may raise to drop them.


class Added(NamedTuple):
    version: Version  # With the words that were asked for, which only a replacement stores.
    credit_inside: str  # What the metadata of a file with no record gives as its credit.
    replaced: Version | None = None
    outdated: Uses | None = None  # The uses of old files that are gone, or have another shape now.
    undo: str | None = None  # The source that brings back the picture that was swapped out.


async def add(
    runtime: Runtime, path: Path, request: Request, claimed: dict[Item, Request], check: Check | None = None
) -> Added:
    """Waits for earlier work on the same names. `claimed` is shared by the requests of one call."""
    with open_project(path) as project:
        source_name = name_in(project.layout, (request.source or "").partition("#")[0])
        async with runtime.jobs.turn((path, request.name), reads=(path, source_name)):

            async def attempt() -> Added:
                with ExitStack() as held:
                    return await _add(ItemWork(runtime, project, held), request, claimed, check)

            try:
                return await attempt()
            except ChangedMeanwhile:  # Another process was quicker, so decide again.
                return await attempt()


async def _add(work: ItemWork, request: Request, claimed: dict[Item, Request], check: Check | None) -> Added:
    history = await in_thread(_settled_history, work.project, request.name)
    source = await in_thread(find_source, request, history, work.held)
    source = replace(source, medium=await _medium(work, request, source, history))
    item, current, source = resolve(request, source, history)
    if claimed.setdefault(item, request) != request:
        raise Refusal("An earlier item in this call has the same name. Choose another name.")
    decision = decide(request, source, current)
    credit_inside = xmp.credit_in(source.file) if source.file and not source.records else ""

    if current and history.is_live(current) and not request.replace:
        draft = await _lost_files(work, request, source, decision, history, current)
        if check and draft:
            check(current, draft)
        await in_thread(commit, history, current, draft, old=current, may_take_away=False)
        words = {name: value for name, value in request.arguments.items() if name in ("alt", "sizes")}
        return Added(current.model_copy(update=words), credit_inside)

    if current and is_satisfied_by(current, request, source, decision) and history.is_whole(current):
        version, draft = current, None
    else:
        version, draft = await render(work, request, source, decision, current)
        if check:
            check(version, draft)
    alt = version.alt if decision.alt is None else decision.alt
    version = version.model_copy(update={"alt": alt, "sizes": decision.sizes})
    # A repeated replacement tells of the one before it again, since the first answer may never have been seen.
    replaced = history.predecessor(version) if version == current and request.replace else current
    outdated = await _outdated_uses(work, item.name, replaced, version) if replaced else None
    await in_thread(commit, history, version, draft, old=current, may_take_away=request.replace)
    return Added(version, credit_inside, replaced, outdated, _undo(history, replaced, version))


async def _medium(work: ItemWork, request: Request, source: Input, history: History) -> Medium:
    """An animation is a clip in a role that has clips, and a photo in any other."""
    if not (source.original or "").endswith((".gif", ".webp", ".png", ".avif")):
        return source.medium
    if request.role and not has_clips(request.role):
        return "photo"
    own_kind = source.earlier.kind if source.earlier and source.earlier in history.versions else None
    if not may_start_moving(request, source, history.meant(own_kind)):
        return source.medium
    file = source.file
    if not file and (kept := kept_at(work.project, source.original)):
        file = work.held.enter_context(work.project.read(*kept))
    moves = await work.runtime.workers.quick.run(animation.moves, file) if file else False
    return "video" if moves else source.medium


async def _lost_files(
    work: ItemWork, request: Request, source: Input, decision: Decision, history: History, current: Version
) -> Draft | None:
    """Without `replace`, an item that exists only gets back the files that it has lost."""
    if not is_satisfied_by(current, request, source, decision):
        raise Refusal(
            f"An item named {request.name} already exists and differs from this one. Add replace: true to "
            "change it, or choose another name."
        )
    if not (lost := history.missing(current)):
        return None
    made, draft = await render(work, request, source, decision, current)
    if any(made.digests.get(ending) != current.digests[ending] for ending in lost):
        raise Refusal(f"{request.name} has lost files that this release would cut differently. Add replace: true.")
    return draft


def _settled_history(project: Project, name: str) -> History:
    """Reads it under the lock, so that no change is half done."""
    with project.locked():
        clear_leftovers(project)
        return History(project, name)


async def _outdated_uses(work: ItemWork, name: str, old: Version, new: Version) -> Uses:
    now = {file.ending: file for file in new.files}
    unfit = [file.ending for file in old.files if file.ending not in now or not same_shape(file, now[file.ending])]
    return await find_uses(work.runtime, work.project, [(name, ending) for ending in unfit])


def _undo(history: History, old: Version | None, new: Version) -> str | None:
    if not old or old.original == new.original:
        return None
    pictures = history.pictures().items()
    return next((name for name, each in pictures if (each.kind, each.original) == (old.kind, old.original)), None)
