"""Builds a page as an agent would: through an MCP client, from a real server process."""

import json
import tempfile
from contextlib import AsyncExitStack
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from provider_mcp.core.errors import Refusal
from provider_mcp.demo.launch import COMMAND, scratch_environment
from provider_mcp.demo.simulator import Simulator

SLUG = "larkfell-cabins"
# Each photo's name and role, and the words in its alt text that it is picked by.
PICKS = (
    ("hero", "hero", "sunset"),
    ("morning", "card", "morning"),
    ("evening", "card", "autumn"),
    ("night", "card", "moon"),
    ("shore", "content", "summer"),
    ("share", "social", "dawn"),
)


class Agent:
    """Calls tools, and counts what that costs."""

    def __init__(self, client: Client, quiet: bool = False) -> None:
        self._client = client
        self._quiet = quiet
        self.calls = self.read = self.written = 0

    async def call(self, tool: str, **arguments: Any) -> Any:
        result = await self._client.call_tool(tool, arguments)
        text = "".join(block.text for block in result.content if isinstance(block, TextContent))
        if result.is_error or '"status":"failed"' in text:
            raise Refusal(f"The demo's call to {tool} failed: {text}")
        self.calls += 1
        self.read += len(text)
        self.written += len(json.dumps(arguments, separators=(",", ":")))
        if not self._quiet:
            print(f"  {self.calls}. {tool:22} {len(text):6,} characters", flush=True)
        return json.loads(text)


async def build_site(agent: Agent, projects: Path, slug: str = SLUG) -> Path:
    """Six photos and a video, from search to a clean audit. Returns the contact sheet."""
    page = projects / slug / "site/index.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    photos = await agent.call("pexels_search_photos", query="lake cabin", orientation="landscape")
    videos = await agent.call("pexels_search_videos", query="mountain lake", orientation="landscape", limit=8)
    photo_tokens, video_tokens = ([each["downloadToken"] for each in found["results"]] for found in (photos, videos))
    sheet = await agent.call("pexels_preview_media", download_tokens=photo_tokens + video_tokens[:4])

    items = [
        {"download_token": photo["downloadToken"], "name": name, "role": role}
        for name, role, words in PICKS
        for photo in [next(photo for photo in photos["results"] if words in photo["alt"])]
    ]
    items.append({"download_token": video_tokens[1], "name": "lake", "role": "content"})
    added = await agent.call("site_add_media", project_slug=slug, items=items)

    # What the template is given is the server's own escaped markup.
    template = jinja2.Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    media = {item["name"]: item["html"] for item in added["items"]}
    page.write_text(template.render(media), encoding="utf-8")
    credits = await agent.call("site_media_credits", project_slug=slug)
    page.write_text(template.render(media, credits=credits["credits"]), encoding="utf-8")
    audit = await agent.call("site_media_audit", project_slug=slug)
    if not audit["ok"]:
        raise Refusal(f"The demo page failed its audit: {audit['findings']}")
    return Path(sheet["path"])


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
            agent = Agent(await connection.enter_async_context(Client(serve)))
            sheet = await build_site(agent, folder / "projects")
        finally:
            await connection.aclose()
    project = folder / "projects" / SLUG
    assets = list((project / "site/assets").iterdir())
    print(f"{agent.calls} calls, {agent.read:,} characters read, {len(assets)} files installed. The audit passed.")
    print(f"Contact sheet: {sheet}")
    print(f"Provenance:    {project / '.neural-labs/media'}")
    print(f"Open the page: {project / 'site/index.html'}")
