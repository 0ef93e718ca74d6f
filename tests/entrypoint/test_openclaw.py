import pytest

from entrypoint.openclaw import environment
from provider_mcp.sources.registry import KEY_VARIABLES


@pytest.mark.parametrize(
    ("inherited", "exempt"),
    [
        ({}, "127.0.0.1,localhost"),
        ({"NO_PROXY": "a.example, localhost", "no_proxy": "b.example"}, "a.example,localhost,b.example,127.0.0.1"),
        ({"no_proxy": "*"}, "*"),
    ],
)
def test_loopback_joins_the_operators_proxy_exemptions(inherited, exempt):
    env = environment(inherited)

    assert env["NO_PROXY"] == env["no_proxy"] == exempt


def test_keys_and_the_build_argument_are_withheld():
    given = dict.fromkeys([*KEY_VARIABLES, "OPENCLAW_VERSION", "OPENAI_API_KEY"], "x")

    assert given.keys() & environment(given).keys() == {"OPENAI_API_KEY"}
