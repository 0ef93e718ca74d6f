"""Replaces pages: each whole or not at all, and never one that was saved meanwhile."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project
from provider_mcp.store.staging import Staged
from provider_mcp.store.transaction import transaction

_SAVED_MEANWHILE = "It was saved during this call, so it was not replaced. Repeat the call."


class Change(NamedTuple):
    parts: Parts
    seen: os.stat_result
    before: bytes
    after: bytes


class Left(Model):
    """A page, or a part of one, that was not brought up to date."""

    path: str
    reason: str


def replace(project: Project, changes: Sequence[Change]) -> tuple[list[Parts], list[Left]]:
    """Returns the pages that were replaced, and those that were saved or removed meanwhile."""
    replaced, left = [], []
    for change in changes:
        with Staged(project, change.parts[:-1]) as staged:
            staged.file.write(change.after)
            with suppress(PermissionError):  # Only root can give a file away.
                os.fchown(staged.file.fileno(), change.seen.st_uid, change.seen.st_gid)
            staged.sync(stat.S_IMODE(change.seen.st_mode))
            # One transaction for each page, so that a large site never keeps other calls from the lock.
            with transaction(project) as steps:
                try:
                    steps.supersede({change.parts: (change.seen, staged)})
                except Refusal:
                    left.append(Left(path=show(change.parts), reason=_SAVED_MEANWHILE))
                else:
                    replaced.append(change.parts)
    return replaced, left
