"""A GIF, or an animated WebP, PNG or AVIF, still moves."""

import io

import av
import pytest
from PIL import Image, ImageSequence

from provider_mcp.core.errors import Refusal
from provider_mcp.media import animation, video_animation
from tests.support import clips
from tests.support.clients import SLUG

TIMES = [40, 500, 20, 130]


def saved(pictures, kind="GIF", **options):
    output = io.BytesIO()
    pictures[0].save(output, kind, save_all=True, append_images=pictures[1:], **{"duration": TIMES} | options)
    return output.getvalue()


def numbered():
    return [frame.to_image() for frame in clips.numbered(4)]


def sticker(size=(61, 41)):
    """A red square that moves to the right, over nothing. What is hidden is green."""
    pictures = [Image.new("RGBA", size, (0, 255, 0, 0)) for _ in TIMES]
    for n, picture in enumerate(pictures):
        picture.paste((255, 0, 0, 255), (10 * n, 0, 10 * n + 10, 10))
    return pictures


def webp_frames(path):
    with Image.open(path) as image:
        pictures = [(frame.convert("RGBA"), frame.info["duration"]) for frame in ImageSequence.Iterator(image)]
        return [picture for picture, _ in pictures], [time for _, time in pictures], image.info["loop"]


@pytest.mark.parametrize("kind", animation.FORMATS)
def test_an_opaque_loop_becomes_a_clip_with_its_frame_times(tmp_path, kind):
    body = saved([picture.convert("RGBA") for picture in numbered()], kind, loop=0)
    assert animation.moves(io.BytesIO(body))
    assert "autoplay muted loop" in clips.html(clips.cut(tmp_path, body))
    assert clips.played(tmp_path / "clip.mp4") == [(0, 0), (0.04, 1), (0.54, 2), (0.56, 3)]
    with av.open(tmp_path / "clip.mp4") as file:
        assert file.duration / av.time_base == pytest.approx(0.69)


@pytest.mark.parametrize("body", [saved(numbered()[:1], duration=9), saved(numbered(), "MPO"), b"GIF89a", b""])
def test_nothing_else_counts_as_moving(body):
    assert not animation.moves(io.BytesIO(body))


def test_frames_with_no_time_get_a_tenth_of_a_second_as_in_browsers(tmp_path):
    clips.cut(tmp_path, saved(numbered(), loop=0, duration=[0, 10, 20, 0]), start_seconds=0.05)
    assert clips.played(tmp_path / "clip.mp4") == [(0, 0), (0.05, 1), (0.15, 2), (0.17, 3)]


@pytest.mark.parametrize(("kind", "options"), [("GIF", {"disposal": 2}), ("WEBP", {"lossless": True}), ("PNG", {})])
def test_a_transparent_one_stays_a_transparent_picture(tmp_path, kind, options):
    html = clips.html(clips.cut(tmp_path, saved(sticker(), kind, loop=0, **options)))
    assert html == (
        '<picture><source media="(prefers-reduced-motion:reduce)" srcset="clip-poster.webp">'
        '<img src="clip-animated.webp" width="61" height="41" alt="A clip" loading="lazy"></picture>'
    )
    pictures, times, plays = webp_frames(tmp_path / "clip-animated.webp")
    assert [picture.getbbox() for picture in pictures] == [(10 * n, 0, 10 * n + 10, 10) for n in range(4)]
    assert (times, plays) == (TIMES, 0)
    with Image.open(tmp_path / "clip-poster.webp") as poster:
        assert (poster.n_frames, poster.getbbox()) == (1, (0, 0, 10, 10))


def test_a_transparent_one_is_turned_cropped_and_scaled_with_no_fringe(tmp_path):
    body = saved(sticker((40, 3000)), "WEBP", lossless=True, exact=True)
    clips.cut(tmp_path, body, rotate=270, crop=(0, 0.5, 1, 1), duration_seconds=0.3)
    (first, second), times, _ = webp_frames(tmp_path / "clip-animated.webp")
    assert (first.size, times) == ((1280, 9), [40, 260])
    assert (first.getpixel((1, 7)), second.getpixel((1, 7))[3]) == (pytest.approx((255, 0, 0, 255), abs=8), 0)
    assert all(green < 40 for _, (_, green, _, alpha) in first.getcolors() if alpha > 30)


@pytest.mark.parametrize(
    ("kind", "options", "plays"), [("GIF", {}, 1), ("GIF", {"loop": 2}, 3), ("WEBP", {"loop": 2}, 2)]
)
def test_one_that_stops_stops_after_as_many_plays(tmp_path, kind, options, plays):
    clips.cut(tmp_path, saved(numbered(), kind, **options))
    assert webp_frames(tmp_path / "clip-animated.webp")[1:] == (TIMES, plays)


def test_the_poster_of_one_that_begins_blank_is_not_blank(tmp_path):
    clips.cut(tmp_path, saved([Image.new("RGBA", (61, 41)), *sticker()[1:]], "PNG"))
    with Image.open(tmp_path / "clip-poster.webp") as poster:
        assert poster.getbbox() == (10, 0, 20, 10)


@pytest.mark.parametrize("role", ["portrait", "social", "logo", "icon"])
async def test_a_role_that_cannot_move_says_so(tools, role):
    (tools.project / "loop.gif").write_bytes(saved(numbered(), loop=0))
    item = {"source": "loop.gif", "name": "loop", "role": role}
    (added,) = (await tools.ok("site_add_media", project_slug=SLUG, items=[item]))["items"]
    assert "Its animation is left out." in added["note"]


async def test_a_kept_animation_moves_or_stands_still_as_its_new_role_says(tools):
    async def add(**item):
        (added,) = (await tools.ok("site_add_media", project_slug=SLUG, items=[item]))["items"]
        return added.get("html") or added["error"]

    (tools.project / "loop.gif").write_bytes(saved(numbered(), loop=0))
    logo = await add(name="loop", source="loop.gif", role="logo")
    assert logo.startswith("<img")
    assert await add(name="loop", source="loop") == logo
    assert await add(name="loop", replace=True) == logo
    assert (await add(name="renamed", source="loop")).startswith("<img")
    assert (await add(name="other", source="loop", role="card")).startswith("<video")

    assert (await add(name="loop", role="card", replace=True)).startswith("<video")
    assert sorted(file.name for file in tools.assets.glob("loop*")) == ["loop-poster.webp", "loop.mp4"]
    assert (await add(name="loop", replace=True)).startswith("<video")
    assert await add(name="loop", role="logo", replace=True) == logo


def test_a_scrub_is_always_a_video_and_says_what_became_of_transparency(tmp_path):
    rendered = clips.cut(tmp_path, saved(sticker(), "WEBP"), role="scrub")
    assert (rendered.files[0].ending, rendered.note) == (".mp4", "What was transparent is black.")


def test_a_long_transparent_one_is_trimmed_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(video_animation, "MAX_WEBP_PIXELS", 61 * 41 * 2)
    assert clips.cut(tmp_path, saved(sticker(), "WEBP")).trimmed_to_seconds == 0.5


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (3, 3)])
def test_the_smallest_still_moves(tmp_path, size):
    clips.cut(tmp_path, saved([Image.new("L", size, 60 * n) for n in range(4)], loop=0))
    with av.open(tmp_path / "clip.mp4") as file:
        assert file.streams.video[0].frames == 4


def test_one_that_is_cut_off_or_too_large_is_refused(tmp_path):
    body = saved(numbered(), loop=0)
    with pytest.raises(Refusal, match="cut off"):
        clips.cut(tmp_path, body[:-40])
    with pytest.raises(Refusal, match="4 frames of 9000x9000"):
        clips.cut(tmp_path, body[:6] + (9000).to_bytes(2, "little") * 2 + body[10:])


async def test_the_tool_tells_a_loop_a_sticker_and_a_still_apart(tools):
    bodies = {
        "loop.gif": saved(numbered(), loop=0),
        "sticker.webp": saved(sticker(), "WEBP"),
        "still.gif": saved(numbered()[:1], duration=0),
    }
    for name, body in bodies.items():
        (tools.project / name).write_bytes(body)
    items = [{"source": name, "name": name.partition(".")[0], "alt": "A picture"} for name in bodies]
    loop, transparent, still = (await tools.ok("site_add_media", project_slug=SLUG, items=items))["items"]
    assert loop["html"].startswith("<video ")
    assert '<img src="assets/sticker-animated.webp"' in transparent["html"]
    assert "still-256.webp" in still["html"]
    (tools.site / "index.html").write_text(loop["html"] + transparent["html"] + still["html"])
    assert (await tools.ok("site_media_audit", project_slug=SLUG))["ok"]
