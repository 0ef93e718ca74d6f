"""Lets a new OpenClaw release migrate the config and data of the one before.

OpenClaw's own image does this in its entrypoint, which ours replaces. Its doctor is slow and also tidies the
config, so it runs only when the release has changed.
"""

import logging

from entrypoint.openclaw import OpenClaw
from entrypoint.process import describe_exit

log = logging.getLogger(__name__)

# Neural Labs Tools 0.1.0 shipped this release, and left no note of it.
UNNOTED = "2026.9.6"


async def migrate(openclaw: OpenClaw) -> None:
    note = openclaw.folder / "release"
    before, now = note.read_text().strip() if note.exists() else UNNOTED, await openclaw.release()
    if before != now and (await openclaw.config_file()).exists():
        log.info("OpenClaw was %s and is %s: running openclaw doctor --fix", before, now)
        if code := await openclaw.repair():
            # Not every finding stops the gateway, so it gets its try. The doctor gets another at the next start.
            log.warning("openclaw doctor --fix %s; its reason is logged above", describe_exit(code))
            return
    note.write_text(f"{now}\n")
