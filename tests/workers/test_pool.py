import asyncio
import os
import subprocess
import sys
import time

import pytest

from provider_mcp.core.errors import Refusal
from provider_mcp.core.machine import cores
from provider_mcp.workers import mailbox, pool


@pytest.fixture
async def workers(monkeypatch):
    monkeypatch.setattr(pool, "PHOTO_SECONDS", 1)
    started = pool.Workers()
    yield started
    started.close()


async def test_a_short_job_does_not_queue_behind_long_ones(workers):
    long = [asyncio.create_task(lane.run(time.sleep, 100)) for lane in (workers.videos, workers.photos) * 9]
    await asyncio.sleep(0)
    assert await workers.quick.run(abs, -2) == 2
    assert not any(task.done() for task in long)
    for task in long:
        task.cancel()
    await asyncio.wait(long)


def test_a_worker_ends_in_the_middle_of_a_job_when_its_server_is_killed():
    job = "import os, time; os.kill(os.getppid(), 9); time.sleep(100)"
    server = f"""
import asyncio
from provider_mcp.workers.pool import Workers
asyncio.run(Workers().quick.run(exec, {job!r}))
"""
    # The worker shares the server's standard error, so this returns only when both have ended.
    assert subprocess.run([sys.executable, "-c", server], stderr=subprocess.PIPE, timeout=60).returncode == -9


def test_a_python_built_without_memfd_create_has_memory_files(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with mailbox.memory_file() as file:
        mailbox.post(file, "job")
        assert (mailbox.collect(file), os.get_inheritable(file.fileno())) == ("job", False)


@pytest.mark.slow
async def test_waiting_does_not_count_against_a_job_and_work_does(workers):
    await workers.photos.run(time.sleep, 2.5)
    with pytest.raises(Refusal, match="limit of 1 CPU seconds"):
        await workers.photos.run(sum, range(10**12))
    assert await workers.photos.run(abs, -2) == 2


@pytest.mark.parametrize(
    ("group", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "10000 100000"}, 1),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/c",
            {"cpu,cpuacct/cpu.cfs_quota_us": "300", "cpu,cpuacct/cpu.cfs_period_us": "100"},
            3,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_cores_follow_the_quota(tmp_path, monkeypatch, group, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    for path, text in {"proc/self/cgroup": group, **{f"sys/fs/cgroup/{name}": files[name] for name in files}}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{text}\n")
    assert cores(tmp_path) == expected
