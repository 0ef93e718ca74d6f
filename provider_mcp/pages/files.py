"""The files of a project that an update works on."""

import errno
import os
from contextlib import suppress

from provider_mcp.core.errors import Refusal
from provider_mcp.pages.catalog import Catalog
from provider_mcp.pages.page import BUILT, SERVED, Page
from provider_mcp.site.walk import MAX_DOCUMENT_BYTES, open_published, open_sources
from provider_mcp.store import content
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project


def page_paths(project: Project) -> list[Parts]:
    """The HTML, PHP and CSS in the site. If the site is built, also its sources, wherever they are in the project."""
    layout = project.layout
    if layout.build is not None:
        listing, syntaxes = open_sources(project), SERVED | BUILT
    elif not layout.site or stat_of(project, layout.site):
        listing, syntaxes = open_published(project, exclude=(".*", *layout.exclude), is_strict=False), SERVED
    else:
        return []
    with listing as folder:
        listed = (*folder.sizes, *folder.unread)
        paths = [(*folder.parts, *path.split("/")[1:]) for path in listed if content.extension(path) in syntaxes]
    # No builder compiles a script in the site's folder, so it holds no JSX.
    return [parts for parts in paths if not (parts[-1].endswith(".js") and parts[: len(layout.site)] == layout.site)]


def read_page(project: Project, parts: Parts) -> Page:
    try:
        with project.read(*parts) as file:
            if os.fstat(file.fileno()).st_size > MAX_DOCUMENT_BYTES:
                raise Refusal(f"{show(parts)} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB. Split it.")
            return Page(parts, file.read())
    except PermissionError:
        raise Refusal(f"{show(parts)} cannot be read. Make it readable with chmod.") from None


def stat_of(project: Project, parts: Parts) -> os.stat_result | None:
    """None if nothing is there, or if the path leads through a symlink or is no path at all."""
    try:
        with project.descend(parts[:-1]) as folder:
            return folder.stat(parts[-1])
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG):
            raise
    except Refusal, ValueError:
        pass
    return None


def is_build_stale(project: Project, catalog: Catalog) -> bool:
    """Whether the build is missing, or holds an item's file that has since been replaced or removed."""
    try:
        with project.descend(project.layout.published) as folder:
            if not os.listdir(folder.fd):
                return True
    except FileNotFoundError:
        return True
    outdated = ((item.file(ending), digest) for item in catalog.items for ending, digest in item.outdated_files())
    return any(_digest_in_build(project, parts) == digest for parts, digest in outdated)


def _digest_in_build(project: Project, parts: Parts) -> str | None:
    """Of the build's copy of a file in the site's folder."""
    copy = (*project.layout.published, *parts[len(project.layout.site) :])
    with suppress(FileNotFoundError, PermissionError, Refusal), project.read(*copy) as file:
        return content.fast_digest(file)
    return None
