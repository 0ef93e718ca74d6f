import errno
import os
import resource
import shutil
import subprocess

from provider_mcp.app.doctor import examine
from provider_mcp.demo import launch


def test_a_disk_that_takes_no_more_bytes_fails(run, tmp_path):
    """A limit on file size stands in for it: files can still be made and rewritten, but cannot grow."""
    assert run("doctor").returncode == 0
    done = subprocess.run(
        [*launch.COMMAND, "doctor"],
        cwd=tmp_path,
        env=launch.scratch_environment(tmp_path, {"NEURAL_LABS_WORKSPACE_MCP_PORT": str(launch.free_port())}),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19)),
    )
    assert done.returncode == 1
    for subject, folder in ("state folder", "state"), ("projects root", "projects"):
        assert f"FAIL  {subject}: {tmp_path / folder} has no room for 1 MiB: {os.strerror(errno.EFBIG)}" in done.stdout


async def test_a_nearly_full_disk_warns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEURAL_LABS_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("NEURAL_LABS_WORKSPACE_MCP_PORT", str(launch.free_port()))
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=5 * 2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    (check,) = [check for check in await examine(live=False) if check.subject == "state folder"]
    assert check.state == "warn"
    assert "only 5 MiB is free" in check.detail


def test_one_project_is_checked_in_place_of_the_projects_root(run, tmp_path):
    (tmp_path / "My_Site/public").mkdir(parents=True)
    no_root = {"NEURAL_LABS_PROJECTS_ROOT": str(tmp_path / "absent")}
    unknown = run("doctor", "--project", "My_Site", **no_root)
    assert unknown.returncode == 1 and 'site = "public"' in unknown.stdout

    (tmp_path / "My_Site/neural-labs.toml").write_text('site = "public"')
    known = run("doctor", "--project", "My_Site", **no_root)
    assert known.returncode == 0 and "media goes to public/assets" in known.stdout
