"""A studio's job, as an agent would do it: build a page, and a day later make the client's changes."""

import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from mcp import Client
from mcp.types import TextContent
lazy from PIL import ExifTags, Image

from provider_mcp.core.errors import Refusal
from provider_mcp.demo.simulator import scenery

SLUG = "larkfell-cabins"
ADDRESS = "https://larkfell.example"
# Each photo's name and role, and the words in its alt text that it is picked by.
PICKS = (
    ("hero", "hero", "haze"),
    ("morning", "card", "morning"),
    ("evening", "card", "autumn"),
    ("night", "card", "moon"),
    ("shore", "content", "sunset"),
    ("share", "social", "dawn"),
)
_MEDIA_MARKUP = re.compile(r'<\w+ [^<>]*"media[:-][^<>]*>(?:</video>|</ul>)?')  # All that the agent writes of it.
_OWNERS_SCENES = {"inbox/IMG_4023.jpg": 101, "inbox/IMG_4107.jpg": 108}  # None of them is in the stock.


class Agent:
    """Calls tools, and counts the characters that it reads and writes."""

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
        return await self.call(tool, **arguments) if '"status":"working"' in text else json.loads(text)


class Site:
    def __init__(self, projects: Path) -> None:
        self.project = projects / SLUG
        self.page = self.project / "site/index.html"
        self.page.parent.mkdir(parents=True)

    def receive(self, number: int) -> str:
        """The owner sends a photo from a phone, with its position in it."""

        path, scene = list(_OWNERS_SCENES.items())[number]
        exif = Image.Exif()
        exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N", ExifTags.GPS.GPSLatitude: (54, 30, 0)}
        (self.project / path).parent.mkdir(exist_ok=True)
        scenery.paint(scene, (3000, 2000)).save(self.project / path, quality=92, exif=exif)
        return path

    async def build(self, agent: Agent, with_owners_photo: bool) -> Path:
        """Six photos and a video, from search to a clean audit. Returns a contact sheet."""
        items = []
        if with_owners_photo:
            self.receive(0)
            inbox = await agent.call("site_list_media", project_slug=SLUG, folder="inbox", preview=True)
            items.append({"source": inbox["files"][0]["path"], "name": "cabin", "alt": "Our cabin at dawn"})
        wide = {"orientation": "landscape", "preview": True}
        photos = await agent.call("pexels_search_photos", query="lake cabin", **wide)
        videos = await agent.call("pexels_search_videos", query="mountain lake", limit=8, **wide)
        for name, role, words in PICKS:
            photo = next(photo for photo in photos["results"] if words in photo["alt"])
            items.append({"download_token": photo["downloadToken"], "name": name, "role": role})
        items.append({"download_token": videos["results"][1]["downloadToken"], "name": "lake"})
        await agent.call("site_add_media", project_slug=SLUG, items=items, markup="none")
        self.page.write_bytes(files(__package__).joinpath("page.html").read_bytes())
        if not with_owners_photo:
            self._drop("cabin")
        agent.written += sum(map(len, _MEDIA_MARKUP.findall(self.page.read_text(encoding="utf-8"))))
        await self._update(agent)
        return Path(photos["sheet"])

    async def revise(self, agent: Agent) -> None:
        """The owner's new photo as the hero, square cards, and one photo fewer. No provider is asked."""
        listed = await agent.call("site_list_media", project_slug=SLUG)
        cards = [{"name": item["name"], "aspect": "1:1"} for item in listed["items"] if item["role"] == "card"]
        hero = {"name": "hero", "source": self.receive(1), "alt": "Our cabin by the lake at sunset"}
        items = [item | {"replace": True} for item in (hero, *cards)]
        await agent.call("site_add_media", project_slug=SLUG, items=items, markup="none")
        await agent.call("site_remove_media", project_slug=SLUG, names=["shore"])
        self._drop("shore")
        await self._update(agent)

    def _drop(self, name: str) -> None:
        """Deletes the line of the page that shows an item."""
        lines = self.page.read_text(encoding="utf-8").splitlines(keepends=True)
        kept = (line for line in lines if not re.search(rf"(media:|assets/){name}\b", line))
        self.page.write_text("".join(kept), encoding="utf-8")

    async def _update(self, agent: Agent) -> None:
        result = await agent.call("site_update_pages", project_slug=SLUG, site_url=ADDRESS)
        if result["findings"] or "left" in result:
            raise Refusal(f"The demo page failed its audit: {result}")
