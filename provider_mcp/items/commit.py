"""The last step: writes the records, the original and the entry, and only then changes the site."""

from contextlib import suppress

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History
from provider_mcp.items.originals import PRIVATE, damaged
from provider_mcp.items.render import Staging
from provider_mcp.items.version import Version
from provider_mcp.store import content
from provider_mcp.store.paths import show
from provider_mcp.store.project import Project
from provider_mcp.store.transaction import Transaction, settle, transaction


class ChangedMeanwhile(Refusal):
    """The item is no longer as it was when the new version was decided."""


def commit(seen: History, current: Version | None, version: Version, staging: Staging | None, replaces: bool) -> None:
    """Puts `version` in the place of `current`, if all is still as it was `seen`.

    Unless it `replaces`, it only adds files. Without `staging`, its files are in the site already.
    """
    project, files = seen.project, staging.files if staging else {}
    for staged in filter(None, (*files.values(), staging and staging.original.staged)):
        staged.sync()
    with transaction(project) as steps:
        history = History(project, seen.name)
        if history.present != seen.present or history.missing(version) != seen.missing(version):
            raise ChangedMeanwhile("Another call changed this item meanwhile. Repeat this one.")
        if current and (replaces or history.is_live(current)):
            history.refuse_changes_to(current)
        others = [each for each in history.present if each != current and each.kind != version.kind]
        versions = sorted([*others, version], key=lambda each: each.kind)
        missing, ours = history.missing(version), history.ours if replaces else {}
        wanted = {ending for each in versions for ending in each.digests}
        superseded = [ending for ending in ours if ending in missing or ending not in wanted]
        new = {history.file(ending): files[ending] for ending in missing if ending not in ours}
        if not replaces and (mixed := history.ours.keys() & set(missing)):
            path = show(history.file(min(mixed)))
            raise Refusal(f"{path} is of another version of this item. Add replace: true to overwrite it.")
        steps.refuse_taken(new)
        if staging:
            _keep(project, steps, staging)
        history.append(steps, versions, unless_present=not missing and not superseded)
        steps.link(new)
        steps.supersede({history.file(ending): (ours[ending].stat, files.get(ending)) for ending in superseded})
        if not missing and not superseded:
            settle(project, history.file("")[:-1])


def _keep(project: Project, steps: Transaction, staging: Staging) -> None:
    """Writes the records, and then the original unless it is kept already."""
    path, staged = staging.original_path, staging.original.staged
    with suppress(FileNotFoundError), project.read(*path) as kept:
        if staged and content.fast_digest(kept) != staging.original.digests.blake3:
            raise damaged(path)
        staged = None
    for record in staging.records:
        steps.record(record)
    if path[:-1] == PRIVATE:
        steps.keep_out_of_git(PRIVATE)
    if staged:
        steps.link({path: staged})
    else:
        settle(project, path[:-1])
