"""Makes each Python that has this folder on its path behave as on macOS, where that can be imitated."""

import ctypes
import functools
import os
import resource
import select
import socket
import sys
from contextlib import suppress

LINUX_ONLY = {
    os: ("sched_", "O_TMPFILE", "O_PATH", "memfd_", "pidfd_", "posix_f", "pipe2", "fdatasync", "copy_file_range"),
    resource: ("prlimit", "RLIMIT_RTPRIO", "RLIMIT_RTTIME", "RLIMIT_NICE"),
    select: ("epoll", "poll"),  # Apple's own Python has no poll either.
    socket: ("SOCK_CLOEXEC", "MSG_CMSG_CLOEXEC", "SO_PEERCRED"),
}
LINUX_ONLY_IN_LIBC = "memfd_create", "capget", "capset", "prctl", "renameat2", "malloc_trim"
OPEN_MAX = 10_240
# The keyword that gives the folder of each leading argument.
ONE_PATH, TWO_PATHS = ["dir_fd"], ["src_dir_fd", "dst_dir_fd"]


def find_in_library(library, name, find=ctypes.CDLL.__getitem__):
    if name in LINUX_ONLY_IN_LIBC:
        raise AttributeError(name)
    return find(library, name)


def set_limit(kind, limits, real=resource.setrlimit):
    if kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS) or (kind == resource.RLIMIT_NOFILE and limits[0] > OPEN_MAX):
        raise ValueError("current limit exceeds maximum limit")
    real(kind, limits)


def as_stored(name, folder_fd):
    """The spelling that the folder holds. The store opens one name at a time, always from a folder's descriptor."""
    with suppress(OSError):
        for stored in os.listdir(folder_fd) if folder_fd is not None else ():
            if stored.casefold() == str(name).casefold():
                return stored
    return name


def ignoring_case(function, folders):
    @functools.wraps(function)
    def call(*arguments, **options):
        names = [as_stored(name, options.get(folder)) for name, folder in zip(arguments, folders, strict=False)]
        return function(*names, *arguments[len(names) :], **options)

    return call


for module, prefixes in LINUX_ONLY.items():
    for attribute in [each for each in vars(module) if each.startswith(prefixes)]:
        delattr(module, attribute)
os.process_cpu_count = os.cpu_count  # As where there is no sched_getaffinity.
ctypes.CDLL.__getitem__ = find_in_library
resource.setrlimit = set_limit
for function in "open", "stat", "mkdir", "unlink", "rmdir":
    setattr(os, function, ignoring_case(getattr(os, function), ONE_PATH))
for function in "link", "rename", "replace":
    setattr(os, function, ignoring_case(getattr(os, function), TWO_PATHS))
print("Like macOS:", *sys.orig_argv[1:], file=sys.stderr)
