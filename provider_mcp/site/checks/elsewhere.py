"""Stock that another project publishes too. It is sought by media id, since one photo comes in many sizes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import is_slug
from provider_mcp.core.text import listed
from provider_mcp.site.findings import Problem
from provider_mcp.site.survey import Survey
from provider_mcp.store.folder import Folder, open_root
from provider_mcp.store.project import Project, open_project
from provider_mcp.store.records import MAX_RECORD_BYTES, RECORDS, Record, Stored, is_at, read_record

_MEDIA_ID = re.compile(rb'"mediaId"\s*:\s*"?([\w-]+)')


def check(survey: Survey, projects_root: Path) -> Iterator[Problem]:
    ours = {key: held for key, held in survey.inventory.held.items() if held[0].is_stock}
    ids = {str(record.media_id).encode() for record, _ in ours.values()}
    sharing: dict[str, list[str]] = defaultdict(list)
    with open_root(projects_root) as projects:
        names = {each.name for each in projects.entries() if is_slug(each.name)} if ours else set()
        for name in sorted(names - {survey.project.path.name}):
            # Another project's faults are not this one's.
            with suppress(OSError, Refusal), open_project(projects_root / name) as other:
                for stock in _stock_in_site(other, ids) & ours.keys():
                    sharing[stock].append(name)
    for stock, others in sharing.items():
        fix = f"The same stock is in {listed(others, 3)}. Pick another if the sites should differ."
        yield survey.problem("used_elsewhere", ours[stock][1], fix)


def _stock_in_site(project: Project, ids: set[bytes]) -> set[str]:
    with project.descend(RECORDS) as folder:
        records = [each for each in _records_with(folder, ids) if not each.is_original]
    return {each.origin_key for each in records if is_at(project, each, each.place(project.layout))}


def _records_with(folder: Folder, ids: set[bytes]) -> Iterator[Record]:
    """Only a record with one of these media ids is parsed."""
    for name in os.listdir(folder.fd):
        with suppress(OSError, Refusal):
            if name.endswith(".json"):
                with folder.read(name) as file:
                    is_wanted = ids.intersection(_MEDIA_ID.findall(file.read(MAX_RECORD_BYTES)))
                if is_wanted and isinstance(stored := read_record(folder, name), Stored):
                    yield stored.record
            elif folder.parts == RECORDS:
                with folder.child(name) as child:
                    yield from _records_with(child, ids)
