"""The main job outside the checkout, with the newest dependencies that are allowed and none of the tests' own."""

import shutil
import subprocess
import sys

import pytest

from tests.shipping.job import main_job, serving
from tests.support.source import UV, UVX, publish

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(autouse=True)
def no_other_copy(tmp_path_factory, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv"))
    monkeypatch.setenv("UV_PYTHON", sys.executable)


async def test_from_a_wheel(tmp_path, simulator):
    source, installed = publish(tmp_path / "source"), tmp_path / "venv"
    subprocess.run([UV, "build", "--out-dir", tmp_path, source], check=True)
    shutil.rmtree(source)
    subprocess.run([UV, "venv", installed], check=True)
    subprocess.run([UV, "pip", "install", "--python", installed, *tmp_path.glob("*.whl")], check=True)

    async with serving([installed / "bin/provider-mcp"], tmp_path, simulator.env) as tools:
        await main_job(tools)
    demo = subprocess.check_output([installed / "bin/provider-mcp", "demo", "out"], cwd=tmp_path, text=True)
    assert "Open the page: " in demo


async def test_from_a_git_url_in_one_line(tmp_path, simulator):
    command = [UVX, "--from", f"git+{publish(tmp_path / 'source').as_uri()}", "provider-mcp"]
    subprocess.run([*command, "--version"], cwd=tmp_path, check=True)

    # The simulator's proxy knows no package index, so uv must use what it has just fetched.
    async with serving(command, tmp_path, simulator.env | {"UV_OFFLINE": "1"}) as tools:
        await main_job(tools)
