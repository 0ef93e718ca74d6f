"""Which of a site's files refer to a path."""

from collections.abc import Sequence
from pathlib import Path

from provider_mcp.site.documents import read_documents
from provider_mcp.site.links import Links
from provider_mcp.site.walk import open_published
from provider_mcp.store.paths import SITE
from provider_mcp.store.project import open_project

(_SITE,) = SITE


def pages_using(project_path: Path, paths: Sequence[str]) -> dict[str, list[str]]:
    """For each path from the project's folder, which need not exist, the files that name it, from `site/`."""
    with open_project(project_path) as project:
        if not project.stat(_SITE):
            return {path: [] for path in paths}
        with open_published(project, _SITE) as site:
            files = {*site.sizes, *(path.removeprefix(_SITE) for path in paths)}
            users = Links(read_documents(site), files).users()
    return {path: [user[1:] for user in users.get(path.removeprefix(_SITE), ())] for path in paths}
