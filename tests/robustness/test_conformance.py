"""The official MCP conformance suite. Each scenario passes, or is left out here with its reason."""

import json
import subprocess
from fnmatch import fnmatch

import pytest

from tests.support.parts import need

BOTH = {"tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"}
APPLICABLE = {
    "2025-11-25": BOTH | {"server-initialize", "ping", "logging-set-level"},
    "2026-07-28": BOTH
    | {
        "server-stateless",
        "server-sse-multiple-streams",
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
    },
}
LEFT_OUT = {
    "tools-call-*": "needs a fixture tool",
    "json-schema-2020-12": "needs a fixture tool",
    "http-custom-header-server-validation": "no tool takes an argument from a header",
    "elicitation-*": "no tool asks the client for input",
    "input-required-result-*": "no tool asks the client for input",
    "resources-*": "the server has no resources",
    "prompts-get-*": "the server has no prompts",
    "completion-complete": "with no prompts or resources there is nothing to complete",
    "server-session-lifecycle": "checks nothing on a stateless server",
    "server-sse-*": "checks nothing on a stateless server",
}
# These checks of server-stateless call a fixture tool.
NEED_A_FIXTURE_TOOL = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}


@pytest.mark.parametrize("revision", APPLICABLE)
def test_every_applicable_scenario_passes(shared, tmp_path, revision):
    options = ["--url", shared.url, "--suite", "all", "--spec-version", revision, "--output-dir", tmp_path]
    ran = subprocess.run([need("conformance"), "server", *options], capture_output=True, text=True)
    # Each folder is named server-SCENARIO-TIME.
    scenarios = {path.parent.name[7:-25]: json.loads(path.read_bytes()) for path in tmp_path.glob("*/checks.json")}

    assert scenarios.keys() >= APPLICABLE[revision], ran.stdout + ran.stderr
    for name in scenarios.keys() - APPLICABLE[revision]:
        assert any(fnmatch(name, pattern) for pattern in LEFT_OUT), f"{name} has no reason to be left out"
    checks = [check for name in APPLICABLE[revision] for check in scenarios[name]]
    assert {check["id"] for check in checks if check["status"] == "FAILURE"} <= NEED_A_FIXTURE_TOOL
    assert all(any(check["status"] == "SUCCESS" for check in scenarios[name]) for name in APPLICABLE[revision])
    passed = sum(check["status"] == "SUCCESS" for check in checks)
    print(f"\n{revision}: {passed} checks passed in {len(APPLICABLE[revision])} of {len(scenarios)} scenarios")
