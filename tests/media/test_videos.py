"""Videos as they really come, through site_add_media."""

import io
import random

import av
import pytest
from PIL import Image

from provider_mcp.demo.simulator.footage import mp4


def frames(size, count=30):
    """Red on the left and blue on the right at first, then green."""
    first = Image.new("RGB", size, (30, 30, 220))
    first.paste((220, 30, 30), (0, 0, size[0] // 2, size[1]))
    return [first] + [Image.new("RGB", size, (30, 220, 30))] * (count - 1)


async def add(tools, web, body):
    web.reply("videos.pexels.com", content=body)
    return await tools.add(await tools.token("videos"), "clip", "content")


def shown_at(path):
    with av.open(path) as video:
        return [frame.time for frame in video.decode(video=0)]


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        ((320, 180), {}, (320, 180)),
        ((320, 180), {"fragmented": True, "preset": "veryfast"}, (320, 180)),
        ((320, 180), {"sound": True}, (320, 180)),
        ((180, 320), {"fragmented": True, "sound": True}, (180, 320)),
        ((321, 181), {"sound": True}, (320, 180)),
        ((1920, 1080), {}, (1280, 720)),
        ((320, 180), {"codec": "libx265"}, (320, 180)),
        ((320, 180), {"rotation": -90}, (180, 320)),
    ],
)
async def test_it_comes_out_as_a_silent_streamable_loop(tools, web, size, options, expected):
    body = mp4(frames(size), **options)
    item = await add(tools, web, body)
    assert f'width="{expected[0]}" height="{expected[1]}"' in item.get("html", item)
    assert "autoplay muted loop playsinline" in item["html"]
    assert "note" not in item
    data = (tools.assets / "clip.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert b"moof" not in data
    with av.open(tools.assets / "clip.mp4") as video:
        (stream,) = video.streams
        assert (stream.codec_context.name, stream.pix_fmt, stream.width, stream.height) == (
            "h264",
            "yuv420p",
            *expected,
        )
        assert video.duration / av.time_base == pytest.approx(1.2, abs=0.05)
    times = shown_at(io.BytesIO(body))
    assert shown_at(tools.assets / "clip.mp4") == pytest.approx([time - times[0] for time in times], abs=0.001)
    with Image.open(tools.assets / "clip-poster.webp") as poster:
        assert poster.size == expected
        assert poster.getpixel((10, 10)) == pytest.approx((220, 30, 30), abs=12)
        assert poster.getpixel((poster.width - 10, poster.height - 10)) == pytest.approx((30, 30, 220), abs=12)


async def test_a_heavy_video_is_trimmed_without_a_gap_and_says_so(tools, web):
    chance = random.Random(0)
    noise = (Image.frombytes("RGB", (640, 360), chance.randbytes(640 * 360 * 3)) for _ in range(150))
    body = mp4(noise, crf=21, preset="superfast")
    assert 13 * 2**20 < len(body) < 25 * 2**20
    item = await add(tools, web, body)
    assert 10 * 2**20 < (tools.assets / "clip.mp4").stat().st_size <= 12 * 2**20
    times = shown_at(tools.assets / "clip.mp4")
    assert times == pytest.approx([n / 25 for n in range(len(times))], abs=0.001)
    assert item["note"].startswith(f"Trimmed to its first {round(len(times) / 25, 1):g} seconds")
    assert await tools.add(await tools.token("videos"), "clip", "content") == item


@pytest.mark.parametrize("damage", ["cut", "scrambled"])
async def test_a_bad_video_fails_alone(tools, web, damage):
    body = mp4(frames((320, 180)))
    start, end = body.index(b"mdat") + 4, body.index(b"moov") - 4
    body = body[:-200] if damage == "cut" else body[:start] + b"\xff" * (end - start) + body[end:]
    assert "corrupt" in (await add(tools, web, body))["error"]
    assert not list(tools.project.iterdir())
    assert (await tools.add(await tools.token()))["status"] == "added"
