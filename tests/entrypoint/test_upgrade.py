"""When the doctor runs, with a stand-in for OpenClaw. tests/workspace/test_image.py upgrades the real one."""

import os

import pytest

from entrypoint.openclaw import OpenClaw
from entrypoint.upgrade import migrate

STAND_IN = """#!/bin/sh
case $1 in
  --version) echo "OpenClaw $RELEASE (eb377ac)" ;;
  config) echo "{\\"path\\": \\"$PWD/config\\"}" ;;
  doctor) touch doctored; exit "$DOCTOR_EXIT" ;;
esac
"""


@pytest.fixture
def start(tmp_path):
    """Starts a release on the one volume, and tells whether its doctor ran."""
    (tmp_path / "openclaw").write_text(STAND_IN)
    (tmp_path / "openclaw").chmod(0o755)

    async def start(release, doctor_exit=0):
        (tmp_path / "doctored").unlink(missing_ok=True)
        env = {"PATH": f"{tmp_path}:{os.defpath}", "RELEASE": release, "DOCTOR_EXIT": str(doctor_exit)}
        await migrate(OpenClaw(tmp_path, env))
        (tmp_path / "config").touch()
        return (tmp_path / "doctored").exists()

    return start


async def test_the_doctor_runs_once_for_each_change_of_release(start):
    releases = "2026.9.1", "2026.9.1", "2026.9.6", "2026.9.6"

    assert [await start(release) for release in releases] == [False, False, True, False]


async def test_a_doctor_that_failed_does_not_stop_the_start_and_gets_another_try(start):
    await start("2026.9.1")

    assert [await start("2026.9.6", code) for code in (1, 0, 0)] == [True, True, False]


@pytest.mark.parametrize(("release", "doctored"), [("2026.9.6", False), ("2026.10.1", True)])
async def test_a_volume_of_0_1_0_is_taken_to_have_run_the_release_that_it_shipped(start, tmp_path, release, doctored):
    (tmp_path / "config").touch()

    assert await start(release) is doctored
