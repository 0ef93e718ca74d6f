"""The first step: settles which picture a request names, and which item it means. It asks no provider."""

from contextlib import ExitStack
from dataclasses import replace
from typing import BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.items.history import History, version_named
from provider_mcp.items.inbox import open_typed
from provider_mcp.items.item import Item, Kind, kind_of
from provider_mcp.items.request import Input, Request
from provider_mcp.items.version import Version
from provider_mcp.store import content, paths
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project
from provider_mcp.store.records import Medium, usable_records


def find_source(request: Request, history: History, held: ExitStack) -> Input:
    """A file goes before an item of the same name. `held` keeps the file open."""
    project = history.project
    if selection := request.selection:
        return Input(selection.kind, stock_key=selection.stock_key)
    if not request.source:
        if named := _of_item(project, request.name, request):
            return named
        raise Refusal(
            f"There is no item named {request.name}. Give a source or download_token, or see site_list_media."
        )
    parts = paths.in_project(request.source, project.path, "source")
    try:
        file = held.enter_context(_read(project, parts))
    except Refusal:
        if named := _of_item(project, request.source, request):
            return named
        raise
    if request.replace and parts in map(history.file, history.ours):
        raise Refusal(
            f"{show(parts)} is one of this item's own files, which a replacement takes away. Leave source "
            "out to cut the item from its original, or give a copy of the file."
        )
    return _of_file(project, parts, file)


def resolve(request: Request, source: Input, history: History) -> tuple[Item, Version | None, Input]:
    """The item that is meant, its present version, and the source with what the item's history knows of it."""
    named = source.earlier if source.is_named else None
    # A replacement may change an item's kind, unless its call has other items of the same name.
    takes_any_kind = request.replace and not request.has_namesakes
    takes_named_role = named and (named in history.versions or not takes_any_kind)
    kind = kind_of(source.medium, request.role or (named.cut.role if named and takes_named_role else None))
    current = history.meant(kind) if takes_any_kind else history.of(kind)
    item = Item(request.name, current.kind if current else kind)
    if history.took_from_a_look(source.original):
        marked = [
            each.model_copy(update={"basis": "look"}) if each.is_original and each.is_stock else each
            for each in source.records
        ]
        source = replace(source, records=marked)
    return item, current, source if named else _recalled(source, item.kind, history)


def _recalled(source: Input, kind: Kind, history: History) -> Input:
    """Adds what the name's versions know of the source. One picture may have come both by a token and as a file."""
    if stock := next((each for each in history.versions if each.stock_key and source.is_shown_by(each)), None):
        source = replace(source, original=stock.original, stock_key=stock.stock_key)
    showing = [each for each in (*history.present, *history.versions) if each.original and source.is_shown_by(each)]
    return replace(source, earlier=max(showing, key=lambda each: each.kind == kind, default=None))


def _of_item(project: Project, written: str, request: Request) -> Input | None:
    if not (version := version_named(project, written, _kind_asked_for(request))):
        return None
    records = usable_records(project, version.original_digest) if version.original_digest else []
    return Input(version.medium, version.original, version.stock_key, records, is_named=True, earlier=version)


def _kind_asked_for(request: Request) -> Kind | None:
    """Which of several items of one name the arguments point to."""
    if request.role == "scrub" or request.arguments.keys() & {"start_seconds", "duration_seconds", "sound"}:
        return "video"
    return None if (kind := kind_of("photo", request.role)) == "photo" else kind


def _of_file(project: Project, parts: Parts, file: BinaryIO) -> Input:
    try:
        found = content.source_type(file)
    except Refusal as reason:
        raise Refusal(f"{show(parts)} cannot be a source. {reason}") from None
    medium: Medium = "video" if found.startswith("video") else "photo"
    digests = content.digests(file)
    original = digests.blake3 + content.SOURCE_ENDINGS[found]
    return Input(medium, original, records=usable_records(project, digests), file=file)


def _read(project: Project, parts: Parts) -> BinaryIO:
    if not parts:
        raise Refusal("source must name a file or an item, not the project's folder.")
    try:
        return open_typed(project, parts)
    except FileNotFoundError:
        raise Refusal(
            f"{show(parts)} does not exist, and no item has that name. source is a path from the project's folder, "
            "as site_list_media gives it with folder, or an item's name with no extension."
        ) from None
