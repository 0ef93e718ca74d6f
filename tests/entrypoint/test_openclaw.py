import pytest

from entrypoint.openclaw import environment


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
