import hashlib
import io
import json
import os

import pytest
from PIL import Image

from tests.support.clients import SLUG


class Site:
    """A project whose site/assets/photo.jpg is stock, and which has not been given a page yet."""

    def __init__(self, tools, token):
        self.tools = tools
        self.token = token
        record = tools.records()["site/assets/photo.jpg"]
        self.creator, self.page_url = record["creator"], record["pageUrl"]
        self.credit = (
            f'<p><a href="{self.creator["url"]}">{self.creator["name"]}</a>, <a href="{self.page_url}">Pexels</a>'
        )

    def write(self, path, content):
        target = self.tools.site / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())

    def page(self, extra=""):
        self.write("index.html", f'<img src="assets/photo.jpg" alt="Lake">{self.credit}</p>{extra}')

    def picture(self, path, kind="JPEG", size=(40, 30)):
        output = io.BytesIO()
        Image.frombytes("RGB", size, os.urandom(size[0] * size[1] * 3)).save(output, kind)
        self.write(path, output.getvalue())
        return output.getvalue()

    def old_stock(self, path, media_id, name="Simulated Studio"):
        """A file with a record in the SHA-256 layout."""
        data = self.picture(path)
        record = {
            "schemaVersion": 1,
            "provider": "pexels",
            "kind": "photo",
            "mediaId": media_id,
            "query": "old",
            "pageUrl": f"https://www.pexels.com/photo/old-{media_id}/",
            "sourceUrl": f"https://images.pexels.com/photos/{media_id}/old.jpeg",
            "creator": {"name": name, "url": f"https://www.pexels.com/@old-{media_id}"},
            "attributionText": f"Photo by {name} on Pexels",
            "relativePath": f"site/{path}",
            "bytes": len(data),
            "sha256": hashlib.sha256(data).hexdigest(),
            "mediaType": "image/jpeg",
            "downloadedAt": "2026-08-01T10:00:00.000Z",
        }
        stored = self.tools.project / f".neural-labs/media/{record['sha256']}.json"
        stored.write_text(json.dumps(record))
        return stored

    async def findings(self, **arguments):
        self.audit = await self.tools.ok("site_media_audit", project_slug=SLUG, **arguments)
        assert self.audit["ok"] == all(finding["severity"] != "error" for finding in self.audit["findings"])
        return [(finding["code"], finding["path"].removeprefix("site/")) for finding in self.audit["findings"]]

    async def errors(self, **arguments):
        found = zip(await self.findings(**arguments), self.audit["findings"], strict=True)
        return [each for each, finding in found if finding["severity"] == "error"]

    def fix(self):
        """Of the last audit's first finding."""
        return self.audit["findings"][0]["fix"]

    async def credits(self, **arguments):
        return (await self.tools.ok("site_media_credits", project_slug=SLUG, **arguments))["credits"]


@pytest.fixture
async def site(tools):
    token = await tools.token()
    await tools.download(token, max_width=120)
    return Site(tools, token)
