"""Videos as they really come. Those that need no server are cut in this process, which is quicker."""

import io
import random
import re

import av
import numpy as np
import pytest
from av.video.frame import PictureType
from PIL import Image

from provider_mcp.demo.simulator.footage import mp4, panning
from provider_mcp.media import video_source
from tests.support import clips
from tests.support.pictures import with_face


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
def test_it_comes_out_as_a_silent_streamable_loop(tmp_path, size, options, expected):
    body = mp4(frames(size), **options)
    rendered = clips.cut(tmp_path, body)
    html = clips.html(rendered)
    assert f'width="{expected[0]}" height="{expected[1]}"' in html
    assert "autoplay muted loop playsinline" in html
    assert rendered.note is None
    data = (tmp_path / "clip.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert b"moof" not in data
    with av.open(tmp_path / "clip.mp4") as video:
        (stream,) = video.streams
        assert (stream.cctx.name, stream.cctx.pix_fmt, stream.cctx.width, stream.cctx.height) == (
            "h264",
            "yuv420p",
            *expected,
        )
        assert video.duration / av.time_base == pytest.approx(1.2, abs=0.05)
    times = shown_at(io.BytesIO(body))
    assert shown_at(tmp_path / "clip.mp4") == pytest.approx([time - times[0] for time in times], abs=0.001)
    with Image.open(tmp_path / "clip-poster.webp") as poster:
        assert poster.size == expected
        assert poster.getpixel((10, 10)) == pytest.approx((220, 30, 30), abs=12)
        assert poster.getpixel((poster.width - 10, poster.height - 10)) == pytest.approx((30, 30, 220), abs=12)


@pytest.mark.slow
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


def test_a_light_clip_is_copied_and_a_camera_s_heavy_one_is_encoded(tmp_path):
    chance = np.random.default_rng(0)
    grain = [av.VideoFrame.from_ndarray(chance.integers(110, 140, (540, 640), "u1"), "yuv420p") for _ in range(8)]
    light, heavy = clips.clip(grain, options={"crf": "34"}), clips.clip(grain, options={"crf": "5"})
    clips.cut(tmp_path, light, "light")
    clips.cut(tmp_path, heavy, "heavy")
    assert pixels(tmp_path / "light.mp4") == pixels(io.BytesIO(light))
    assert (tmp_path / "heavy.mp4").stat().st_size < len(heavy) / 2


def pixels(path):
    with av.open(path) as video:
        return [frame.to_ndarray().tobytes() for frame in video.decode(video=0)]


def evenly(numbers, rate=25):
    return [(round(n / rate, 3), number) for n, number in enumerate(numbers)]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize(
    ("part", "numbers"),
    [
        ({"start_seconds": 1.2, "duration_seconds": 1}, range(30, 55)),
        ({"start_seconds": 1.96}, range(49, 75)),  # Stored after the keyframe that follows it.
        ({"duration_seconds": 0.2}, range(5)),
        ({"start_seconds": 2.8, "duration_seconds": 0.23}, range(70, 75)),
    ],
)
def test_a_part_is_exact_to_the_frame(tmp_path, codec, part, numbers):
    rendered = clips.cut(tmp_path, clips.clip(clips.numbered(75), codec=codec, container="mov"), **part)
    assert rendered.trimmed_to_seconds is None
    assert clips.played(tmp_path / "clip.mp4") == evenly(numbers)
    with Image.open(tmp_path / "clip-poster.webp") as poster:
        assert clips.number_of(poster) == numbers[0]


@pytest.mark.parametrize("part", [{"start_seconds": 2}, {"start_seconds": 1, "duration_seconds": 1.1}])
async def test_a_part_outside_the_clip_is_refused_with_its_length(tools, part):
    body = mp4(frames((64, 36), 50), fragmented=True, sound=True, preset="veryfast")
    assert "which is 2 seconds long" in (await clips.add(tools, body, **part))["error"]


def test_what_a_phone_trimmed_away_stays_away(tmp_path):
    body = clips.clip(clips.numbered(40), times=[(n - 10) / 25 for n in range(40)], container="mov")
    clips.cut(tmp_path, body)
    assert clips.played(tmp_path / "clip.mp4") == evenly(range(10, 40))
    with av.open(tmp_path / "clip.mp4") as video:
        assert video.streams.video[0].frames == 30


def test_an_uneven_clip_keeps_its_timing_and_starts_with_the_frame_on_screen(tmp_path):
    body = clips.clip(
        [clips.numbered(3)[min(n, 2)] for n in range(6)], times=[0, 0.04, 1, 1.1, 1.12, 2], options={"bf": "0"}
    )
    clips.cut(tmp_path, body, start_seconds=0.5)
    assert clips.played(tmp_path / "clip.mp4") == [(0, 1), (0.5, 2), (0.6, 2), (0.62, 2), (1.5, 2)]
    with av.open(tmp_path / "clip.mp4") as video:
        assert video.duration / av.time_base == pytest.approx(1.54, abs=0.01)


@pytest.mark.parametrize("trailer", [bytes(3), b"a camera's own notes"])
def test_what_follows_a_whole_recording_is_ignored(tmp_path, trailer):
    clips.cut(tmp_path, clips.clip(clips.numbered(5)) + trailer)
    assert clips.played(tmp_path / "clip.mp4") == evenly(range(5))


def test_slow_motion_is_thinned_to_60_frames_a_second(tmp_path):
    clips.cut(tmp_path, clips.clip(clips.numbered(120), rate=240))
    assert clips.played(tmp_path / "clip.mp4") == evenly(range(0, 120, 4), 60)


def test_a_long_clip_ends_at_the_bound_on_work_and_its_rest_can_be_had(tmp_path, monkeypatch):
    monkeypatch.setattr(video_source, "MAX_DECODED_FRAMES", 30)
    body = clips.clip(clips.numbered(40))
    assert clips.cut(tmp_path, body).trimmed_to_seconds == 1.2
    assert clips.played(tmp_path / "clip.mp4") == evenly(range(30))
    assert clips.cut(tmp_path, body, start_seconds=1.2).trimmed_to_seconds is None


@pytest.mark.parametrize(
    ("size", "expected"), [((1920, 1080), (1280, 720)), ((540, 960), (404, 720)), ((320, 180),) * 2]
)
def test_scrub_has_a_keyframe_every_ten_frames_and_no_b_frames(tmp_path, size, expected):
    rendered = clips.cut(tmp_path, mp4(frames(size, 25)), role="scrub")
    assert "autoplay" not in clips.html(rendered, role="scrub")
    with av.open(tmp_path / "clip.mp4") as video:
        stream = video.streams.video[0]
        assert ((stream.cctx.width, stream.cctx.height), stream.profile, stream.cctx.level) == (expected, "High", 40)
        kinds = "".join(PictureType(frame.pict_type).name for frame in video.decode(stream))
    assert kinds == "IPPPPPPPPPIPPPPPPPPPIPPPP"


@pytest.mark.slow
async def test_an_upright_4k_hdr_clip_is_made_small(tools):
    frame = clips.stripes([[0.5] * 3], (3840, 2160), matrix=9, pixels="yuv420p10le")
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}
    body = clips.clip([frame] * 3, codec="libx265", container="mov", prepare=clips.turned(0, 1, -1, 0), **tags)
    assert 'width="810" height="1440"' in (await clips.add(tools, body, role="hero"))["html"]


@pytest.mark.parametrize("matrix", clips.MATRICES)
def test_aspect_and_focus_apply_to_the_upright_picture(tmp_path, matrix):
    upright = Image.new("RGB", (192, 128), "blue")
    upright.paste("red", (0, 64, 64, 128))
    stored = upright.transpose(clips.MATRICES[matrix]) if clips.MATRICES[matrix] is not None else upright
    frame = av.VideoFrame.from_image(stored).reformat(format="yuv420p")
    body = clips.clip([frame] * 2, prepare=clips.turned(*matrix))
    for name, aspect, size in ("tall", (1, 2), (64, 128)), ("wide", (3, 1), (192, 64)):
        clips.cut(tmp_path, body, name, aspect=aspect, focus=(0.1, 0.9))
        with Image.open(tmp_path / f"{name}-poster.webp") as poster:
            assert poster.size == size
            assert poster.getpixel((32, size[1] - 32)) == pytest.approx((255, 0, 0), abs=5)
            assert poster.getpixel((size[0] - 32, 32)) == pytest.approx((0, 0, 255), abs=5)


def walking(*places):
    """A face that stays a second, and so for one keyframe, at each of `places`."""
    pictures = [with_face(Image.new("RGB", (640, 240), (90, 130, 160)), x, 120, 70) for x in places]
    return mp4(picture for picture in pictures for _ in range(25))


@pytest.mark.parametrize(("places", "part"), [((570,), {}), ((420, 490, 570), {}), ((570, 70), {"start_seconds": 1.5})])
def test_a_crop_keeps_the_face_through_the_part(tmp_path, places, part):
    def skin(file):
        with av.open(file) as video:
            pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
        return min((picture[..., 0] - picture[..., 2] > 40).sum() for picture in pictures)

    body = walking(*places)
    clips.cut(tmp_path, body, aspect=(1, 1), **part)
    assert skin(tmp_path / "clip.mp4") == pytest.approx(skin(io.BytesIO(body)), rel=0.05)


async def test_the_face_or_the_focus_sets_the_position_of_an_uncropped_clip(tools):
    assert re.search(r"object-position:(9\d|100)% ", (await clips.add(tools, walking(570), role="hero"))["html"])
    assert "object-position:20% 30%" in (await clips.add(tools, walking(570), "own", focus=[0.2, 0.3]))["html"]


async def test_dolby_vision_with_no_ordinary_picture_is_refused(tools):
    """Profile 5 has Dolby's units and no colour tags."""
    body = clips.with_dolby_vision(clips.clip([clips.stripes([[0.5] * 3], pixels="yuv420p10le")] * 3, codec="libx265"))
    assert "Dolby Vision profile 5" in (await clips.add(tools, body))["error"]


@pytest.mark.parametrize(("codec", "role"), [("libx264", "hero"), ("libx264", "scrub"), ("libx265", "hero")])
async def test_nothing_tells_where_or_with_what_it_was_filmed(tools, codec, role):
    def as_a_phone(file, stream):
        file.metadata.update(location="+48.8577+002.2950/", make="Pear", creation_time="2026-05-01T10:00:00Z")
        stream.metadata.update(handler_name="Pear Media", encoder="Pear", timecode="10:00:00:00")

    body = clips.clip(clips.numbered(5), codec=codec, container="mov", prepare=as_a_phone)
    # The encoder's note about itself lies inside the stream, where camcorders keep their position.
    body, notes = re.subn(rb"videolan\.org|Multicoreware", lambda found: b"Pear".ljust(len(found[0])), body)
    assert notes
    assert b"+48.8577" in body
    await clips.add(tools, body, role=role)
    for path in tools.assets.iterdir():
        assert not re.search(rb"Pear|48\.8577|loci|\xa9xyz|cprt|XMP", path.read_bytes())
    with av.open(tools.assets / "clip.mp4") as video:
        assert len(video.streams) == 1
        assert "creation_time" not in video.metadata


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
async def test_damage_midway_is_refused(tools, codec):
    moving = [av.VideoFrame.from_image(picture).reformat(format="yuv420p") for picture in panning(0, 320, 180, 40)]
    body = bytearray(clips.clip(moving, codec=codec))
    with av.open(io.BytesIO(body)) as video:
        key = [packet for packet in video.demux() if packet.is_keyframe][1]
    body[key.pos + 6 : key.pos + key.size] = b"\xff" * (key.size - 6)
    assert "corrupt" in (await clips.add(tools, bytes(body), role="scrub"))["error"]


async def test_a_recording_that_was_cut_off_or_has_only_sound_says_so(tools):
    body = clips.clip(clips.numbered(30), container="mov")
    assert "cut off" in (await clips.add(tools, body[: body.index(b"moov") - 100]))["error"]
    sound = io.BytesIO()
    with av.open(io.BytesIO(mp4(frames((64, 36)), sound=True))) as whole, av.open(sound, "w", "mp4") as part:
        stream = part.add_stream_from_template(whole.streams.audio[0])
        for packet in whole.demux(audio=0):
            if packet.size:
                packet.stream = stream
                part.mux(packet)
    assert "holds no video" in (await clips.add(tools, sound.getvalue()))["error"]
    assert not list(tools.project.glob("site/assets/*"))


@pytest.mark.parametrize("rotate", [None, 90, 180, 270])
@pytest.mark.parametrize("matrix", [(0, 1, -1, 0), (-1, 0, 0, 1)])
def test_rotate_then_crop_then_aspect_and_focus_apply_to_the_upright_picture(tmp_path, matrix, rotate):
    wanted = Image.new("RGB", (192, 128), "blue")
    wanted.paste("red", (128, 64, 160, 128))
    upright = wanted.rotate(rotate or 0, expand=True)
    stored = upright.transpose(clips.MATRICES[matrix]) if clips.MATRICES[matrix] is not None else upright
    body = clips.clip([av.VideoFrame.from_image(stored).reformat(format="yuv420p")] * 2, prepare=clips.turned(*matrix))
    clips.cut(tmp_path, body, rotate=rotate, crop=(0.5, 0.5, 1, 1), aspect=(1, 1), focus=(0.9, 0.5))
    with Image.open(tmp_path / "clip-poster.webp") as poster:
        assert poster.size == (64, 64)
        for red in (4, 4), (20, 60):
            assert poster.getpixel(red) == pytest.approx((255, 0, 0), abs=5)
        assert poster.getpixel((44, 4)) == pytest.approx((0, 0, 255), abs=5)


def test_the_advice_on_a_hero_s_text_holds_for_its_brightest_moment(tmp_path):
    def advice(*greys):
        return clips.cut(tmp_path, mp4(Image.new("RGB", (160, 90), (grey,) * 3) for grey in greys), role="hero").text

    dark, brightening = advice(*[30] * 20), advice(*[30] * 16, *[170] * 4)
    assert (dark.color, dark.scrim) == ("white", 0)
    assert brightening.color == "white"
    assert brightening.scrim > 0.25


async def test_the_tool_gives_av1_sound_and_advice_and_a_replacement_leaves_no_old_av1(tools):
    item = await clips.add(tools, clips.with_sound(clips.scene()), role="hero")
    assert item["html"].index("clip-av1.mp4") < item["html"].index("clip.mp4")
    assert "sound: true" in item["note"]
    assert item["text"]["color"] in ("white", "black")
    item = await clips.add(tools, clips.with_sound(clips.clip(clips.numbered(5))), sound=True, rotate=90, replace=True)
    assert 'width="64" height="256"' in item["html"]
    assert " controls " in item["html"]
    assert sorted(path.name for path in tools.assets.iterdir()) == ["clip-poster.webp", "clip.mp4"]
