"""The AV1 that comes before a clip's H.264, and its sound."""

import io
import os
import re
import subprocess
import sys

import av
import numpy as np
import pytest

from provider_mcp.core.errors import Refusal
from provider_mcp.media import video_output
from provider_mcp.media.cut import Rendered, Rendition
from tests.support import clips

BOTH = "clip.mp4", "clip-av1.mp4"


def timing(path):
    """The time of each frame, and the length."""
    with av.open(path) as file:
        stream = file.streams.video[0]
        return [round(frame.time, 3) for frame in file.decode(stream)], float(stream.duration * stream.time_base)


def heard(path):
    """When the tone starts and ends, and how long the track is."""
    with av.open(path) as file:
        stream = file.streams.audio[0]
        assert (stream.cctx.name, stream.cctx.rate, stream.start_time) == ("aac", 48_000, 0)
        assert stream.cctx.channels <= 2
        samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(stream)])
        return *np.flatnonzero(abs(samples) > 0.1)[[0, -1]] / 48_000, float(stream.duration * stream.time_base)


def test_the_av1_is_the_first_source_and_shows_the_same_in_fewer_bytes(tmp_path):
    html = clips.html(clips.cut(tmp_path, clips.scene()))
    assert re.findall(r'<source src="(.*?)"(?: type="(.*?)")?', html) == [
        ("clip-av1.mp4", "video/mp4;codecs=av01.0.00M.08"),
        ("clip.mp4", ""),
    ]
    h264, av1 = ((tmp_path / name).read_bytes() for name in BOTH)
    assert len(av1) < 0.85 * len(h264)
    assert av1.index(b"moov") < av1.index(b"mdat")
    with av.open(tmp_path / BOTH[0]) as first, av.open(tmp_path / BOTH[1]) as second:
        for one, other in zip(first.decode(video=0), second.decode(video=0), strict=True):
            assert (one.time, one.colorspace, one.color_range) == (other.time, other.colorspace, other.color_range)
            assert abs(one.to_ndarray().astype(int) - other.to_ndarray()).mean() < 3


def test_both_keep_uneven_times(tmp_path):
    clips.cut(tmp_path, clips.scene(30, tuple(n / 25 + 0.5 * (n > 10) for n in range(30))), duration_seconds=1.63)
    times = [round(n / 25 + 0.5 * (n > 10), 3) for n in range(29)]
    assert [timing(tmp_path / name) for name in BOTH] == [(times, 1.63)] * 2


@pytest.mark.parametrize("part", [{}, {"start_seconds": 0.04}], ids=["copied", "encoded"])
def test_both_end_together_at_the_limit_on_bytes(tmp_path, monkeypatch, part):
    body = clips.with_sound(clips.scene(60))
    clips.cut(tmp_path, body, sound=True, **part)
    room = (tmp_path / "clip.mp4").stat().st_size * 3 // 4
    monkeypatch.setattr(video_output, "_ROOM", room)
    monkeypatch.setattr("provider_mcp.media.video._CLEARLY_SMALLER", 2)
    rendered = clips.cut(tmp_path, body, sound=True, **part)
    assert 1 < rendered.trimmed_to_seconds < 2
    assert (tmp_path / "clip.mp4").stat().st_size < room + 8192
    assert timing(tmp_path / BOTH[0]) == timing(tmp_path / BOTH[1])
    assert heard(tmp_path / BOTH[1])[2] == pytest.approx(rendered.trimmed_to_seconds, abs=0.06)


def test_there_is_no_av1_for_a_scrub_or_where_it_saves_little(tmp_path):
    assert not clips.cut(tmp_path, clips.scene(), role="scrub").of("av1")
    chance = np.random.default_rng(0)
    noise = [av.VideoFrame.from_ndarray(chance.integers(0, 255, (270, 320), "u1"), "yuv420p") for _ in range(6)]
    squeezed = clips.clip(noise, rate=5, options={"crf": "45"})
    assert len(squeezed) > 32_000
    assert not clips.cut(tmp_path, squeezed).of("av1")


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_cores_and_no_thread_takes_a_real_time_priority(tmp_path):
    script = """if True:
        import os, pathlib, sys
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[2])])
        from tests.support import clips
        clips.video._CLEARLY_SMALLER = 2
        folder = pathlib.Path(sys.argv[1])
        clips.cut(folder, (folder / "source").read_bytes(), sys.argv[2], sound=True, start_seconds=0.04)
        assert os.sched_getscheduler(0) == os.SCHED_OTHER"""
    (tmp_path / "source").write_bytes(clips.with_sound(clips.scene()))
    for cores in "1", "64":
        subprocess.run(
            [sys.executable, "-c", script, tmp_path, cores], check=True, env=os.environ | {"PYTHONPATH": "."}
        )
    for ending in ".mp4", "-av1.mp4", "-poster.webp":
        assert (tmp_path / f"1{ending}").read_bytes() == (tmp_path / f"64{ending}").read_bytes()


def test_damage_midway_in_a_clip_that_would_be_copied_is_refused(tmp_path):
    body = bytearray(clips.scene())
    with av.open(io.BytesIO(body)) as file:
        key = [packet for packet in file.demux() if packet.is_keyframe][4]
    body[key.pos + 6 : key.pos + key.size] = b"\xff" * (key.size - 6)
    with pytest.raises(Refusal, match="corrupt"):
        clips.cut(tmp_path, bytes(body))


def test_a_clip_that_an_earlier_release_made_has_its_one_source():
    stored = Rendered((Rendition(".mp4", "video", 320, 180), Rendition("-poster.webp", "poster", 320, 180)))
    assert clips.html(stored, role="hero") == (
        '<video poster="clip-poster.webp" width="320" height="180" aria-label="A clip" autoplay muted loop playsinline>'
        '<source src="clip.mp4" media="(prefers-reduced-motion:no-preference)"></video>'
    )


@pytest.mark.parametrize(
    "track",
    [{}, {"codec": "pcm_s16le", "layout": "mono", "rate": 8000}, {"layout": "5.1"}, {"begins": 0.4}],
    ids=["stereo", "telephone", "surround", "late"],
)
def test_sound_stays_in_step_with_a_part(tmp_path, track):
    body = clips.with_sound(clips.clip(clips.numbered(50)), loud=(0.7, 1.1), **track)
    rendered = clips.cut(tmp_path, body, sound=True, start_seconds=0.2, duration_seconds=1.2)
    assert heard(tmp_path / "clip.mp4") == pytest.approx((0.5, 0.9, 1.2), abs=0.03)
    assert rendered.note is None


def test_a_clip_with_sound_has_it_in_both_files_and_waits_for_the_visitor(tmp_path):
    html = clips.html(clips.cut(tmp_path, clips.with_sound(clips.scene(), loud=(0.2, 1)), sound=True))
    for name in BOTH:
        assert heard(tmp_path / name) == pytest.approx((0.2, 1, 1.2), abs=0.03)
    assert ' controls preload="none"' in html
    assert not re.search("autoplay|muted|loop|media=", html)


@pytest.mark.parametrize(
    ("loud", "arguments", "note"),
    [
        ((0, 1), {}, "Its sound is left out. To keep it"),
        ((0, 1), {"role": "scrub"}, "Its sound is left out."),
        ((0, 1), {"sound": False}, ""),
        ((0, 0), {}, ""),
        ((0, 0.2), {"start_seconds": 0.4}, ""),
        ((0, 0), {"sound": True}, "It has no sound to keep"),
    ],
)
def test_a_silent_clip_has_a_note_only_if_something_is_lost(tmp_path, loud, arguments, note):
    rendered = clips.cut(tmp_path, clips.with_sound(clips.clip(clips.numbered(20)), loud), **arguments)
    assert rendered.note.startswith(note) if note else rendered.note is None
    with av.open(tmp_path / "clip.mp4") as file:
        assert not file.streams.audio
    assert "controls" not in clips.html(rendered)


def test_sound_that_cannot_be_read_matters_only_when_it_is_wanted(tmp_path):
    body = clips.with_sound(clips.clip(clips.numbered(5)), codec="pcm_s16le").replace(b"sowt", b"zzzz")
    assert "left out" in clips.cut(tmp_path, body).note
    with pytest.raises(Refusal, match="sound cannot be read"):
        clips.cut(tmp_path, body, sound=True)


def test_a_scrub_refuses_sound(tmp_path):
    with pytest.raises(Refusal, match="cannot have sound"):
        clips.cut(tmp_path, clips.scene(), role="scrub", sound=True)
