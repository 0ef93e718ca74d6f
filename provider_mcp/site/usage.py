"""Which of a site's files refer to a path."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from provider_mcp.site.references import READERS
from provider_mcp.site.walk import check_limits, walk
from provider_mcp.store import content
from provider_mcp.store.folder import open_project
from provider_mcp.store.paths import SITE


def pages_using(root: Path, slug: str, paths: Sequence[str]) -> dict[str, list[str]]:
    """For each path from the project's folder, which need not exist, the files that name it, from `site/`."""
    users: dict[str, list[str]] = {path: [] for path in paths}
    with open_project(root, slug) as project:
        if not project.stat(*SITE):
            return users
        with project.descend(SITE) as site:
            check_limits(site)
            for entry in walk(site):
                if entry.is_file and (reader := READERS.get(content.extension(entry.path))):
                    with entry.folder.read(entry.found.name) as file:
                        document = reader(file.read())
                    page = entry.path.removeprefix("site/")
                    urls = (*document.loads, *document.links, *document.mentions)
                    named = {"site" + unquote(urlsplit(urljoin(f"/{quote(page)}", url)).path) for url in urls}
                    for path in named & users.keys():
                        users[path].append(page)
    return users
