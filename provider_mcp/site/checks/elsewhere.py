"""Stock that another project publishes too.

Reading every other project's records would be most of an audit's work. So the state folder remembers the media ids
in them, for as long as their folders are unchanged. It only says where to look: what is reported is read afresh.
"""

import json
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from blake3 import blake3

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import is_slug
from provider_mcp.core.text import listed
from provider_mcp.site.findings import Problem
from provider_mcp.site.survey import Survey
from provider_mcp.store import content, paths
from provider_mcp.store.content import Digests
from provider_mcp.store.folder import Folder, open_root
from provider_mcp.store.records import MAX_RECORD_BYTES, RECORDS, Record, records_of

INDEX = "media-ids.json"
_MEDIA_ID = re.compile(rb'"mediaId"\s*:\s*"?([\w-]+)')
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_UNSURE = "?"

Index = dict[str, str]  # By a digest of the listing of a project's records: the id filed under each name in it.


def check(survey: Survey, root: Path, slug: str, state_dir: Path) -> Iterator[Problem]:
    ours = {key: held for key, held in survey.inventory.held.items() if held[0].is_stock}
    if not ours:
        return
    ids = {_UNSURE, *(str(record.media_id) for record, _ in ours.values())}
    earlier = _load(state_dir / INDEX)
    index: Index = {}
    sharing: dict[str, list[str]] = defaultdict(list)
    with open_root(root) as projects:
        for name in (entry.name for entry in projects.entries() if is_slug(entry.name)):
            # Another project's faults are not this one's.
            with suppress(OSError, Refusal), Folder(projects.child(name).fd) as other, other.descend(RECORDS) as media:
                names, listing = _listing(media)
                if name == slug:  # Kept for the other projects' audits.
                    index |= {listing: earlier[listing]} if listing in earlier else {}
                    continue
                index[listing] = earlier.get(listing) or " ".join(_id_under(media, each) for each in names)
                likely = (each for each, id_ in zip(names, index[listing].split(), strict=False) if id_ in ids)
                for stock in _published(other, likely, set(ours)):
                    sharing[stock].append(name)
    if index != earlier:
        _save(state_dir / INDEX, index)
    for stock, others in sharing.items():
        fix = f"The same stock is in {listed(others, 3)}. Pick another if the sites should differ."
        yield survey.problem("used_elsewhere", ours[stock][1], fix)


def _listing(media: Folder) -> tuple[list[str], str]:
    names = sorted(os.listdir(media.fd))
    changed = [os.stat(name, dir_fd=media.fd, follow_symlinks=False).st_ctime_ns for name in names]
    return names, blake3(os.fsencode(f"{'/'.join(names)}{changed}")).hexdigest(16)


def _id_under(media: Folder, name: str) -> str:
    """Of the one record there. With none or several, as during an install or for a collage, it is read each time."""
    with suppress(OSError, ValueError):
        is_file = name.endswith(".json")
        with Folder(os.dup(media.fd) if is_file else os.open(name, _READ | os.O_DIRECTORY, dir_fd=media.fd)) as folder:
            (record,) = [name] if is_file else os.listdir(folder.fd)
            fd = os.open(record, _READ, dir_fd=folder.fd)
            try:
                (found,) = _MEDIA_ID.findall(os.read(fd, MAX_RECORD_BYTES))
            finally:
                os.close(fd)
            return str(found.decode())
    return _UNSURE


def _published(other: Folder, names: Iterator[str], wanted: set[str]) -> set[str]:
    found = set()
    for name in names:
        digest = name.removesuffix(".json")
        # The name is a BLAKE3 or, in format 1, a SHA-256.
        for _, record in records_of(other, Digests(0, digest, digest))[0]:
            if record.stock in wanted and record.stock not in found and _is_in_site(other, record):
                found.add(record.stock)
    return found


def _is_in_site(project: Folder, record: Record) -> bool:
    """A record outlives its file, and an original's is not in the site."""
    with suppress(OSError, Refusal), project.read(*paths.split(record.relative_path, paths.SITE, "")) as file:
        return os.fstat(file.fileno()).st_size == record.bytes and content.digests(file).sha256 == record.sha256
    return False


def _load(path: Path) -> Index:
    with suppress(OSError, ValueError, AttributeError):
        return {listing: ids for listing, ids in json.loads(path.read_bytes()).items() if isinstance(ids, str)}
    return {}


def _save(path: Path, index: Index) -> None:
    with suppress(OSError):  # Then the next audit reads the records again.
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (fresh := Path(scratch, INDEX)).write_text(json.dumps(index))
            fresh.chmod(0o600)
            fresh.replace(path)
