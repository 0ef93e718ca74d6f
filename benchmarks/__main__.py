"""Measures the server beside its peers, against the simulator, and prints Markdown tables."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

import uvloop

from benchmarks import (
    audits,
    clips,
    encoding,
    every_tool,
    faces,
    job,
    leads,
    load,
    page,
    searches,
    start,
    takeover_growth,
)
from benchmarks.rig import Rig
from benchmarks.table import Target, print_table
from tests.support.simulator import Simulator

TARGETS = {
    "job": job.measure,
    "leads": leads.measure,
    "searches": searches.measure,
    "start": start.measure,
    "load": load.measure,
    "encoding": encoding.measure,
    "faces": faces.measure,
    "clips": clips.measure,
    "page": page.measure,
    "audits": audits.measure,
    "adoption": takeover_growth.measure,
}


async def run(parts: list[str]) -> None:
    print(f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}, Python {platform.python_version()}\n")
    with Simulator() as simulator, tempfile.TemporaryDirectory() as scratch:
        rig = Rig(simulator, Path(scratch))
        if chosen := [measure for name, measure in TARGETS.items() if name in parts]:
            await print_table(Target.HEAD, (target.row() for measure in chosen async for target in measure(rig)))
        if "tools" in parts:
            await print_table(every_tool.HEAD, every_tool.measure(rig))


if __name__ == "__main__":
    everything = [*TARGETS, "tools"]
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(everything)}; all unless given")
    parts = parser.parse_args().parts or everything
    if unknown := set(parts) - set(everything):
        parser.error(f"no part named {', '.join(unknown)}")
    uvloop.run(run(parts))
