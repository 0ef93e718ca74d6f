"""An open project: its folder and its layout."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from provider_mcp.core.errors import Refusal
from provider_mcp.store.folder import Folder, open_root
from provider_mcp.store.layout import read_layout, refuse_unknown_layout


class Project(Folder):
    def __init__(self, fd: int, path: Path) -> None:
        super().__init__(fd)
        self.path = path
        self.layout = read_layout(self)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A descriptor follows its folder if that is moved, so each lock checks that the project is still in place."""
        with super().locked():
            with open_root(self.path.parent) as parent:
                entry = parent.stat(self.path.name)
            if not (entry and os.path.samestat(entry, os.fstat(self.fd))):
                raise Refusal("The project was moved or removed during this call. Check project_slug and repeat it.")
            yield


def open_project(path: Path, needs_site: bool = True) -> Project:
    """`path` is from `Settings.project_path`. A call that is told which folder to read does not need the site."""
    with open_root(path.parent) as parent, ExitStack() as on_failure:
        try:
            folder = on_failure.enter_context(parent.child(path.name))
        except FileNotFoundError:
            raise Refusal(
                f"The project {path.name} does not exist. Check project_slug, or first create the folder {path}."
            ) from None
        project = Project(folder.fd, path)
        if needs_site:
            refuse_unknown_layout(project)
        on_failure.pop_all()
        return project
