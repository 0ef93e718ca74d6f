"""`provider-mcp call`: one tool call without a server."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pydantic_core
lazy from rich.console import Console
lazy from rich.progress import BarColumn, TaskProgressColumn, TextColumn
lazy from rich.progress import Progress as Bar

from provider_mcp.core.concurrency import Progress, no_progress
from provider_mcp.core.errors import Refusal
from provider_mcp.tools.toolbox import Reply, Toolbox


def parse_arguments(written: str | bytes) -> dict[str, Any]:
    example = """as in '{"query": "bakery"}'"""
    try:
        given = pydantic_core.from_json(os.fsencode(written).decode("utf-8-sig"))
    except ValueError as error:
        raise Refusal(f"The arguments are not JSON ({error}). Write one object, {example}.") from None
    if not isinstance(given, dict):
        raise Refusal(f"The arguments must be one JSON object, {example}.")
    return given


async def call_once(toolbox: Toolbox, name: str, arguments: dict[str, Any]) -> Reply:
    try:
        with _progress_bar() as progress:
            return await toolbox.call(name, arguments, progress)
    finally:
        await toolbox.services.close()


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Working", total=None)

        async def progress(done: float, total: float | None, message: str) -> None:
            bar.update(task, completed=done, total=total, description=message)

        yield progress
