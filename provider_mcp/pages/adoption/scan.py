"""Reads a site to find which of its pictures to adopt, and why the others are left. It writes nothing."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from provider_mcp.core.errors import Refusal
from provider_mcp.media import animation
from provider_mcp.media import plan as sizes
from provider_mcp.media.decode import Picture as Header
from provider_mcp.pages.adoption import constraints
from provider_mcp.pages.adoption.edits import walk
from provider_mcp.pages.adoption.inline_code import without_stale_code
from provider_mcp.pages.adoption.new_items import plan_items
from provider_mcp.pages.adoption.page_pictures import WIDEST, PagePictures
from provider_mcp.pages.adoption.plan import CUT, Constraints, Need, OldPicture, Plan, Reason, Scan
from provider_mcp.pages.catalog import Catalog
from provider_mcp.pages.files import page_paths, read_page
from provider_mcp.pages.page import Page
from provider_mcp.pages.reading.nodes import Tag
from provider_mcp.pages.urls import Urls
from provider_mcp.site import formats
from provider_mcp.site.walk import Published, open_published
from provider_mcp.store import content
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project, open_project

_PHOTOS = ".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".gif"
_FEWEST_BYTES = 6000  # Below this, the longer markup would take back much of the gain.
_KEPT_BYTES = 4 * 2**20  # Of pages that stay parsed between two readings. Parsed, one takes many times its size.
_HEADER_FILES = (
    *("_headers", "netlify.toml", "vercel.json", "firebase.json", "staticwebapp.config.json"),
    *(".htaccess", "web.config", "nginx.conf", "Caddyfile"),
)
_EXTENSION = re.compile("|".join(map(re.escape, _PHOTOS)), re.I)
_FILE_NAME = re.compile(rf"""(?<![^/\\"'`(=])[^/\\"'`(=\n]{{1,200}}?(?:{_EXTENSION.pattern})\b""", re.I)


def scan_site(path: Path, home: str | None) -> Scan:
    with open_project(path) as project:
        layout, catalog = project.layout, Catalog(project)
        with open_published(project, "/".join(layout.site) or ".", is_strict=False) as site:
            plan = Plan(layout, home or layout.url, Constraints(), dict(_pictures(site, catalog)))
            pages = _Pages(project, plan)
            named_by_scripts = _read_constraints(project, site, pages, plan)
        scan = Scan(plan)
        needs: dict[Parts, list[Need]] = {}
        named: set[Parts] = set()
        for page, urls in pages:
            if not _EXTENSION.search(page.text):
                continue
            pictures = PagePictures(plan, page, urls)
            list(walk(pictures))
            for parts, need in pictures.needs:
                needs.setdefault(parts, []).append(need)
                if page.syntax == "css":
                    plan.in_sheets.add(parts)
            if pictures.named:
                plan.pages.add(page.parts)
            named |= pictures.named
            scan.left |= pictures.left
        only_scripts = (parts for parts in plan.pictures if parts not in named and parts[-1] in named_by_scripts)
        scan.leave(only_scripts, Reason.ONLY_SCRIPTS)
        plan_items(project, catalog, scan, needs)
        plan.pictures = {parts: plan.pictures[parts] for parts in named}  # Each batch of pages gets a copy of the plan.
        return scan


class _Pages:
    """The pages and style sheets that are served as they are. A builder's sources have URLs of their own kind."""

    def __init__(self, project: Project, plan: Plan) -> None:
        self._project, self._plan = project, plan
        site = plan.layout.site
        served = (parts for parts in page_paths(project) if parts[: len(site)] == site)
        self._paths = sorted(served, key=lambda parts: content.extension(parts[-1]) != ".css")
        self._kept: dict[Parts, Page] = {}
        self._room = _KEPT_BYTES

    def __iter__(self) -> Iterator[tuple[Page, Urls]]:
        """Style sheets come first. The update itself names a page that cannot be read."""
        for parts in self._paths:
            try:
                page = self._kept.get(parts) or without_stale_code(read_page(self._project, parts))
            except OSError, Refusal:
                continue
            if parts not in self._kept and len(page.source) <= self._room:
                self._kept[parts] = page
                self._room -= len(page.source)
            if page.syntax in ("html", "css"):
                yield page, Urls(page, self._plan.layout, self._plan.home)


def _pictures(site: Published, catalog: Catalog) -> Iterator[tuple[Parts, OldPicture]]:
    for path, extension in site.extensions.items():
        parts = (*site.parts, *path.split("/")[1:])
        if extension in _PHOTOS and parts not in catalog.owners:
            yield parts, _picture(site, path)


def _picture(site: Published, path: str) -> OldPicture:
    byte_count = site.sizes[path]
    try:
        with site.open(path) as file:
            size, moves = Header(file).size, animation.moves(file)
    except OSError, Refusal:
        return OldPicture(byte_count, sizes.Size(1, 1), Reason.UNREADABLE)
    if moves:
        return OldPicture(byte_count, size, Reason.ANIMATED)
    if byte_count < _FEWEST_BYTES:
        return OldPicture(byte_count, size, Reason.NOT_LIGHTER)
    is_too_tall = sizes.crops(size, CUT)["main"].sizes[-1].width != min(size.width, WIDEST)
    return OldPicture(byte_count, size, Reason.FULL_SIZE if is_too_tall else None)


def _read_constraints(project: Project, site: Published, pages: _Pages, plan: Plan) -> set[str]:
    """Returns the file names of pictures that scripts and their data hold."""
    names: set[str] = set()
    linked: set[Parts | None] = set()
    for page, urls in pages:
        constraints.note_page(plan.constraints, page, urls)
        for tag in page.tags:
            if tag.name == "script" and "src" in tag.attributes:
                linked.add(urls.target(tag.get("src") or ""))
            for script in _scripts_of(page, tag):
                constraints.note_script(plan.constraints, script)
                names |= _names_in(script)
    for path, extension in site.extensions.items():
        if extension in (*formats.SCRIPTS, ".json"):
            names |= _names_in(script := site.source(path).decode(errors="replace"))
            if (*site.parts, *path.split("/")[1:]) in linked:
                constraints.note_script(plan.constraints, script)
    for folder in {(), plan.layout.site}:
        for name in _HEADER_FILES:
            with suppress(OSError, Refusal), project.read(*folder, name) as file:
                constraints.note_policy(plan.constraints, file.read(2**20).decode(errors="replace"))
    return names


def _scripts_of(page: Page, tag: Tag) -> Iterator[str]:
    yield from (each.value for name, each in tag.attributes.items() if name.startswith("on") and each.value)
    if tag.name == "script" and "src" in tag.attributes:
        yield tag.get("src") or ""  # A library on another host shows by its name.
    elif tag.name == "script" and tag.content and tag.get("type") != "application/ld+json":
        yield page.written(tag.content)


def _names_in(script: str) -> set[str]:
    return {unquote(name) for name in _FILE_NAME.findall(script)}
