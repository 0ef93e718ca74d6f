"""An MCP client as tests want it, for a server in this process or in another."""

import json
from pathlib import Path

from provider_mcp.core.models import MAX_RESULT_CHARACTERS
from provider_mcp.core.redaction import Redactor
from provider_mcp.demo.simulator.messages import KEYS

SLUG = "cafe"
MARKERS = Redactor(KEYS.values()).spellings


class Tools:
    """Holds every result to the rules that all share: the size limit, no key, and the form of an error."""

    def __init__(self, client, folder):
        self.client = client
        self.root = folder / "projects"
        self.state = folder / "state"
        self.project = self.root / SLUG
        self.site = self.project / "site"
        self.assets = self.site / "assets"
        self.project.mkdir(parents=True, exist_ok=True)

    async def raw(self, tool, /, **arguments):
        result = await self.client.call_tool_mcp(tool, arguments)
        self.text = result.content[0].text
        assert len(self.text) <= MAX_RESULT_CHARACTERS
        assert not any(marker in self.text for marker in MARKERS)
        assert self.text.startswith("Error: ") == bool(result.is_error)
        return result

    async def ok(self, tool, /, **arguments):
        result = await self.raw(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    async def error(self, tool, /, **arguments):
        result = await self.raw(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    async def tokens(self, kind="photos", query="lake", **arguments):
        found = await self.ok(f"pexels_search_{kind}", query=query, **{"orientation": "landscape"} | arguments)
        return [result["downloadToken"] for result in found["results"]]

    async def token(self, kind="photos", **arguments):
        return (await self.tokens(kind, **arguments))[0]

    async def download(self, token, name="photo.jpg", expect="ok", **arguments):
        where = {"project_slug": SLUG, "relative_path": f"site/assets/{name}"}
        return await getattr(self, expect)("pexels_download_media", download_token=token, **where | arguments)

    async def add(self, token, name="photo", role="card", **arguments):
        item = {"download_token": token, "name": name, "role": role, **arguments}
        return (await self.ok("site_add_media", project_slug=SLUG, items=[item]))["items"][0]

    def records(self):
        """By relativePath."""
        found = [json.loads(path.read_bytes()) for path in self.project.glob(".neural-labs/media/*/*.json")]
        return {record["relativePath"]: record for record in found}


def snapshot(folder):
    """Everything below `folder`, to show that nothing changed."""

    def state(path):
        if path.is_symlink():
            return str(path.readlink())
        return (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None

    return {str(path.relative_to(folder)): state(path) for path in Path(folder).rglob("*")}
