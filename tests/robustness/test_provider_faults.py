"""Every provider request of every tool meets every fault, on a real server that is watched for keys."""

import asyncio
import json
import re
import time

import pytest

from provider_mcp.demo import launch
from provider_mcp.providers.http import ATTEMPTS, CONNECTIONS
from provider_mcp.tools.toolbox import MAX_FILE_CALLS, TOOLS
from tests.robustness.targets import targets, using
from tests.robustness.wire import failure, tool_call, watched
from tests.support.clients import SLUG
from tests.support.waiting import until

ADVICE = re.compile(r"try |tell the operator|wait |pick |check |search again|use a |repeat the call", re.IGNORECASE)
SHAPE = "unexpected shape|malformed"
NOT_MEDIA = "wrong type|no readable picture"
STOPPING = "Error: The server is stopping. Repeat the call in a minute; it is safe to repeat."
MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


def status(code, body):
    return "reply", {"status": code, "body": body}, f"HTTP {code}", f"HTTP {code}"


# The simulator's fault and its options, then the cause that an API's and a media host's error must name.
QUICK = {
    **{f"{code}": status(code, "{}") for code in (400, 401, 403, 404, 408, 410, 422, 500, 502, 504, 522)},
    **{f"{code}": status(code, "") for code in (204, 304)},
    "503 page": ("html", {"status": 503}, "HTTP 503", "HTTP 503"),
    "403 page": ("html", {"status": 403}, "HTTP 403", "HTTP 403"),
    "compressed 503": ("reply", {"status": 503, "headers": {"Content-Encoding": "gzip"}}, "HTTP 503", "HTTP 503"),
    "html": ("html", {}, "other than JSON", NOT_MEDIA),
    "empty": ("reply", {}, "other than JSON", "empty file|no readable picture"),
    "a list": ("reply", {"body": "[]"}, "other than JSON", NOT_MEDIA),
    "foreign json": ("reply", {"body": '{"message": "Sign in"}'}, SHAPE, NOT_MEDIA),
    # Whether Python reads JSON this deep depends on the size of its stack.
    "deep json": ("reply", {"body": '{"a":' * 50_000 + "1" + "}" * 50_000}, f"other than JSON|{SHAPE}", NOT_MEDIA),
    "missing fields": ("missing", {}, SHAPE, None),
    "mistyped fields": ("mistyped", {}, SHAPE, None),
    "reset": ("reset", {}, "cut its reply off", "cut its reply off"),
    "cut": ("cut", {}, "cut its reply off", "cut its reply off"),
    "redirect loop": ("redirect_loop", {}, "redirect", "redirected more than 3"),
    **{
        f"redirect to {where}": ("reply", {"status": 302, "headers": {"Location": where}}, "redirect", "redirect")
        for where in ("https://xn--/", "https://[x/", "ftp:x")
    },
    "relative redirect": (
        "reply",
        {"status": 302, "headers": {"Location": "https:x"}},
        "redirect",
        "redirect|HTTP 404",
    ),
    "endless": ("endless", {}, "too large", "too large"),
    "oversized": ("reply", {"headers": {"Content-Length": str(2**40)}}, "too large", "too large"),
    "compressed": ("compressed", {}, "compressed", "compressed"),
}


async def complaint(server, target, cause):
    """What is wrong with the way in which this call fails, if anything."""
    started = time.monotonic()
    text = await server.call(target.tool, **target.arguments)
    error, seconds = failure(text) or "", time.monotonic() - started
    named = target.provider.partition("'")[0] in error and re.search(cause, error) and ADVICE.search(error)
    if not named or seconds >= TOOLS[target.tool].seconds:
        return f"{target.label}, after {seconds:.0f} s: {text[:300]}"
    return None


async def complaints(server, expected):
    found = await asyncio.gather(*(complaint(server, target, cause) for target, cause in expected))
    return "\n".join(filter(None, found))


async def test_without_a_fault_every_target_works_and_every_provider_tool_has_one(fresh):
    every = targets(fresh)
    assert {target.tool for target in every} == {name for name, tool in TOOLS.items() if tool.open_world}
    await asyncio.gather(*(fresh.ok(target.tool, **target.arguments) for target in every))


@pytest.mark.parametrize("name", QUICK)
async def test_a_fault_is_named_and_installs_nothing(shared, simulator, name):
    kind, options, of_api, of_media = QUICK[name]
    expected = [(each, cause) for each in targets(shared) if (cause := of_media if each.is_media else of_api)]
    for target, _ in expected:
        simulator.fail(target.match, kind, **options)
    assert await complaints(shared, expected) == ""
    assert shared.files() == []


async def test_stalls_and_drips_end_inside_the_deadline(shared, simulator):
    expected = []
    for kind in "stall", "drip":
        for target in targets(shared):
            simulator.fail(target.match, kind)
            expected.append((target, "timed out"))
    before = shared.process.num_fds() - len(shared.process.net_connections("all"))
    # Files first, or their lookups would queue behind the stalled ones.
    files = [each for each in expected if each[0].is_media]
    of_files = asyncio.create_task(complaints(shared, files))
    ids = [re.search(r"\d+", target.match)[0] for target, _ in files]
    await until(lambda: all(each in str(simulator.traffic()["requests"]) for each in ids))
    assert await complaints(shared, [each for each in expected if each not in files]) == ""
    assert await of_files == ""
    assert shared.files() == []
    await until(lambda: shared.process.num_fds() - len(shared.process.net_connections("all")) <= before + 2)


@pytest.mark.parametrize("options", [{"status": 503}, {"kind": "reset"}, {"kind": "cut"}], ids=str)
async def test_two_passing_faults_are_outlasted(fresh, simulator, options):
    every = [target for target in targets(fresh) if target.tool != "site_add_media"]
    if "kind" in options:  # A billed request whose reply is lost is not sent again.
        every = [target for target in every if not target.provider.startswith("Google")]
    for target in every:
        simulator.fail(target.match, **{"kind": "reply", "times": ATTEMPTS - 1} | options)
    await asyncio.gather(*(fresh.ok(target.tool, **target.arguments) for target in every))
    assert simulator.traffic()["faults"] == len(every) * (ATTEMPTS - 1)


@pytest.mark.parametrize("headers", [{}, {"Content-Encoding": "gzip"}], ids=["plain", "unreadable"])
async def test_after_a_429_that_provider_is_left_alone(fresh, simulator, headers):
    """Media hosts first, since a paused API would keep calls from reaching them."""
    for is_media in True, False:
        every = [target for target in targets(fresh) if target.is_media == is_media]
        simulator.reset()
        for target in every:
            simulator.fail(target.match, "reply", status=429, headers={"Retry-After": "500"} | headers)
        for _ in range(2):
            faulted = simulator.traffic()["faults"]
            assert await complaints(fresh, [(each, r"Wait at least (500|4\d\d) seconds") for each in every]) == ""
        assert simulator.traffic()["faults"] == faulted > 0


@pytest.mark.parametrize("broken", ["proxy", "certificate"])
async def test_an_unreachable_provider_is_named(tmp_path, simulator, broken):
    nobody = f"http://127.0.0.1:{launch.free_port()}"
    change, cause = {
        "proxy": ({"HTTPS_PROXY": nobody, "https_proxy": nobody}, "could not be reached"),
        "certificate": ({"SSL_CERT_FILE": ""}, "certificate is not trusted"),
    }[broken]
    with watched(tmp_path, simulator.env | change) as server:
        assert await complaints(server, [(each, cause) for each in targets(server) if not each.is_media]) == ""


SLOW = {
    "places.googleapis.com": "place search",
    "maps.googleapis.com": "geocode",
    "api.klipy.com": "GIF search",
    "s.pexels.com": "pexels_download_media photo file",
    "pixabay.com": "Pixabay photo search",
}


@pytest.mark.parametrize("slow", SLOW)
async def test_a_slow_provider_holds_up_no_other_nor_a_stop(fresh, simulator, slow):
    """Its calls never end while the test lasts, so any call that waited for one would find them ended."""
    simulator.fail(slow, "drip")
    # Each is a call of its own, since like searches share one request.
    calls = [next(each for each in targets(fresh) if each.label == SLOW[slow]) for _ in range(MAX_FILE_CALLS)]
    blocked = calls[0]
    waiting = [asyncio.create_task(fresh.call(each.tool, **each.arguments)) for each in calls]
    await until(lambda: simulator.traffic()["faults"] >= CONNECTIONS)
    others = [
        each for each in targets(fresh) if each.provider != blocked.provider and not TOOLS[each.tool].handles_files
    ]
    await asyncio.gather(*(fresh.ok(target.tool, **target.arguments) for target in others))
    (fresh.project / "site").mkdir()
    await fresh.ok("site_media_credits", project_slug=SLUG)
    assert not any(task.done() for task in waiting)
    fresh.process.terminate()
    assert set(await asyncio.gather(*waiting)) == {STOPPING}


@pytest.mark.parametrize("fault", [{"kind": "reply", "status": 503}, {"kind": "reset"}], ids=str)
async def test_retries_in_two_processes_never_pass_the_google_cap(tmp_path, simulator, fault):
    environment = simulator.env | {"NEURAL_LABS_GOOGLE_DAILY_CALLS": "25"}
    simulator.fail("googleapis.com", **fault)
    with watched(tmp_path, environment) as first, watched(tmp_path, environment) as second:
        asked = [("google_places_search", {"query": "cafe"}), ("google_geocode_address", {"address": "1 Main St"})]
        calls = [server.call(tool, **given) for server in (first, second) for tool, given in asked * 7]
        errors = await asyncio.gather(*calls)
    assert simulator.traffic()["faults"] == 25
    assert any("daily cap of 25" in error for error in errors)


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
async def test_a_client_that_hangs_up_leaves_whole_files_and_no_call_behind(fresh, simulator, revision):
    every = [target for target in targets(fresh) if "lookup" not in target.label]
    simulator.reset(latency=2)

    async def hang_up(target):
        call = json.loads(tool_call(target.tool, target.arguments))
        call["params"] |= {"_meta": MODERN} if revision == "2026-07-28" else {}
        headers = {"mcp_protocol_version": revision, "mcp_method": "tools/call", "mcp_name": target.tool}
        request = fresh.request(json.dumps(call).encode(), **headers)
        with await fresh.connect() as midway, await fresh.connect() as waiting:
            midway.writer.write(request[:-10])
            waiting.writer.write(request)
            await until(lambda: target.match.strip("/") in str(simulator.traffic()["requests"]))

    await asyncio.gather(*map(hang_up, every))
    simulator.reset()
    await until(lambda: len(re.findall(r" ok \d+ ms", fresh.log.read_text())) == len(every), 60)
    installed = fresh.files()
    await asyncio.gather(*(fresh.ok(target.tool, **target.arguments) for target in every))
    assert fresh.files() == installed != []


async def test_a_download_that_was_cut_off_completes_when_repeated(fresh, simulator):
    arguments = using("pexels_download_media", fresh, "video", 1)
    simulator.fail("videos.pexels.com", "cut", times=ATTEMPTS)
    assert "cut its reply off" in await fresh.call("pexels_download_media", **arguments)
    done = await fresh.ok("pexels_download_media", **arguments)
    assert fresh.files() == [done["provenancePath"], done["relativePath"]]
