"""Every tool through every interface, beside the baseline returning the same result."""

import math
from collections.abc import AsyncIterator, Callable, Sequence

from benchmarks.callers import Caller, Command, Json
from benchmarks.cases import cases
from benchmarks.rig import BASELINE, Rig, cost
from provider_mcp.tools.toolbox import TOOLS

HEAD = "Tool", "Input", "Characters", "HTTP", "stdio", "`call`"
WARM_UP = 2
SECONDS, MOST_CALLS = 1, 500  # For each figure.


async def _cpu(caller: Caller, tool: str, arguments: Callable[[], Json]) -> float:
    if isinstance(caller, Command):
        return (await cost(caller, tool, [arguments(), arguments()], callers=1)).cpu
    warm_up = await cost(caller, tool, [arguments() for _ in range(WARM_UP)])
    count = min(math.ceil(SECONDS / warm_up.seconds), MOST_CALLS)
    return (await cost(caller, tool, [arguments() for _ in range(count)])).cpu


async def measure(rig: Rig) -> AsyncIterator[Sequence[str]]:
    rig = rig.apart()
    with rig.http() as http, rig.http(BASELINE) as bare_http:
        async with rig.stdio() as stdio, rig.stdio(BASELINE) as bare_stdio:
            every_case = await cases(rig, http)
            assert {case.tool for case in every_case} == set(TOOLS)
            for tool, size, arguments in every_case:
                text = await http.text(tool, arguments())
                fixed, cells = rig.fixed(text), []
                for ours, baseline in (http, bare_http), (stdio, bare_stdio), (rig.command(), rig.command(BASELINE)):
                    spent, bare = await _cpu(ours, tool, arguments), await _cpu(baseline, "fixed", fixed.copy)
                    cells.append(f"{spent / bare:,.{1 if spent < 10 * bare else 0}f}× ({spent * 1000:,.1f} ms)")
                yield f"`{tool}`", size, f"{len(text):,}", *cells
