"""Reads a clip: its frames, when each is shown, and which way up."""

import os
import struct
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice, pairwise
from typing import Any, BinaryIO, NamedTuple

import av
from av.video.stream import VideoStream

from provider_mcp.core.errors import Refusal
from provider_mcp.media.mp4 import CORRUPT, NO_PICTURE
from provider_mcp.media.plan import MAX_PIXELS, Size

_THREADS = 2  # Each holds frames of its own, of 100 MB at 8K.


class Turn(NamedTuple):
    """What makes a frame upright, in this order."""

    transpose: bool
    hflip: bool
    vflip: bool


class Sample(NamedTuple):
    """One stored frame. Times are in seconds."""

    shown: Fraction
    lasts: Fraction
    size: int
    is_key: bool
    is_hidden: bool  # By an edit list, which is how phones trim.


@dataclass(frozen=True)
class Footage:
    file: BinaryIO
    samples: list[Sample]  # In the order of decoding.
    begins: Fraction
    ends: Fraction

    @classmethod
    def survey(cls, file: BinaryIO) -> "Footage":
        """Goes by the frames, because the duration in a header may be 0, or that of the sound."""
        length = file.seek(0, os.SEEK_END)
        with opened(file) as stream:
            if any(entry.pos + entry.size > length for entry in stream.index_entries):
                raise Refusal(CORRUPT)
            tick = stream.time_base or Fraction(1)
            samples = [
                Sample(
                    (each.pts or 0) * tick, (each.duration or 0) * tick, each.size, each.is_keyframe, each.is_discard
                )
                for each in packets(stream)
            ]
        visible = [sample for sample in samples if not sample.is_hidden]
        if not visible:
            raise Refusal(NO_PICTURE)
        last = max(visible)
        return cls(file, samples, min(visible).shown, last.shown + (last.lasts or Fraction(1, 25)))

    def entry(self, start: Fraction) -> int:
        """The number of the sample from which to decode, to reach `start`."""
        return max((n for n, sample in enumerate(self.samples) if sample.is_key and sample.shown <= start), default=0)

    def frames(self, start: Fraction, end: Fraction, least_gap: Fraction) -> Generator[av.VideoFrame]:
        """What is on screen from `start` to `end`, timed from 0."""
        with opened(self.file) as stream:
            tick = stream.time_base or Fraction(1)
            first, last = round(start / tick), round(end / tick)
            due = first
            for frame, following in pairwise(chain(_decoded(stream, self.entry(start)), [None])):
                assert frame is not None
                since = max(frame.pts or 0, first)
                until = min(following.pts or 0, last) if following else last
                if due <= since < until:
                    # A first frame that began earlier is short, which says nothing of the clip's rate.
                    due = max((frame.pts or 0) + int(least_gap / tick), since + 1)
                    frame.pts, frame.duration, frame.time_base = since - first, until - since, tick
                    yield frame
                if until == last:
                    return


@contextmanager
def opened(file: BinaryIO) -> Iterator[VideoStream]:
    """Read through Python, so that a failing disk raises its own error. FFmpeg would take it for bad data."""
    file.seek(0)
    options = {"format_whitelist": "mov,matroska", "max_pixels": str(MAX_PIXELS)}
    try:
        with av.open(file, "r", options=options, metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, VideoStream) or stream.disposition & av.stream.Disposition.attached_pic:
                raise Refusal(NO_PICTURE)
            if stream.codec_context is None:
                raise Refusal("The video's codec is not known. Use a copy in H.264 or HEVC, or another video.")
            if stream.width * stream.height > MAX_PIXELS:
                raise Refusal(f"The video is over the limit of {MAX_PIXELS // 10**6} million pixels. Use another.")
            yield stream
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise
        raise Refusal(CORRUPT) from None


def packets(stream: VideoStream) -> Iterator["av.Packet[Any]"]:
    assert isinstance(stream.container, av.container.InputContainer)
    for packet in stream.container.demux(stream):
        if packet.is_corrupt:
            raise Refusal(CORRUPT)
        if packet.size:
            yield packet


def first_frame(stream: VideoStream) -> av.VideoFrame:
    for frame in _decoded(stream, threads=1):
        return frame
    raise Refusal(CORRUPT)


def turn_of(frame: av.VideoFrame) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, c, d = struct.unpack_from("=2i4x2i", bytes(matrix)) if matrix else (1, 0, 0, 1)
    return Turn(True, c < 0, b < 0) if abs(b) > abs(a) else Turn(False, a < 0, d < 0)


def shown_size(stream: VideoStream, frame: av.VideoFrame) -> Size:
    """Upright, in square pixels."""
    width = max(1, round(frame.width * (stream.sample_aspect_ratio or 1)))
    return Size(frame.height, width) if turn_of(frame).transpose else Size(width, frame.height)


def _decoded(stream: VideoStream, skip: int = 0, threads: int = _THREADS) -> Iterator[av.VideoFrame]:
    stream.thread_type, stream.thread_count = av.codec.context.ThreadType.FRAME, threads
    # How a decoder hides damage depends on the timing of its threads, so what it notices is refused. H.264's marks
    # such frames, and when strict stumbles over harmless faults. The others tell only when strict.
    strict = {} if stream.codec_context.name == "h264" else {"err_detect": "explode"}
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS), **strict}
    for packet in chain(islice(packets(stream), skip, None), [None]):
        for frame in stream.decode(packet):
            if frame.is_corrupt:
                raise Refusal(CORRUPT)
            yield frame
