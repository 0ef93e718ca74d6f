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
from provider_mcp.pages.adoption import habits
from provider_mcp.pages.adoption.backgrounds import is_scaled_tag
from provider_mcp.pages.adoption.edits import walk
from provider_mcp.pages.adoption.finding import WIDEST, Finder
from provider_mcp.pages.adoption.orders import place_orders
from provider_mcp.pages.adoption.plan import CUT, Habits, Picture, Plan, Reason, Survey, Wanted
from provider_mcp.pages.catalog import Catalog
from provider_mcp.pages.files import page_paths, read_page
from provider_mcp.pages.page import Page
from provider_mcp.pages.urls import Urls
from provider_mcp.site import formats
from provider_mcp.site.walk import Published, open_published
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project, open_project

_PHOTOS = ".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".gif"
_FEWEST_BYTES = 6000  # Below this, the longer markup would take back much of the gain.
_HEADER_FILES = "_headers", ".htaccess", "netlify.toml", "vercel.json", "firebase.json", "staticwebapp.config.json"
_FILE_NAME = re.compile(rf"""(?<![^/\\"'`(=])[^/\\"'`(=\n]{{1,200}}?(?:{"|".join(map(re.escape, _PHOTOS))})\b""", re.I)


def survey(path: Path, home: str | None) -> Survey:
    with open_project(path) as project:
        layout, catalog = project.layout, Catalog(project)
        with open_published(project, "/".join(layout.site) or ".", is_strict=False) as site:
            plan = Plan(layout, home or layout.url, Habits(), dict(_pictures(site, catalog)))
            named_by_scripts = _read_habits(project, site, plan)
        found = Survey(plan)
        wanted: dict[Parts, list[Wanted]] = {}
        named: set[Parts] = set()
        for page, urls in _pages(project, plan):
            finder = Finder(plan, page, urls)
            list(walk(finder))
            for parts, use in finder.wanted:
                wanted.setdefault(parts, []).append(use)
                if page.syntax == "css":
                    plan.in_sheets.add(parts)
            if finder.named:
                plan.pages.add(page.parts)
            named |= finder.named
            found.left |= finder.left
        only_scripts = (parts for parts in plan.pictures if parts not in named and parts[-1] in named_by_scripts)
        found.left |= dict.fromkeys(only_scripts, Reason.ONLY_SCRIPTS)
        place_orders(project, catalog, found, wanted)
        plan.pictures = {parts: plan.pictures[parts] for parts in named}  # Each batch of pages gets a copy of the plan.
        return found


def _pages(project: Project, plan: Plan) -> Iterator[tuple[Page, Urls]]:
    """One at a time, since a parsed page takes many times its size. The update itself names a page it cannot read."""
    for parts in page_paths(project):
        try:
            page = read_page(project, parts)
        except (OSError, Refusal):
            continue
        # Only what is served as it is: a builder's sources have URLs of their own kind.
        if page.syntax in ("html", "css") and parts[: len(plan.layout.site)] == plan.layout.site:
            yield page, Urls(page, plan.layout, plan.home)


def _pictures(site: Published, catalog: Catalog) -> Iterator[tuple[Parts, Picture]]:
    for path, extension in site.extensions.items():
        parts = (*site.parts, *path.split("/")[1:])
        if extension in _PHOTOS and parts not in catalog.owners:
            yield parts, _picture(site, path)


def _picture(site: Published, path: str) -> Picture:
    byte_count = site.sizes[path]
    try:
        with site.open(path) as file:
            size, moves = Header(file).size, animation.moves(file)
    except (OSError, Refusal):
        return Picture(byte_count, sizes.Size(1, 1), Reason.UNREADABLE)
    if moves:
        return Picture(byte_count, size, Reason.ANIMATED)
    if byte_count < _FEWEST_BYTES:
        return Picture(byte_count, size, Reason.NOT_LIGHTER)
    is_too_tall = sizes.crops(size, CUT)["main"].sizes[-1].width != min(size.width, WIDEST)
    return Picture(byte_count, size, Reason.FULL_SIZE if is_too_tall else None)


def _read_habits(project: Project, site: Published, plan: Plan) -> set[str]:
    """Returns the file names of pictures that scripts and their data hold."""
    names: set[str] = set()
    linked: set[Parts | None] = set()
    for page, urls in _pages(project, plan):
        habits.note_page(plan.habits, page, urls)
        for tag in page.tags:
            if tag.name == "script" and "src" in tag.attributes:
                linked.add(urls.target(tag.get("src") or ""))
                habits.note_script(plan.habits, tag.get("src") or "")  # A library on another host shows by its name.
            elif tag.name == "script" and tag.content and tag.get("type") != "application/ld+json":
                habits.note_script(plan.habits, script := page.written(tag.content))
                names |= _names_in(script)
    for path, extension in site.extensions.items():
        if extension in (*formats.SCRIPTS, ".json"):
            names |= _names_in(script := site.source(path).decode(errors="replace"))
            if (*site.parts, *path.split("/")[1:]) in linked:
                habits.note_script(plan.habits, script)
    for folder in {(), plan.layout.site}:
        for name in _HEADER_FILES:
            with suppress(OSError, Refusal), project.read(*folder, name) as file:
                habits.note_policy(plan.habits, file.read(2**20).decode(errors="replace"))
    if any(picture.size.width > WIDEST for picture in plan.pictures.values()):
        _note_scaled_elements(project, plan)
    return names


def _note_scaled_elements(project: Project, plan: Plan) -> None:
    """One rule often gives a background, and another its size. Only the pages show that both style one element."""
    scaled = plan.habits.scaled_names
    scaled.update(name for selectors in plan.habits.scaling.values() for each in selectors for name in each.subject)
    for page, _ in _pages(project, plan):
        scaled.update(name for tag in page.tags if is_scaled_tag(plan.habits, tag) for name in habits.names_of(tag))


def _names_in(script: str) -> set[str]:
    return {unquote(name) for name in _FILE_NAME.findall(script)}
