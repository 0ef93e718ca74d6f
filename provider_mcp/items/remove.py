"""Takes an item's files out of the site and, to forget it, deletes what the project keeps of it."""

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History, all_histories
from provider_mcp.items.originals import kept_at
from provider_mcp.items.version import Version
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project
from provider_mcp.store.records import Stored, all_records, not_overruled
from provider_mcp.store.staging import clear_leftovers
from provider_mcp.store.transaction import transaction


def remove(project: Project, name: str, forget: bool) -> tuple[list[Version], list[str]]:
    """Removes each item of this name. Gives their versions, and the names for which an original had to stay."""
    with transaction(project) as steps:
        clear_leftovers(project)
        history = History(project, name)
        if not history.present:
            raise Refusal(f"There is no item named {name}. site_list_media gives the names.")
        for version in history.present:
            history.refuse_changes_to(version)
        forgotten, sharers = _kept_of(history) if forget else ([], [])
        history.sync()
        history.append(steps, history.present)
        steps.supersede({history.file(ending): (file.stat, None) for ending, file in history.ours.items()})
        if forget:  # The entries go last, so that a repeat after a crash still finds the rest.
            steps.delete([*forgotten, *map(history.entry_path, history.entries)])
        return history.present, sharers


def _kept_of(history: History) -> tuple[list[Parts], list[str]]:
    """The paths of its originals and records, and the other names that need one of its originals."""
    histories, faults = all_histories(history.project)
    if faults:
        raise Refusal(f"It is not known which originals the other items need. {faults[0]}")
    needs = {each.name: {version.original for version in each.versions} - {None} for each in histories}
    its_own = needs.pop(history.name)
    originals = its_own.difference(*needs.values())
    paths = [path for original in originals if (path := kept_at(history.project, original))]
    stored = [found for found in all_records(history.project) if isinstance(found, Stored)]
    # Stock stays known, so that a copy still owes its credit.
    staying = {id(record) for record in not_overruled([record for _, record in stored]) if record.is_stock}
    for path, record in stored:
        is_its_own = record.item == history.name or (record.is_original and record.first_place[-1] in originals)
        if is_its_own and id(record) not in staying:
            paths.append(path)
    return paths, [name for name in needs if needs[name] & its_own]
