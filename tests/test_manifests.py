"""The files that other programs read: the plugins' manifests and the workflow."""

import json
import subprocess

import pytest

from provider_mcp import __version__
from provider_mcp.sources.registry import KEY_VARIABLES
from tests.support.parts import ROOT, need


def manifest(client):
    return json.loads((ROOT / f".{client}-plugin/plugin.json").read_text())


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_plugin_has_the_packages_version(client):
    """A client updates a plugin only when its version changes."""
    assert manifest(client)["version"] == __version__


def test_the_claude_code_plugin_asks_for_each_key_as_a_secret_and_hands_it_on():
    plugin = manifest("claude")
    (server,) = plugin["mcpServers"].values()
    assert {name for name, option in plugin["userConfig"].items() if option["sensitive"]} == set(KEY_VARIABLES)
    assert server["env"] == {name: f"${{user_config.{name}}}" for name in KEY_VARIABLES}


@pytest.mark.slow
def test_actionlint_accepts_the_workflow():
    workflow = ROOT / ".github/workflows/tests.yml"
    checked = subprocess.run([need("actionlint"), workflow], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
