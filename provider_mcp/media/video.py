"""Cuts a recording or an animation into a clip: H.264, AV1 where that is smaller, and a poster."""

import io
import math
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO, NamedTuple

import av
from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media import animation, headline, mp4, video_framing, video_sound, video_source
from provider_mcp.media.cut import Cut, Rendered, Rendition
from provider_mcp.media.video_animation import Animation
from provider_mcp.media.video_colour import Colour
from provider_mcp.media.video_filters import View, picture, shown
from provider_mcp.media.video_output import Copy, Encoding, Movie, av1_codecs
from provider_mcp.media.video_source import Footage, Recording

_SLACK_SECONDS = 0.05  # A part may overshoot by this, as when the length was rounded.
_POSTER_QUALITY = 80
_CLEARLY_SMALLER = 0.85  # Of the H.264's bytes.
_LEAST_BYTES_FOR_AV1, _LEAST_SIDE_FOR_AV1 = 32_000, 64  # From a smaller source there is little to save.
_MOST_STILLS = 8
_NO_SOUND = "It has no sound to keep, so it is a silent loop."


@dataclass(frozen=True)
class _Job:
    """A cut, worked out for its footage. Times are the footage's own."""

    footage: Footage
    cut: Cut
    view: View
    start: Fraction
    stop: Fraction
    credit: str
    has_sound: bool


class _Clip(NamedTuple):
    h264: bytes
    av1: bytes | None
    trimmed_to: Fraction | None  # By the limit on bytes.
    stills: list[av.VideoFrame]


def cut(source: BinaryIO, outputs: Sequence[BinaryIO], cut: Cut, credit: str, xmp: bytes) -> Rendered:
    """Writes the clip, its poster and perhaps the AV1 to `outputs`, in that order."""
    if cut.sound and cut.role == "scrub":
        raise Refusal("A scrub clip never plays, so it cannot have sound. Leave sound out, or give another role.")
    footage = _surveyed(source)
    start, end = _part(footage, cut)
    stop = min(end, footage.reach(start))
    if isinstance(footage, Animation) and not footage.suits_a_video and cut.role != "scrub":
        return _animated_picture(footage, outputs, cut, start, stop, xmp)

    view, position = video_framing.framed(footage, cut, start, stop, even=True)
    is_audible = isinstance(footage, Recording) and video_sound.is_audible(source, start, stop)
    has_sound = is_audible and bool(cut.sound)
    clip = _copied_or_encoded(_Job(footage, cut, view, start, stop, credit, has_sound))
    outputs[0].write(clip.h264)
    first_picture(io.BytesIO(clip.h264)).save(outputs[1], "WEBP", quality=_POSTER_QUALITY, xmp=xmp)
    files = [Rendition(".mp4", "video", *view.size), Rendition("-poster.webp", "poster", *view.size)]
    if clip.av1:
        outputs[2].write(clip.av1)
        files.append(Rendition("-av1.mp4", "av1", *view.size, codecs=av1_codecs(clip.av1)))

    as_it_is = View(video_source.UPRIGHT, view.size)
    stills = [picture(frame, as_it_is, footage.colour.for_web()) for frame in clip.stills]
    return Rendered(
        tuple(files),
        position,
        headline.clip_advice(stills, position) if stills else None,
        _seconds(clip.trimmed_to or (stop - start if stop < end else None)),
        _note(footage, cut, is_audible=is_audible),
        sound=has_sound,
    )


def first_picture(file: BinaryIO) -> Image.Image:
    """The first frame of an MP4, MOV or WebM, upright and in sRGB."""
    with video_source.opened(file) as stream:
        frame = video_source.first_frame(stream)
        frame.time_base = Fraction(1)
        view = View(video_source.turn_of(frame), video_source.shown_size(stream, frame))
        return picture(frame, view, Colour.of(frame))


def _surveyed(source: BinaryIO) -> Footage:
    if animation.moves(source):
        return Animation.survey(source)
    mp4.measure(source)
    return Recording.survey(source)


def _part(footage: Footage, cut: Cut) -> tuple[Fraction, Fraction]:
    length, skipped = footage.ends - footage.begins, Fraction(str(cut.start_seconds or 0))
    wanted = length - skipped if cut.duration_seconds is None else Fraction(str(cut.duration_seconds))
    if not 0 <= skipped < length or not 0 < wanted <= length - skipped + _SLACK_SECONDS:
        raise Refusal(
            f"The part is outside the clip, which is {math.floor(length * 100) / 100:g} seconds long. "
            "Keep start_seconds plus duration_seconds within that."
        )
    return footage.begins + skipped, min(footage.begins + skipped + wanted, footage.ends)


def _animated_picture(
    footage: Animation, outputs: Sequence[BinaryIO], cut: Cut, start: Fraction, stop: Fraction, xmp: bytes
) -> Rendered:
    """A video has no transparency, and its markup loops for ever."""
    view, position = video_framing.framed(footage, cut, start, stop, even=False)
    webp, poster, kept = footage.as_webp(view, start, stop, xmp)
    outputs[0].write(webp)
    poster.save(outputs[1], "WEBP", quality=_POSTER_QUALITY, xmp=xmp)
    files = Rendition("-animated.webp", "video", *view.size), Rendition("-poster.webp", "poster", *view.size)
    note = _NO_SOUND if cut.sound else None
    # Pages fit a drawing with `object-fit: contain`, under which a position would push it aside.
    return Rendered(files, position if cut.focus else None, trimmed_to_seconds=_seconds(kept), note=note)


def _copied_or_encoded(job: _Job) -> _Clip:
    """Copies the video stream when it is already what is wanted, and encodes it otherwise."""
    footage, is_scrub = job.footage, job.cut.role == "scrub"
    is_whole = (job.start, job.stop, job.view) == (footage.begins, footage.ends, View(footage.turn, footage.size))
    if isinstance(footage, Recording) and footage.can_be_copied and is_whole and not is_scrub:
        with suppress(Refusal, av.FFmpegError):  # Decoders forgive headers and times that cannot be copied.
            return _clip(job, Copy(footage))
    return _clip(job, Encoding.h264(footage, job.view.size, scrub=is_scrub))


def _clip(job: _Job, h264: Movie) -> _Clip:
    footage, sound_bytes = job.footage, video_sound.MOST_BYTES_A_SECOND * job.has_sound
    av1 = Encoding.av1(footage, job.view.size) if _is_worth_av1(job) else None
    stills = _Stills() if job.cut.role == "hero" else None
    if isinstance(h264, Encoding):
        _feed(job, job.stop, [h264, av1, stills], until_full=h264)
        kept = h264.trim(sound_bytes)
    else:
        kept = h264.trim(sound_bytes)
        _feed(job, job.start + kept if kept else job.stop, [av1, stills], until_full=av1)
    seconds = kept or job.stop - job.start
    sound = video_sound.track(footage.file, job.start, job.start + seconds) if job.has_sound else None
    usual, smaller = h264.finished(job.credit, sound), None
    if av1 and not av1.is_full:
        av1.end_at(seconds)
        smaller = av1.finished(job.credit, sound)
    is_smaller = smaller and len(smaller) <= _CLEARLY_SMALLER * len(usual)
    return _Clip(usual, smaller if is_smaller else None, kept, stills.before(seconds) if stills else [])


def _feed(job: _Job, stop: Fraction, receivers: list[Encoding | _Stills | None], until_full: Movie | None) -> None:
    """Decodes each frame once for all `receivers`. It ends early when `until_full` reaches the limit on bytes."""
    if not any(receivers):
        return
    with closing(job.footage.frames(job.start, stop)) as frames:
        for frame in shown(frames, job.view, job.footage.colour, "yuv420p"):
            for receiver in filter(None, receivers):
                receiver.add(frame)
            if until_full and until_full.is_full:
                break
    for receiver in filter(None, receivers):
        if isinstance(receiver, Encoding):
            receiver.add(None)


def _is_worth_av1(job: _Job) -> bool:
    """A scrub does nothing but seek, which is quickest in H.264."""
    samples = job.footage.samples[job.footage.entry(job.start) :]
    return (
        job.cut.role != "scrub"
        and min(job.view.size) >= _LEAST_SIDE_FOR_AV1
        and sum(sample.size for sample in samples if sample.shown < job.stop) >= _LEAST_BYTES_FOR_AV1
    )


class _Stills:
    """A few frames, spread evenly over a clip whose length is not known yet."""

    def __init__(self) -> None:
        self._frames: list[av.VideoFrame] = []
        self._seen, self._step = 0, 1

    def add(self, frame: av.VideoFrame) -> None:
        if self._seen % self._step == 0:
            self._frames.append(frame)
        self._seen += 1
        if len(self._frames) > _MOST_STILLS:
            self._frames, self._step = self._frames[::2], self._step * 2

    def before(self, seconds: Fraction) -> list[av.VideoFrame]:
        return [frame for frame in self._frames if (frame.time or 0) < seconds]


def _seconds(kept: Fraction | None) -> float | None:
    return None if kept is None else round(float(kept), 1)


def _note(footage: Footage, cut: Cut, *, is_audible: bool) -> str | None:
    if cut.sound and not is_audible:
        return _NO_SOUND
    if cut.role == "scrub":
        is_transparent = isinstance(footage, Animation) and footage.is_transparent
        return "What was transparent is black." if is_transparent else "Its sound is left out." if is_audible else None
    if cut.sound is None and is_audible:
        return "Its sound is left out. To keep it, with controls and no autoplay, give sound: true and replace: true."
    return None
