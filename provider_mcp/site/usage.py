"""Which of a project's files use an item: the site's pages or, if it is built, its components and templates too."""

from collections.abc import Sequence
from pathlib import Path

from provider_mcp.core.errors import Refusal
from provider_mcp.site import documents
from provider_mcp.site.links import Links
from provider_mcp.site.reading.code import may_compose, read_text
from provider_mcp.site.walk import Published, open_published, open_sources
from provider_mcp.store.project import Project, open_project


def find_uses(project_path: Path, wanted: Sequence[str]) -> tuple[dict[str, list[str]], list[str]]:
    """A job. Gives the users of each of `wanted`, and the files or the folder that could not be read.

    `wanted` holds paths from the project's folder, which need not exist, and `media:NAME` addresses. The results
    start from `site`, or from the project's folder if it has a build.
    """
    with open_project(project_path) as project:
        return uses_in(project, wanted)


def uses_in(project: Project, wanted: Sequence[str]) -> tuple[dict[str, list[str]], list[str]]:
    layout = project.layout
    has_sources = layout.build is not None
    directory = "." if has_sources else "/".join(layout.site) or "."
    unused: dict[str, list[str]] = {each: [] for each in wanted}
    with project.nearest(layout.site) as nearest:
        if nearest.parts != layout.site and not has_sources:
            return unused, []
    try:
        with open_sources(project) if has_sources else open_published(project, directory, is_strict=False) as folder:
            return _users(folder, wanted, has_sources), [path[1:] for path in folder.unread]
    except Refusal:  # The folder as a whole is past a limit, or a part of it is unreadable.
        return unused, [f"{directory}/"]


def _users(folder: Published, wanted: Sequence[str], are_sources: bool) -> dict[str, list[str]]:
    addresses = {each for each in wanted if each.startswith("media:")}
    paths = {each: "/" + "/".join(each.split("/")[len(folder.parts) :]) for each in wanted if each not in addresses}
    if are_sources:  # Only the builder knows where their URLs lead, so they are searched as text.
        readable = (path for path, extension in folder.extensions.items() if extension in documents.READ)
        read = {path: read_text(documents.text(folder, path)) for path in readable}
    else:
        read = documents.read_documents(folder)
    users = Links(read, {*folder.sizes, *paths.values()}).users()
    for source, document in read.items():
        composed = [path for path in paths.values() if may_compose(document, path)] if are_sources else []
        for each in (*documents.items_in(folder, source, addresses), *composed):
            users[each][source] = None
    return {each: sorted(user[1:] for user in users[paths.get(each, each)]) for each in wanted}
