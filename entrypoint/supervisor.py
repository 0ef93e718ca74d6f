"""The order in which the workspace starts and stops.

Nothing is restarted here but a gateway that asks for it. Any other failure ends the container,
and its restart policy brings both children back from a known state.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from entrypoint.openclaw import OpenClaw
from entrypoint.process import describe_exit
from entrypoint.service import Service
from provider_mcp.core.errors import Refusal

log = logging.getLogger(__name__)

EX_CONFIG = 78


async def supervise(
    mcp: Service, mcp_health_url: str, run_gateway: Callable[[], Awaitable[None]], stop: asyncio.Event
) -> None:
    """Return once `stop` is set, or raise what failed. Either way the gateway is stopped first."""

    async def keep_mcp() -> None:
        raise Refusal(f"The MCP server {describe_exit(await mcp.run(mcp_health_url))}.")

    async def keep_gateway() -> None:
        # An agent session that opens while the MCP server is down goes without the tools.
        await mcp.until_ready()
        await run_gateway()

    tasks: list[asyncio.Task[Any]] = [asyncio.create_task(job()) for job in (keep_gateway, keep_mcp, stop.wait)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
    if tasks[-1] not in done:
        done.pop().result()


async def run_gateway(gateway: Service, openclaw: OpenClaw) -> None:
    """Run the gateway until it ends without having asked for a restart."""
    while True:
        code = await gateway.run(await openclaw.gateway_health_url())
        assert gateway.process
        if code == EX_CONFIG:
            raise Refusal(
                f"The gateway refused to start with {await openclaw.config_file()} or the data beside it; its reason "
                "is logged above. After an upgrade, run: openclaw doctor --fix. Otherwise check that gateway.mode "
                "is local, that authentication is on, and that no second gateway runs."
            )
        if code != 0 or not await openclaw.asked_for_restart(gateway.process.pid):
            raise Refusal(f"The gateway {describe_exit(code)}.")
        log.info("The gateway asked for a restart")
