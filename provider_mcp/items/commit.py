"""The last step: writes the records, the original and the entry, and only then changes the site."""

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History
from provider_mcp.items.originals import IGNORE_FILE, PRIVATE, damaged, kept_at
from provider_mcp.items.render import Draft
from provider_mcp.items.version import Version
from provider_mcp.store import content
from provider_mcp.store.paths import show
from provider_mcp.store.project import Project
from provider_mcp.store.records import ORIGINALS
from provider_mcp.store.transaction import Transaction, sync_folder, transaction


class ChangedMeanwhile(Refusal):
    """The item is no longer as it was when the new version was decided."""


def commit(seen: History, version: Version, draft: Draft | None, *, old: Version | None, may_take_away: bool) -> None:
    """Puts `version` in the place of `old`, if all is still as it was `seen`. Without `draft` no file is new."""
    project, files = seen.project, draft.files if draft else {}
    for staged in filter(None, (*files.values(), draft and draft.original.staged)):
        staged.sync()
    with transaction(project) as steps:
        history = History(project, seen.name)
        if history.present != seen.present or history.missing(version) != seen.missing(version):
            raise ChangedMeanwhile("Another call changed this item meanwhile. Repeat this one.")
        if old and (may_take_away or history.is_live(old)):
            history.refuse_changes_to(old)
        # A replacement that was cut short has its entry already, and that says which of the other items stay.
        is_entered = may_take_away and version in history.last_entered
        kinds = {each.kind for each in (history.last_entered if is_entered else history.present) if each != old}
        others = [each for each in history.present if each.kind in kinds - {version.kind}]
        versions = sorted([*others, version], key=lambda each: each.kind)
        missing, ours = history.missing(version), history.ours if may_take_away else {}
        wanted = {ending for each in versions for ending in each.digests}
        superseded = [ending for ending in ours if ending in missing or ending not in wanted]
        new = {history.file(ending): files[ending] for ending in missing if ending not in ours}
        if not may_take_away and (mixed := history.ours.keys() & set(missing)):
            path = show(history.file(min(mixed)))
            raise Refusal(f"{path} is of another version of this item. Add replace: true to overwrite it.")
        steps.refuse_taken(new)
        if draft:
            _keep(project, steps, draft)
        history.sync()
        if missing or superseded or versions != history.present:
            history.append(steps, versions)
        steps.link(new)
        steps.supersede({history.file(ending): (ours[ending].stat, files.get(ending)) for ending in superseded})


def _keep(project: Project, steps: Transaction, draft: Draft) -> None:
    """Writes the records, and then the original unless it is kept already."""
    path, staged = draft.original_path, draft.original.staged
    is_kept = kept_at(project, path[-1]) == path
    if is_kept:
        with project.read(*path) as kept:
            if staged and content.fast_digest(kept) != draft.original.digests.blake3:
                raise damaged(path)
        sync_folder(project, path[:-1])
    elif not staged:
        raise ChangedMeanwhile("Another call forgot this original meanwhile. Repeat this one.")
    for record in draft.records:
        steps.record(record)
    steps.write_once(IGNORE_FILE, "\n".join(f"/{name}" for name in (f"{PRIVATE[-1]}/", *draft.located_before)))
    if path[-1].endswith(".svg"):  # Or git might change its line ends, and so its digest.
        steps.write_once((*ORIGINALS, ".gitattributes"), "*.svg -text")
    if staged and not is_kept:
        steps.link({path: staged})
