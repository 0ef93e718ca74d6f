"""What a Pexels search costs the server and the provider."""

from collections.abc import AsyncIterator
from statistics import median

from benchmarks.rig import BASELINE, CALLERS, Rig, cost, together
from benchmarks.table import Target

TOOL, HOST = "pexels_search_photos", "api.pexels.com"
ROUNDS, CALLS = 15, 200


async def measure(rig: Rig) -> AsyncIterator[Target]:
    rig = rig.apart()
    same = {"query": "harbour at dusk"}
    with rig.http() as ours, rig.http(BASELINE) as baseline:
        rig.simulator.reset(latency=0.1)
        await together(ours.text(TOOL, same) for _ in range(50))
        yield Target("Provider requests, 50 identical searches at once", rig.simulator.count(HOST), most=1)

        fixed = rig.fixed(await ours.text(TOOL, same))
        await cost(baseline, "fixed", [fixed] * 50)
        rig.simulator.reset()
        bare, repeated, new = [], [], []
        for _ in range(ROUNDS):  # In turns, so that a change in the machine's speed meets all three.
            bare.append((await cost(baseline, "fixed", [fixed] * CALLS)).cpu)
            repeated.append((await cost(ours, TOOL, [same] * CALLS)).cpu)
            new.append((await cost(ours, TOOL, [{"query": rig.unique("harbour")} for _ in range(CALLS)])).cpu)
        for what, spent, most in ("repeated", repeated, 1.25), ("new", new, 3):
            ratio = median(mine / theirs for mine, theirs in zip(spent, bare, strict=True))
            detail = f"{median(spent) * 1000:.2f} ms; baseline {median(bare) * 1000:.2f} ms"
            yield Target(f"Server CPU, {what} search, to the baseline", ratio, "×", most, detail=detail)
        connections = rig.simulator.traffic()["connections"].get(HOST, 0)
        yield Target(f"Provider connections, {ROUNDS * CALLS:,} new searches", connections, most=CALLERS)
        detail = f"baseline {baseline.mebibytes():.0f} MiB"
        yield Target("Memory after those searches", ours.mebibytes(), " MiB", 160, detail=detail)
    rig.simulator.reset()
    with rig.http() as ours:
        await ours.text(TOOL, same)
    yield Target("Provider requests, a repeated search after a restart", rig.simulator.count(HOST), most=0)
