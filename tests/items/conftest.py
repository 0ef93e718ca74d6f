import random
import re
import shutil
from urllib.parse import unquote

import pytest
from PIL import Image

from tests.support.clients import SLUG


class Studio:
    """A project with an inbox, on a server."""

    def __init__(self, tools):
        self.tools, self.project, self.assets = tools, tools.project, tools.assets

    def photo(self, path, size=(600, 400), **options):
        """A picture with a look of its own, which follows from its path."""
        target = self.project / path
        target.parent.mkdir(parents=True, exist_ok=True)
        blotches = Image.frombytes("RGB", (18, 12), random.Random(path).randbytes(18 * 12 * 3))
        blotches.resize(size, Image.Resampling.BICUBIC).save(target, **options)
        return path

    def page(self, path, html):
        (self.tools.site / path).parent.mkdir(parents=True, exist_ok=True)
        (self.tools.site / path).write_text(html, encoding="utf-8")

    async def call(self, tool, **arguments):
        return await self.tools.ok(tool, project_slug=SLUG, **arguments)

    async def outcome(self, name, page=None, site_url=None, markup=None, **item):
        items = [{"name": name, **item}]
        return (await self.call("site_add_media", items=items, page=page, site_url=site_url, markup=markup))["items"][0]

    async def add(self, name, **item):
        outcome = await self.outcome(name, **item)
        assert outcome["status"] == "added", outcome
        return outcome

    async def refused(self, name, **item):
        return (await self.outcome(name, **item))["error"]

    async def remove(self, *names):
        return (await self.call("site_remove_media", names=names))["items"]

    async def listed(self, **arguments):
        return (await self.call("site_list_media", **arguments))["items"]

    async def codes(self, severity="error"):
        findings = (await self.call("site_media_audit"))["findings"]
        return [finding["code"] for finding in findings if finding["severity"] == severity]

    async def owed(self, directory=None):
        """The words of each credit that a published folder owes."""
        found = await self.call("site_media_credits", directory=directory, format="json")
        return {credit["attributionText"] for credit in found["credits"]}

    def build(self, convert=False):
        """Copies site/ to dist/. With `convert` the pictures get other bytes, as many builders give them."""
        shutil.rmtree(dist := self.project / "dist", ignore_errors=True)
        self.assets.mkdir(parents=True, exist_ok=True)
        shutil.copytree(self.tools.site, dist)
        for path in list(dist.rglob("*.*")) if convert else ():
            if path.suffix == ".webp":
                Image.open(path).save(path.with_suffix(".png"))
            path.unlink()
        return "dist"

    def files(self):
        return {str(path.relative_to(self.tools.site)): path.read_bytes() for path in self.assets.rglob("*.*")}

    @staticmethod
    def urls(html):
        return set(map(unquote, re.findall(r'(?<=[" ,])[./]*assets/[^\s",]+', html)))


@pytest.fixture
def studio(tools):
    return Studio(tools)
