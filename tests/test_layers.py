import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.clients import SLUG
from tests.support.copies import photo
from tests.support.parts import ROOT


def test_imports_point_one_way():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_server_loads_no_decoder():
    loaded = "import sys, provider_mcp.app.web; print(*{'av', 'PIL', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True).split() == []


CALLS = [
    ("site_add_media", {"items": [{"name": "a", "source": "site/a.png", "format": "webp"}]}),
    ("site_list_media", {"preview": True}),
    ("site_list_media", {"folder": "site", "preview": True}),
    ("site_record_edit", {"relative_path": "site/a.png", "source_path": "a"}),
    ("site_update_pages", {"adopt": True}),
    ("site_media_credits", {}),
]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's mapped files")
async def test_nor_does_a_workers_answer_make_it_load_one(live, server):
    live.site.mkdir()
    for name in "ab":
        photo(name, (180, 120)).save(live.site / f"{name}.png")
    (live.site / "index.html").write_text("<img src=media:a><img src=b.png><ul class=media-credits></ul>")
    for tool, arguments in CALLS:
        await live.ok(tool, project_slug=SLUG, **arguments)
    mapped = [each.path for each in psutil.Process(server.process.pid).memory_maps()]
    assert any("/pydantic_core/" in path for path in mapped)
    assert not [path for path in mapped if re.search("/(av|PIL|numpy|selectolax|tree_sitter|turbohtml)/", path)]
