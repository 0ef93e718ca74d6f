"""A run in CI must not pass by skipping the tests that drive real programs."""

import pytest

from tests.support.parts import need


@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail.Exception), ("", pytest.skip.Exception)])
def test_a_missing_program_fails_in_ci_and_skips_elsewhere(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)

    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="no-such-program") as raised:
        need("no-such-program")

    assert raised.type is outcome
