"""Takes an item's files out of the site and, to forget it, deletes what the project keeps of it."""

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History, all_histories
from provider_mcp.items.originals import kept_at
from provider_mcp.items.version import Version
from provider_mcp.store.project import Project
from provider_mcp.store.records import Stored, all_records
from provider_mcp.store.staging import clear_leftovers
from provider_mcp.store.transaction import settle, transaction


def remove(project: Project, name: str, forget: bool) -> list[Version]:
    """Removes each item of this name, and gives their versions."""
    with transaction(project) as steps:
        clear_leftovers(project)
        history = History(project, name)
        if not history.present:
            raise Refusal(f"There is no item named {name}. site_list_media gives the names.")
        for version in history.present:
            history.refuse_changes_to(version)
        forgotten = _kept_of(history) if forget else []
        history.append(steps, history.present)
        steps.supersede({history.file(ending): (file.stat, None) for ending, file in history.ours.items()})
        if not history.ours:
            settle(project, history.file("")[:-1])
        if forget:  # The entries go last, so that a repeat after a crash still finds the rest.
            steps.delete([*forgotten, *map(history.entry_path, history.entries)])
        return history.present


def _kept_of(history: History) -> list[tuple[str, ...]]:
    """The paths of its originals and records. What other items need stays, and so do the records of plain stock."""
    histories, faults = all_histories(history.project)
    if faults:
        raise Refusal(f"It is not known which originals the other items need. {faults[0]}")
    needed = {version.original for other in histories if other.name != history.name for version in other.versions}
    originals = {version.original for version in history.versions} - needed
    kept = [path for original in originals if (path := kept_at(history.project, original))]
    for path, record in (entry for entry in all_records(history.project) if isinstance(entry, Stored)):
        is_its_own = record.item == history.name or (record.is_original and record.first_place[-1] in originals)
        if is_its_own and (not record.is_stock or record.basis):
            kept.append(path)
    return kept
