"""Has the owner's files examined, and says which of them repeat others."""

import asyncio
import math
import os
import time
from collections.abc import Mapping, Sequence

from provider_mcp.core.errors import Refusal, describe
from provider_mcp.items.facts import Facts, Unusable
from provider_mcp.items.remote import stills
from provider_mcp.items.runtime import Runtime
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts
from provider_mcp.workers.pool import OverTime

COMPARED_AT_ONCE = 500
_REMEMBERED = 2 * COMPARED_AT_ONCE
# By a file's identity and times, so that the next page, or a repeated call, decodes nothing again.
_known: dict[tuple[int, ...], Facts | Unusable] = {}


async def examined(
    runtime: Runtime, project: Folder, paths: Sequence[Parts], seconds: float = math.inf
) -> dict[Parts, Facts | Unusable]:
    """Each file is a job, since one from a phone can take seconds. Those not begun in `seconds` are left out."""
    found: dict[Parts, Facts | Unusable] = {}
    remaining, stop = iter(paths), time.monotonic() + seconds

    async def work() -> None:
        for parts in remaining:
            found[parts], was_known = await _examine(runtime, project, parts)
            if not was_known and time.monotonic() > stop:
                return

    # No more than the lane runs at once, or another call's short job would queue behind them all.
    async with asyncio.TaskGroup() as group:
        for _ in range(runtime.workers.quick.width):
            group.create_task(work())
    return found


async def _examine(runtime: Runtime, project: Folder, parts: Parts) -> tuple[Facts | Unusable, bool]:
    """A file that fails costs its own entry alone."""
    try:
        with project.read(*parts) as file:
            status = os.fstat(file.fileno())
            key = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            known = _known.pop(key, None)
            try:
                _known[key] = known or await runtime.workers.quick.run(stills.examine, file)
            except OverTime as refusal:
                _known[key] = Unusable(str(refusal))
    except (Refusal, RuntimeError) as failure:  # The second is a fault in the worker.
        return Unusable(describe(failure)), False
    except OSError as error:
        return Unusable(f"It cannot be read: {error.strerror}."), False
    if len(_known) > _REMEMBERED:
        del _known[next(iter(_known))]
    return _known[key], bool(known)


async def duplicates(
    runtime: Runtime, files: Mapping[Parts, Facts], lengths: Mapping[Parts, int]
) -> dict[Parts, Parts]:
    """Maps each duplicate to its best copy: a vector, else the largest, else the one with the shortest path."""

    def rank(parts: Parts) -> tuple[object, ...]:
        facts = files[parts]
        return not facts.is_vector, -math.prod(facts.size), facts.is_blurry, -lengths[parts], len("/".join(parts))

    first_with: dict[str, Parts] = {}
    for parts in sorted(files, key=rank):
        first_with.setdefault(files[parts].digest, parts)
    pictures = {
        parts: (files[parts].size, miniature) for parts in first_with.values() if (miniature := files[parts].miniature)
    }
    paths = list(pictures)
    copies = await runtime.workers.quick.run(stills.copies, list(pictures.values())) if len(paths) > 1 else {}
    better = {paths[later]: paths[earlier] for later, earlier in copies.items()}
    same_bytes = {parts: first_with[facts.digest] for parts, facts in files.items()}
    best = {parts: better.get(first, first) for parts, first in same_bytes.items()}
    return {parts: other for parts, other in best.items() if other != parts}
