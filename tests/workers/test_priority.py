import asyncio
import os
from contextlib import suppress

import psutil
import pytest
from PIL import Image

from tests.support.clients import SLUG


@pytest.mark.slow
async def test_encoders_never_run_ahead_of_the_server(live, server):
    """It can only fail as root, as in CI."""
    Image.effect_noise((1300, 900), 40).convert("RGB").save(live.project / "a.jpg")
    call = asyncio.create_task(live.ok("site_add_media", project_slug=SLUG, items=[{"name": "a", "source": "a.jpg"}]))
    policies = set()
    while not call.done():
        for worker in psutil.Process(server.process.pid).children():
            with suppress(ProcessLookupError, psutil.Error):
                policies |= {os.sched_getscheduler(thread.id) for thread in worker.threads()}
        await asyncio.sleep(0.02)
    assert ((await call)["items"][0]["status"], policies) == ("added", {os.SCHED_OTHER})
