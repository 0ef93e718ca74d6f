"""The items of a project. Reads, and never writes to the project."""

from typing import NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History, all_names
from provider_mcp.items.item import Item, file_of
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts


class Held(NamedTuple):
    history: History
    item: Item

    @property
    def smallest_picture(self) -> Parts | None:
        shown = (file for file in self.item.rendered.files if file.slot in ("main", "poster"))
        return next(
            (file_of(self.history.name, file.ending) for file in shown if file.ending in self.history.ours), None
        )


def histories(project: Folder) -> tuple[list[History], list[Refusal]]:
    """In the order of their names; and what kept others from being read."""
    names, faults = all_names(project)
    found = []
    for name in names:
        try:
            found.append(History(project, name))
        except Refusal as fault:
            faults.append(fault)
    return [history for history in found if history.items], faults
