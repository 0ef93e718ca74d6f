"""How much of the machine this process may use."""

import ctypes
import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CAPABILITIES_3, _CAP_SYS_NICE = 0x20080522, 23


def cores(root: Path = Path("/")) -> int:
    """The visible cores, or fewer under a container's or a service's CPU quota."""
    return min([len(os.sched_getaffinity(0)), *(max(1, math.ceil(quota)) for quota in _quotas(root))])


def renounce_real_time() -> None:
    """Keeps this thread, and those that it starts, from taking a real-time priority, even as root."""
    resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(_CAPABILITIES_3), (ctypes.c_uint32 * 6)()
    if libc.capget(header, sets) == 0:
        sets[0] &= ~(1 << _CAP_SYS_NICE)  # Of the effective set.
        libc.capset(header, sets)


def _quotas(root: Path) -> Iterator[float]:
    """Of this process's control group and those above it, in either version of the interface."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, place = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            group = Path(place.lstrip("/"))
            for folder in (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents)):
                with suppress(OSError, ValueError):  # No such group here, or "max".
                    quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                    if quota > 0:
                        yield quota / period
