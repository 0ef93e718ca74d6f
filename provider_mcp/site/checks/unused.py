"""Recorded media that nothing refers to. Whatever a script might use is left alone."""

from collections import defaultdict
from collections.abc import Iterator

from provider_mcp.site.findings import Problem
from provider_mcp.site.inventory import Media
from provider_mcp.site.reading.code import may_compose
from provider_mcp.site.survey import Survey
from provider_mcp.site.usage import uses_in
from provider_mcp.store.layout import Layout


def check(survey: Survey) -> Iterator[Problem]:
    media, layout = survey.inventory.media.values(), survey.project.layout
    groups: dict[tuple[str | None, str], list[Media]] = defaultdict(list)
    for each in media:
        if each.records:
            item = _item(survey, each)
            groups[item, "" if item else each.path].append(each)
    composers = [document for document in survey.documents.values() if document.words or document.beginnings]
    # A build serves copies, and may leave the file that it made them from beside them.
    copied = {record.origin_key for each in media if each.path in survey.used for record in each.resembles}

    def is_used(file: Media) -> bool:
        is_copied = any(record.origin_key in copied for record in file.records)
        return file.path in survey.used or is_copied or any(may_compose(each, file.path) for each in composers)

    unused = {key: files for key, files in groups.items() if not any(map(is_used, files))}
    wanted = [name for files in unused.values() for name in _names(files, layout)]
    # A component may use an item although this build does not, as in a draft.
    users, unread = uses_in(survey.project, wanted) if wanted and layout.build is not None else ({}, [])
    written = {each.url for document in survey.documents.values() for each in document.references} if unused else ()
    for (item, _), files in unused.items():
        if not (unread or f"media:{item}" in written or any(map(users.get, _names(files, layout)))):
            delete = "delete it if no update will be undone" if files[0].records[0].is_original else "delete it"
            remove = f'call site_remove_media with names ["{item}"]' if item else delete
            yield survey.problem("unused", (each.path for each in files), f"No page uses it. Use it, or {remove}.")


def _names(files: list[Media], layout: Layout) -> set[str]:
    records = [record for each in files for record in each.records]
    return {"/".join(each.place(layout)) for each in records} | {f"media:{each.item}" for each in records if each.item}


def _item(survey: Survey, media: Media) -> str | None:
    """The item whose removal would remove this file: the file is the item's own, or a build's copy of it."""
    place, layout = tuple(survey.site.in_project(media.path).split("/")), survey.project.layout
    is_build = survey.site.parts == layout.build or place[: len(layout.site)] != layout.site
    return next((each.item for each in media.records if each.item and (is_build or each.place(layout) == place)), None)
