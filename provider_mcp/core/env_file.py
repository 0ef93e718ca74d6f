"""Reads ./.env. A client starts the server in the user's project, so the file there may well be a site's own."""

import io
import logging
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from dotenv.parser import parse_stream

from provider_mcp.core.errors import Refusal

ENV_FILE = Path(".env")


def read_env_file(ours: Iterable[str]) -> dict[str, str]:
    """Its values, if it sets one of the variables `ours`. Any other file is neither used nor checked."""
    path = ENV_FILE.absolute()
    try:
        content = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        logging.getLogger("provider_mcp").warning("%s is not used: %s.", path, error.strerror)
        return {}
    if not _sets_any(content, ours):
        return {}
    if path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        raise Refusal(f"{path} can be read by other users. Run: chmod 600 {ENV_FILE}")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    values = {}
    for entry in parse_stream(io.StringIO(text)):
        if entry.error or (entry.key and not (entry.key.isidentifier() and entry.value is not None)):
            written = entry.original.string
            line = entry.original.line + written[: -len(written.lstrip())].count("\n")
            raise Refusal(f"{path}, line {line}, is not NAME=value in UTF-8. Correct or remove it.")
        if entry.key and entry.value is not None:
            values[entry.key] = entry.value
    return values


def _sets_any(content: bytes, names: Iterable[str]) -> bool:
    """Loosely, so that a file of ours in UTF-16 or a wrong syntax is refused, not passed over."""
    start = re.compile(rf"[^\w#]*(?:(?:export|set)\W+)?(?:{'|'.join(names)})\b".encode())
    return any(map(start.match, content.replace(b"\0", b"").splitlines()))
