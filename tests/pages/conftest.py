import re

import pytest

from tests.items.conftest import Studio


class Site(Studio):
    async def item(self, name, size=(900, 600), **item):
        """Adds or replaces an item, from a new picture."""
        self.serial = getattr(self, "serial", 0) + 1
        source = self.photo(f"inbox/{self.serial}.png", size)
        return await self.add(name, **{"source": source, "alt": f"Alt {self.serial}", "replace": True} | item)

    def write(self, path, text, encoding="utf-8"):
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_bytes(text.encode(encoding))

    def read(self, path="site/index.html", encoding="utf-8"):
        return (self.project / path).read_bytes().decode(encoding)

    def snapshot(self):
        return {path: path.read_bytes() for path in self.project.rglob("*") if path.is_file()}

    async def update(self, **arguments):
        return await self.call("site_update_pages", **arguments)

    async def updated(self, text=None, path="site/index.html", **arguments):
        """The page after an update. A second update must change nothing."""
        if text is not None:
            self.write(path, text)
        self.result = await self.update(**arguments)
        assert (await self.update(**arguments))["changed"] == 0
        return self.read(path)

    def missing(self, text):
        return [url for url in re.findall(r"assets/[\w./-]+", text) if not (self.tools.site / url).exists()]


@pytest.fixture
def site(tools):
    return Site(tools)
