"""Every call that differs between Linux and macOS. Each asks whether a feature is there, not which system this is."""

import ctypes
import errno
import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_LIBC = ctypes.CDLL(None, use_errno=True)
_CAPABILITIES_3, _CAP_SYS_NICE = 0x20080522, 23
_CLOSE_ON_EXEC = 1
_DESCRIPTORS = "/proc/self/fd"
_NO_TMPFILE = (errno.EOPNOTSUPP, errno.EISDIR, errno.EINVAL)
_OPEN_FILES = 10_240  # macOS may refuse more, although it reports no hard limit.


def cores(root: Path = Path("/")) -> int:
    """The visible cores, or fewer under a container's or a service's CPU quota."""
    visible = os.process_cpu_count() or 1
    return min([visible, *(max(1, math.ceil(quota)) for quota in _quotas(root))])


def set_limit(kind: int, most: int) -> None:
    """Sets the soft limit of a resource, as far as its hard limit allows."""
    _, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))


def limit_memory(most_bytes: int) -> None:
    """macOS refuses a limit below the address space that a process starts with, so there the process has none."""
    with suppress(ValueError):
        set_limit(resource.RLIMIT_DATA, most_bytes)


def allow_many_open_files() -> None:
    """A batch holds several descriptors for each item. The usual soft limit is 1,024 on Linux and 256 on macOS."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < _OPEN_FILES:
        set_limit(resource.RLIMIT_NOFILE, _OPEN_FILES)


def renounce_real_time() -> None:
    """Keeps this thread, and those that it starts, from taking a real-time priority on Linux, even as root."""
    if not hasattr(resource, "RLIMIT_RTPRIO"):
        return
    resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_3), (ctypes.c_uint32 * 6)()
    if _LIBC.capget(header, sets) == 0:
        sets[0] &= ~(1 << _CAP_SYS_NICE)  # Of the effective set.
        _LIBC.capset(header, sets)


def release_free_memory() -> None:
    """Gives the system the pages that this process has freed. glibc keeps all that lie below one still in use."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)


def open_in_memory() -> int | None:
    """The descriptor of a new file in memory, or None if the system has no such files."""
    # Pythons built for old systems, as conda's are, lack os.memfd_create even where the C library has it.
    if not hasattr(_LIBC, "memfd_create"):
        return None
    fd: int = _LIBC.memfd_create(b"provider-mcp", _CLOSE_ON_EXEC)
    if fd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return fd


def open_nameless(folder_fd: int) -> int | None:
    """The descriptor of a new file that `link_nameless` can name later, or None if this disk or system has none."""
    if not hasattr(os, "O_TMPFILE") or not os.path.isdir(_DESCRIPTORS):
        return None
    try:
        return os.open(".", os.O_TMPFILE | os.O_RDWR, 0o600, dir_fd=folder_fd)
    except OSError as error:
        if error.errno in _NO_TMPFILE:
            return None
        raise


def link_nameless(fd: int, folder_fd: int, name: str) -> None:
    os.link(f"{_DESCRIPTORS}/{fd}", name, dst_dir_fd=folder_fd, follow_symlinks=True)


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
