import json

import pytest


def test_usage_reports_what_other_processes_called_and_calls_nobody(run, simulator):
    assert run("call", "search_gif", '{"query": "cat"}', **simulator.env).returncode == 0
    assert run("call", "google_places_search", '{"query": "cafe", "website_kinds": "none"}', **simulator.env).stdout
    simulator.reset()
    month = json.loads(run("usage", "--json", **simulator.env).stdout)
    assert month["providers"] == {"Google Places": 3, "KLIPY": 1}
    assert (month["google"]["billedCalls"], month["google"]["dollars"]) == (3, 0)
    assert [(quota["provider"], quota["remaining"]) for quota in month["quotas"]] == [("KLIPY", 99)]
    lines = [" ".join(line.split()) for line in run("usage", **simulator.env).stdout.splitlines()]
    assert {"Google Places google_places_search 3", "All 3 1", "Text Search Enterprise 3 1,000 35 0.00"} <= set(lines)
    assert lines[-1].startswith("KLIPY reported 99 of 100 calls left")
    assert simulator.traffic()["counts"] == {}


def test_usage_with_no_state_folder_makes_none(run, tmp_path):
    done = run("usage", "--month", "2026-02", NEURAL_LABS_STATE_DIR=str(tmp_path / "absent"))
    assert (done.stdout.splitlines()[0], done.stderr) == ("No provider was called in 2026-02.", "")
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize("month", ["2027-13", "2027-*"])
def test_usage_refuses_what_is_no_month(run, month):
    done = run("usage", "--month", month)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: --month must be a year and a month")
