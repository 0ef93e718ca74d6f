"""Reads strace's log, and works out from it what a power cut could undo."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

TRACED = "%file,%fstat,read,pread64,write,pwrite64,writev,ftruncate,fchmod,fsync,fdatasync,flock,getdents64,close"
_CHANGES_CONTENT = ("write", "pwrite64", "writev", "ftruncate", "fchmod")
_DESCRIPTOR = re.compile(r"(\d+)<([^>]*)>")
_ENTRY = re.compile(r'<([^>]*)>, "([^"]*)"')


class Call(NamedTuple):
    name: str
    number: int  # Among the calls of this name, from 1, as strace counts them.
    line: str

    @property
    def succeeded(self):
        return bool(re.search(r"\) += \d", self.line))

    @property
    def target(self):
        return Path(_DESCRIPTOR.search(self.line)[2])


def read_calls(log, below):
    """The calls that touch `below`, anything in it, or a staged file by its descriptor."""
    counts, calls = Counter(), []
    for line in log.read_text().splitlines():
        name = line.partition("(")[0]
        counts[name] += 1
        if str(below) in line or '"/proc/self/fd/' in line:
            calls.append(Call(name, counts[name], line))
    return calls


def check_order(calls, needs, finished):
    """Holds `calls` to what must be so if the power fails after any of them.

    Only fsync makes a file's content, or a folder's entries, safe. `needs` gives for each asset the new
    files that must be safe before it changes: its record, and its item's entry and original.
    If the calls `finished` with a success, nothing that they made may be left unsafe.
    """
    labels, linked, removed, unsafe_entries, safe_content = {}, set(), set(), set(), set()

    def is_safe(path):
        return not unsafe_entries & {path, *path.parents}

    def change(name):
        for needed in needs.get(name, ()):
            assert needed in linked and is_safe(needed), f"{name} was changed before {needed} was safe"
        unsafe_entries.add(name)

    for call in (call for call in calls if call.succeeded):
        labels |= {f"/proc/self/fd/{number}": Path(path) for number, path in _DESCRIPTOR.findall(call.line)}
        entries = [labels.get(name) or Path(folder, name) for folder, name in _ENTRY.findall(call.line)]
        if call.name in _CHANGES_CONTENT:
            safe_content.discard(call.target)
        elif call.name == "fsync":
            safe_content.add(call.target)
            unsafe_entries -= {entry for entry in unsafe_entries if entry.parent == call.target}
        elif call.name == "mkdirat":
            unsafe_entries.add(entries[0])
        elif call.name == "linkat":
            source, name = entries
            assert source in safe_content, f"{name} was linked before its content was synced"
            safe_content.remove(source)
            linked.add(name)
            change(name)
        elif call.name.startswith("rename"):
            linked.remove(entries[0])
            linked.add(entries[1])
            change(entries[1])
        elif call.name == "unlinkat" and entries[0] in linked:
            for asset in (asset for asset, needed in needs.items() if entries[0] in needed):
                assert asset not in linked and asset not in unsafe_entries, f"{asset} could outlive its record"
            linked.remove(entries[0])
            unsafe_entries.add(entries[0])
        elif call.name == "unlinkat" and "/site/" in str(entries[0]):
            removed.add(entries[0])
            change(entries[0])
    if finished:
        assert linked | removed
        assert not [path for path in linked | removed if not is_safe(path)], "success was reported before it was safe"
