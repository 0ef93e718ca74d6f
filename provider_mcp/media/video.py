"""A silent, streamable H.264 clip and its poster."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import av
from av.bitstream import BitStreamFilterContext
from av.container import OutputContainer
from av.video.stream import VideoStream
from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media import framing, mp4, video_source
from provider_mcp.media.cut import Cut, Rendered, Rendition
from provider_mcp.media.plan import VIDEO_BYTES, VIDEO_WIDTH, Crop, Size, largest_window
from provider_mcp.media.subject import Subject
from provider_mcp.media.video_colour import FULL, Colour
from provider_mcp.media.video_filters import View, shown
from provider_mcp.media.video_source import Footage

LARGEST, LARGEST_SCRUB = Size(VIDEO_WIDTH, 1440), Size(1280, 720)
COPIED_BITS_A_SECOND = 5_000_000  # Above this, as from a camera, encoding again saves most of the bytes.
# Work is bounded by the frames to decode: a minute of 4K at 60 a second, or four times as many of 1080p or less.
MAX_DECODED_PIXELS, MAX_DECODED_FRAMES = 3600 * 3840 * 2160, 14_400
_LEAST_GAP = Fraction(1, 70)  # Thins slow motion to 60 frames a second, and spares a 60 that is uneven.
_SLACK_SECONDS = 0.05  # A part may overshoot by this, as when the length was rounded.
_PAUSE_SECONDS = 0.1  # With B-frames and such pauses, as in screen recordings, players misjudge a clip's length.
_X264 = {"preset": "veryfast", "crf": "23", "profile": "high", "x264-params": "cpu-independent=1"}
_X264_SCRUB = _X264 | {"crf": "24", "level": "4.0", "g": "10", "sc_threshold": "0", "bf": "0"}
_X264_THREADS = 4  # Not the number of cores, because the output depends on it.
_POSTER_QUALITY = 80
_MOMENTS = 4  # At which a crop looks for its subject.
_INDEX_BYTES_A_FRAME = 32
_HEADER_BYTES = 8192
_TOO_SHORT = "The part is shorter than a frame. Start earlier, or give a longer duration_seconds."

Packets = Iterator["av.Packet[Any]"]


def cut(source: BinaryIO, outputs: Sequence[BinaryIO], cut: Cut, credit: str, xmp: bytes) -> Rendered:
    """Copies the video stream when it is already what is wanted, and encodes it otherwise."""
    mp4.measure(source)
    footage = Footage.survey(source)
    start, end = _part(footage, cut)
    with video_source.opened(source) as stream:
        first = video_source.first_frame(stream)
        colour, whole = Colour.of(first), View(video_source.turn_of(first), video_source.shown_size(stream, first))
        crop = _crop(whole.size, cut)
        as_it_is = (start, end) == (footage.begins, footage.ends) and crop.sizes == [whole.size] and cut.role != "scrub"
        copy = as_it_is and _can_copy(footage, stream, first, whole, colour)
        rate = min(stream.guessed_rate or Fraction(25), Fraction(60))
    stop = min(end, _reach(footage, start, first))
    subject = cut.focus or _subject(footage, start, stop, whole, colour, closely=crop.window != whole.size)
    boxes, position = framing.frame(whole.size, {"main": crop}, subject)

    if copy:
        try:
            kept = _write(outputs[0], credit, partial(_copied, footage, colour))
        except (Refusal, av.FFmpegError):  # Decoders forgive headers and times that cannot be copied.
            copy = False
    if not copy:
        view = View(whole.turn, crop.sizes[0], boxes["main"])
        frames = shown(footage.frames(start, stop, _LEAST_GAP), view, colour, "yuv420p")
        x264 = _X264_SCRUB if cut.role == "scrub" else _X264
        if any(sample.lasts > _PAUSE_SECONDS for sample in footage.samples):
            x264 = x264 | {"bf": "0"}
        kept = _write(outputs[0], credit, partial(_encoded, frames, colour.for_web(), rate, x264))
        if kept is None and stop < end:
            kept = stop - start

    poster = first_picture(outputs[0])
    poster.save(outputs[1], "WEBP", quality=_POSTER_QUALITY, xmp=xmp)
    files = Rendition(".mp4", "video", *poster.size), Rendition("-poster.webp", "poster", *poster.size)
    return Rendered(files, position, trimmed_to_seconds=None if kept is None else round(float(kept), 1))


def first_picture(file: BinaryIO) -> Image.Image:
    """The first frame of an MP4, MOV or WebM, upright and in sRGB."""
    with video_source.opened(file) as stream:
        frame = video_source.first_frame(stream)
        frame.time_base = Fraction(1)
        view = View(video_source.turn_of(frame), video_source.shown_size(stream, frame))
        return _picture(frame, view, Colour.of(frame))


def _picture(frame: av.VideoFrame, view: View, colour: Colour) -> Image.Image:
    (picture,) = shown([frame], view, colour, "rgb24")
    return Image.fromarray(picture.to_ndarray())


def _part(footage: Footage, cut: Cut) -> tuple[Fraction, Fraction]:
    length, skipped = footage.ends - footage.begins, Fraction(str(cut.start_seconds or 0))
    wanted = length - skipped if cut.duration_seconds is None else Fraction(str(cut.duration_seconds))
    if not 0 <= skipped < length or not 0 < wanted <= length - skipped + _SLACK_SECONDS:
        raise Refusal(
            f"The part is outside the clip, which is {math.floor(length * 100) / 100:g} seconds long. "
            "Keep start_seconds plus duration_seconds within that."
        )
    return footage.begins + skipped, min(footage.begins + skipped + wanted, footage.ends)


def _reach(footage: Footage, start: Fraction, frame: av.VideoFrame) -> Fraction:
    """How far the bound on work lets decoding go."""
    most = min(MAX_DECODED_FRAMES, MAX_DECODED_PIXELS // (frame.width * frame.height))
    reach = min((sample.shown for sample in footage.samples[footage.entry(start) + most :]), default=footage.ends)
    if reach <= start:
        raise Refusal(f"The video has no keyframe in the {most} frames before start_seconds. Start earlier.")
    return reach


def _crop(whole: Size, cut: Cut) -> Crop:
    window = largest_window(whole, cut.aspect[0] / cut.aspect[1]) if cut.aspect else whole
    return Crop(window, [_within(window, LARGEST_SCRUB if cut.role == "scrub" else LARGEST)])


def _within(size: Size, largest: Size) -> Size:
    scale = min(1, largest.width / size.width, largest.height / size.height)
    return Size(*(max(2, round(side * scale) // 2 * 2) for side in size))


def _subject(
    footage: Footage, start: Fraction, stop: Fraction, whole: View, colour: Colour, *, closely: bool
) -> Subject:
    """In the part's first frame and, for a crop, in a few of its keyframes, which are quick to reach."""
    keys = [each.shown for each in footage.samples if each.is_key and start < each.shown < stop] if closely else []
    moments = {start, *(keys[(len(keys) * n - 1) // (_MOMENTS - 1)] for n in range(1, _MOMENTS) if keys)}
    view, pictures = View(whole.turn, _within(whole.size, LARGEST)), []
    for moment in sorted(moments):
        with closing(footage.frames(moment, stop, _LEAST_GAP)) as frames:
            pictures += [_picture(frame, view, colour) for frame in islice(frames, 1)]
    if not pictures:
        raise Refusal(_TOO_SHORT)
    return Subject(*pictures, closely=closely)


def _can_copy(footage: Footage, stream: VideoStream, frame: av.VideoFrame, whole: View, colour: Colour) -> bool:
    seconds = footage.ends - footage.begins
    return (
        stream.codec_context.name == "h264"
        and stream.profile in ("Constrained Baseline", "Baseline", "Main", "High")
        and frame.format.name in ("yuv420p", "yuvj420p")
        and whole.size == (frame.width, frame.height)
        and not (any(whole.turn) or frame.interlaced_frame)
        and colour == colour.for_web()
        and not any(sample.is_hidden for sample in footage.samples)
        and len(footage.samples) * _LEAST_GAP <= seconds
        and sum(sample.size for sample in footage.samples) * 8 <= COPIED_BITS_A_SECOND * seconds
    )


def _copied(footage: Footage, colour: Colour, writer: OutputContainer) -> Packets:
    with video_source.opened(footage.file) as stream:
        target = writer.add_stream_from_template(stream)
        _tag(target, colour)
        # Only slices and their parameters pass: cameras keep their name and position in the other units.
        tags = (
            f"matrix_coefficients={colour.matrix}:video_full_range_flag={colour.range == FULL:d}:"
            f"colour_primaries={colour.primaries}:transfer_characteristics={colour.transfer}"
        )
        cleaner = BitStreamFilterContext(f"filter_units=pass_types=1|5|7|8,h264_metadata={tags}", stream, target)
        start = round(footage.begins / (stream.time_base or 1))
        for original in video_source.packets(stream):
            for packet in cleaner.filter(original):
                # A fragmented file can start late, which would show as a pause in every loop.
                packet.pts, packet.dts = (packet.pts or 0) - start, (packet.dts or 0) - start
                packet.stream, packet.time_base = target, stream.time_base or Fraction(1)
                yield packet


def _encoded(
    frames: Iterator[av.VideoFrame], colour: Colour, rate: Fraction, x264: dict[str, str], writer: OutputContainer
) -> Packets:
    target = writer.add_stream("libx264", rate=rate, options=x264)
    assert isinstance(target, VideoStream)
    target.thread_type, target.thread_count = av.codec.context.ThreadType.FRAME, _X264_THREADS
    target.codec_context.flags |= av.codec.context.Flags.frame_duration
    _tag(target, colour)
    for frame in frames:
        if not target.codec_context.is_open:
            target.width, target.height, target.pix_fmt = frame.width, frame.height, frame.format.name
            target.codec_context.time_base = frame.time_base or Fraction(1)
        frame.pict_type = av.video.frame.PictureType.NONE
        yield from target.encode(frame)
    if not target.codec_context.is_open:
        raise Refusal(_TOO_SHORT)
    yield from target.encode()


def _tag(target: VideoStream, colour: Colour) -> None:
    """Browsers guess differently at missing tags."""
    target.colorspace, target.color_range, target.color_primaries, target.color_trc = colour


def _write(output: BinaryIO, credit: str, packets: Callable[[OutputContainer], Packets]) -> Fraction | None:
    """Writes what fits the byte limit. Returns the seconds kept if that was not everything."""
    movie = io.BytesIO()

    def reopen(*_: object) -> BinaryIO:
        """FFmpeg reads the file again to move its index to the front."""
        return io.BytesIO(movie.getvalue())

    with av.open(movie, "w", "mp4", {"movflags": "+faststart"}, io_open=reopen) as writer:
        if credit:
            writer.metadata["copyright"] = credit
        kept = _mux(writer, packets(writer))
    output.write(movie.getbuffer())
    return kept


def _mux(writer: OutputContainer, packets: Packets) -> Fraction | None:
    room = VIDEO_BYTES - _HEADER_BYTES
    # A frame that is shown later than all before it starts a group; cutting there leaves no gap.
    group: list[av.Packet[Any]] = []
    latest = kept = Fraction(0)
    for packet in packets:
        time = (packet.pts or 0) * packet.time_base
        if group and time > latest:
            kept = max(((each.pts or 0) + (each.duration or 0)) * each.time_base for each in group)
            writer.mux(group)
            group, latest = [], time
        room -= packet.size + _INDEX_BYTES_A_FRAME
        if room < 0:
            return kept
        group.append(packet)
    writer.mux(group)
    return None
