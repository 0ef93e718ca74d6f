"""Builds a page as an agent would: through an MCP client, from a real server process."""

import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from mcp import Client, StdioServerParameters

from provider_mcp.core.errors import Refusal
from provider_mcp.demo.launch import COMMAND, scratch_environment
from provider_mcp.demo.simulator import Simulator
from provider_mcp.demo.studio import SLUG, Agent, Site


async def run_demo(folder: Path | None) -> None:
    folder = (folder or Path(tempfile.mkdtemp(prefix="provider-mcp-demo-"))).absolute()
    if (folder / ".env").exists() or (folder / "projects" / SLUG / "site").exists():
        raise Refusal(f"{folder} already holds a .env or the demo's project. Name another folder, or none.")
    print("A real server and MCP client, with SIMULATED providers: every picture and name is made up.", flush=True)
    with Simulator() as simulator:
        environment = scratch_environment(folder, simulator.env | {"NEURAL_LABS_LOG_LEVEL": "warning"})
        serve = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "serve", "--stdio"], env=environment, cwd=folder
        )
        # Closed from outside, the client does not wrap a refusal in an exception group.
        connection = AsyncExitStack()
        try:
            client = await connection.enter_async_context(Client(serve))
            site, first, later = Site(folder / "projects"), Agent(client), Agent(client)
            print("A page from the owner's photo and stock:")
            sheet = await site.build(first, with_owners_photo=True)
            print("A day later, a new hero, square cards and one photo fewer:")
            await site.revise(later)
        finally:
            await connection.aclose()
    print(f"Built in {first.calls} calls, {first.read:,} characters read; revised in {later.calls}. The audit passed.")
    print(f"Contact sheet: {sheet}")
    print(f"Originals and provenance: {site.project / '.neural-labs'}")
    print(f"Open the page: {site.page}")
