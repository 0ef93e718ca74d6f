import asyncio
import re
import shutil
from types import SimpleNamespace

import pytest

from provider_mcp.core.settings import Settings
from provider_mcp.demo.simulator import footage
from provider_mcp.pages import rewrite
from provider_mcp.tools.services import Services
from provider_mcp.tools.toolbox import Toolbox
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


SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} 50"><rect width="{0}" height="50"/></svg>'
TRICKY = 'Zoë\'s "{{ x }}" <?php ?> @if {% a %} &amp; `${b}` 東'
FIRST_DAY = [
    {"name": "hero", "source": "wide.png", "role": "hero", "alt": "Old hero"},
    {"name": "hero", "source": "wide.png", "role": "social", "alt": "Old share"},
    {"name": "card", "source": "wide.png", "alt": "Old card"},
    {"name": "plain", "source": "wide.png", "format": "webp", "alt": "Plain"},
    {"name": "loop", "source": "clip.mp4", "alt": "Old loop"},
    {"name": "turn", "source": "wide.png", "alt": "A still"},
    {"name": "logo", "source": "wide.svg", "role": "logo", "alt": "Old logo"},
    {"name": "icon", "source": "wide.png", "role": "icon"},
    {"name": "our café/a b", "source": "other.png", "format": "webp", "alt": TRICKY, "credit": TRICKY},
]
NEXT_DAY = [
    {"name": "hero", "source": "square.png", "role": "hero", "aspect": "1:1", "alt": "New hero"},
    {"name": "hero", "source": "square.png", "role": "social", "alt": "New share"},
    {"name": "card", "source": "square.png", "alt": "New card"},
    {"name": "plain", "format": "avif"},
    {"name": "loop", "source": "clip.mp4", "role": "scrub", "alt": "New loop"},
    {"name": "turn", "source": "clip.mp4", "alt": "A clip"},
    {"name": "logo", "source": "square.svg", "role": "logo", "alt": "New logo"},
]


@pytest.fixture(scope="session")
def days(tmp_path_factory):
    """Two copies of one project: with its first items, and after most of them were replaced."""
    folder = tmp_path_factory.mktemp("days")
    (project := folder / "next").mkdir()
    for name, size in {"wide": (600, 300), "square": (240, 240), "other": (120, 60)}.items():
        Studio.photo(SimpleNamespace(project=project), f"{name}.png", size)
    for name, width in {"wide": 100, "square": 50}.items():
        (project / f"{name}.svg").write_text(SVG.format(width))
    (project / "clip.mp4").write_bytes(footage.mp4(footage.panning(0, 64, 36, 5)))

    async def build():
        variables = {"NEURAL_LABS_PROJECTS_ROOT": folder, "NEURAL_LABS_STATE_DIR": folder / "state"}
        toolbox = Toolbox(Services(Settings.of(variables, {}), one_call=True))
        for items in FIRST_DAY, [item | {"replace": True} for item in NEXT_DAY]:
            if items is not FIRST_DAY:
                shutil.copytree(project, folder / "first")
            reply = await toolbox.call("site_add_media", {"project_slug": "next", "items": items})
            assert not (reply.is_error or reply.failed), reply.text
        await toolbox.services.close()

    asyncio.run(build())
    return folder / "first", project


class Day:
    """Gives a page's text after an update, which it runs in this process."""

    def __init__(self, project):
        self.project = project

    def __call__(self, text, path="site/index.html", site_url=None, encoding="utf-8"):
        page = self.project / path
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_bytes(text.encode(encoding))
        self.left = []
        for is_repeat in False, True:
            survey = rewrite.survey(self.project, site_url, adoption=None)
            changes, left = rewrite.rewrite(self.project, survey.site, [tuple(path.split("/"))] * bool(survey.batches))
            assert not (is_repeat and changes), "a second run changed the page"
            self.left = self.left or [each.reason for each in left]
            for change in changes:
                page.write_bytes(change.after)
        text = page.read_bytes().decode(encoding)
        page.unlink()
        return text

    def build(self):
        (self.project / "neural-labs.toml").write_text('build = "dist"')


@pytest.fixture
def first(days, tmp_path):
    return Day(shutil.copytree(days[0], tmp_path / "first"))


@pytest.fixture
def later(days, tmp_path):
    return Day(shutil.copytree(days[1], tmp_path / "later"))
