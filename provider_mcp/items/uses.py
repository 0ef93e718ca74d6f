"""Which pages use an item's files."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from provider_mcp.core.text import listed
from provider_mcp.items.item import file_of
from provider_mcp.items.remote import usage
from provider_mcp.items.runtime import Runtime
from provider_mcp.store.project import Project

ADDRESS = ""  # In place of an ending, it stands for the item's `media:` address.


class Uses(NamedTuple):
    pages: dict[tuple[str, str], list[str]]  # By an item's name and an ending.
    unread: list[str]  # Files that could not be searched.

    def of(self, name: str, endings: Container[str] | None = None) -> list[str]:
        """The pages that use these of an item's files, or any that was asked about."""
        files = (file for file in self.pages if file[0] == name and (endings is None or file[1] in endings))
        return sorted({page for file in files for page in self.pages[file]})

    @property
    def note(self) -> str:
        return f"{listed(self.unread)} could not be read, so uses there are not known." if self.unread else ""


async def find_uses(runtime: Runtime, project: Project, files: Iterable[tuple[str, str]]) -> Uses:
    """`files` holds items' names with endings. The files need not exist."""
    wanted = {
        (name, ending): f"media:{name}" if ending == ADDRESS else "/".join(file_of(project.layout, name, ending))
        for name, ending in files
    }
    if not wanted:
        return Uses({}, [])
    users, unread = await runtime.workers.quick.run(usage.find_uses, project.path, list(wanted.values()))
    return Uses({file: users[path] for file, path in wanted.items()}, unread)
