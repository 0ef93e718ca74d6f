"""docs/configuration.md has each command with its options, and each setting."""

import inspect
import re

from provider_mcp.app.cli import app
from provider_mcp.core.settings import NETWORK_VARIABLES, Settings
from provider_mcp.sources.registry import KEY_VARIABLES
from tests.support.parts import ROOT

FIRST_CELLS = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/configuration.md").read_text(), re.MULTILINE)


def test_commands():
    written = {}
    for cell in FIRST_CELLS:
        if command := re.match(r"`provider-mcp (\w+)", cell):
            written.setdefault(command[1], set()).update(re.findall(r"--([\w-]+)", cell))
    assert written == {
        name: {option.replace("_", "-") for option in inspect.getfullargspec(app[name].default_command).kwonlyargs}
        for name in app
        if not name.startswith("-")
    }


def test_settings():
    own = {field.alias for field in Settings.model_fields.values() if field.alias}
    assert set(re.findall("`([A-Z_]+)`", "".join(FIRST_CELLS))) == {*own, *KEY_VARIABLES, *NETWORK_VARIABLES}
