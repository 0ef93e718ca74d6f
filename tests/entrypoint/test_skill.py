"""The skill is an agent's only list of the tools, so it must match the server's."""

import re

from entrypoint.registration import SKILL
from provider_mcp.tools.toolbox import TOOLS

TEXT = (SKILL / "SKILL.md").read_text()
OPENCLAW_TOOLS = {"tool_call", "tool_describe", "view_image"}


def arguments(tool):
    return set(re.findall(r"'(\w+)': \{", str(tool.arguments.input_schema())))


def test_it_names_exactly_the_servers_tools():
    named = set(re.findall(r"`([a-z]+(?:_[a-z]+)+)`", TEXT))
    every_argument = set().union(*map(arguments, TOOLS.values()))

    assert named - every_argument - OPENCLAW_TOOLS == set(TOOLS)


def test_it_gives_each_tools_required_arguments_and_no_unknown_one():
    lists = re.findall(r"`(\w+)`(?: or `(\w+)`)?\s+\(([^)]*)\)", TEXT)
    calls = {name: listed for *names, listed in lists for name in names}

    for name in TOOLS:
        given = set(re.findall(r"`(\w+)`", calls[name]))
        assert set(TOOLS[name].arguments.input_schema()["required"]) <= given <= arguments(TOOLS[name]), name
