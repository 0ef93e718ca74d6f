"""Reads a clip: its frames, when each is shown, and which way up."""

import math
import os
import struct
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any, BinaryIO, NamedTuple

import av
from av.video.stream import VideoStream

from provider_mcp.core.errors import Refusal
from provider_mcp.media.mp4 import CORRUPT, NO_PICTURE
from provider_mcp.media.plan import MAX_PIXELS, Size
from provider_mcp.media.video_colour import Colour

COPIED_BITS_A_SECOND = 5_000_000  # Above this, as from a camera, encoding again saves most of the bytes.
# Work is bounded by the frames to decode: a minute of 4K at 60 a second, or four times as many of 1080p or less.
MAX_DECODED_PIXELS, MAX_DECODED_FRAMES = 3600 * 3840 * 2160, 14_400
_LEAST_GAP = Fraction(1, 70)  # Thins slow motion to 60 frames a second, and spares a 60 that is uneven.
_THREADS = 2  # Each holds frames of its own, of 100 MB at 8K.


class Turn(NamedTuple):
    """What makes a frame upright, in this order."""

    transpose: bool
    hflip: bool
    vflip: bool

    def then(self, degrees: int) -> Turn:
        """With a clockwise rotation after it."""
        turn = self
        for _ in range(degrees // 90):
            turn = Turn(not turn.transpose, not turn.vflip, turn.hflip)
        return turn


UPRIGHT = Turn(transpose=False, hflip=False, vflip=False)


class Sample(NamedTuple):
    """One stored frame. Times are in seconds."""

    shown: Fraction
    lasts: Fraction
    size: int
    is_key: bool
    is_hidden: bool  # By an edit list, which is how phones trim.


@dataclass(frozen=True)
class Footage(ABC):
    """A recording or an animation. What it says of the picture is true of the first frame."""

    file: BinaryIO
    samples: list[Sample]  # In the order of decoding.
    size: Size  # Upright, in square pixels.
    turn: Turn
    colour: Colour
    rate: Fraction  # The usual number of frames a second.
    most_frames: int  # That one cut may decode.

    @abstractmethod
    def decoded(self, entry: int) -> Generator[av.VideoFrame]:
        """With their times, from the sample of this number on."""

    @cached_property
    def begins(self) -> Fraction:
        return min(sample.shown for sample in self.samples if not sample.is_hidden)

    @cached_property
    def ends(self) -> Fraction:
        last = max(sample for sample in self.samples if not sample.is_hidden)
        return last.shown + (last.lasts or Fraction(1, 25))

    def entry(self, start: Fraction) -> int:
        """The number of the sample from which to decode, to reach `start`."""
        return max((n for n, sample in enumerate(self.samples) if sample.is_key and sample.shown <= start), default=0)

    def reach(self, start: Fraction) -> Fraction:
        """How far the bound on work lets decoding go."""
        most = self.most_frames
        reach = min((sample.shown for sample in self.samples[self.entry(start) + most :]), default=self.ends)
        if reach <= start:
            raise Refusal(f"The video has no keyframe in the {most} frames before start_seconds. Start earlier.")
        return reach

    def frames(self, start: Fraction, end: Fraction) -> Generator[av.VideoFrame]:
        """What is on screen from `start` to `end`, timed from 0."""
        due = -math.inf
        with closing(self.decoded(self.entry(start))) as decoded:
            for frame, following in pairwise(chain(decoded, [None])):
                assert frame is not None
                tick = frame.time_base or Fraction(1)
                first, last = round(start / tick), round(end / tick)
                since = max(frame.pts or 0, first)
                until = min(following.pts or 0, last) if following else last
                if due <= since < until:
                    # A first frame that began earlier is short, which says nothing of the clip's rate.
                    due = max((frame.pts or 0) + int(_LEAST_GAP / tick), since + 1)
                    frame.pts, frame.duration = since - first, until - since
                    yield frame
                if until == last:
                    break
        if due == -math.inf:
            raise Refusal("The part is shorter than a frame. Start earlier, or give a longer duration_seconds.")


@dataclass(frozen=True)
class Recording(Footage):
    """An MP4 or MOV."""

    is_fit_for_web: bool  # Whether its frames could be published as they are stored.

    @classmethod
    def survey(cls, file: BinaryIO) -> Recording:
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
        if all(sample.is_hidden for sample in samples):
            raise Refusal(NO_PICTURE)
        with opened(file) as stream:
            first = first_frame(stream)
            return cls(
                file,
                samples,
                shown_size(stream, first),
                turn_of(first),
                Colour.of(first),
                rate=Fraction(rate.num, rate.den) if (rate := stream.guessed_rate) else Fraction(25),
                most_frames=min(MAX_DECODED_FRAMES, MAX_DECODED_PIXELS // (first.width * first.height)),
                is_fit_for_web=_is_fit_for_web(stream, first),
            )

    def decoded(self, entry: int) -> Generator[av.VideoFrame]:
        with opened(self.file) as stream:
            for frame in _decoded(stream, entry):
                frame.time_base = stream.time_base or Fraction(1)
                yield frame

    @property
    def can_be_copied(self) -> bool:
        seconds = self.ends - self.begins
        return (
            self.is_fit_for_web
            and not any(sample.is_hidden for sample in self.samples)
            and len(self.samples) * _LEAST_GAP <= seconds
            and sum(sample.size for sample in self.samples) * 8 <= COPIED_BITS_A_SECOND * seconds
        )


@contextmanager
def opened(file: BinaryIO) -> Iterator[VideoStream]:
    """Read through Python, so that a failing disk raises its own error. FFmpeg would take it for bad data."""
    file.seek(0)
    options = {"format_whitelist": "mov,matroska", "max_pixels": str(MAX_PIXELS)}
    try:
        with av.open(file, "r", options=options) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, VideoStream) or stream.disposition & av.stream.Disposition.attached_pic:
                raise Refusal(NO_PICTURE)
            if stream.cctx is None:
                raise Refusal("The video's codec is not known. Use a copy in H.264 or HEVC, or another video.")
            if stream.cctx.width * stream.cctx.height > MAX_PIXELS:
                raise Refusal(f"The video is over the limit of {MAX_PIXELS // 10**6} million pixels. Use another.")
            yield stream
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise
        raise Refusal(CORRUPT) from None


def packets(stream: VideoStream) -> Iterator[av.Packet[Any]]:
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


def _is_fit_for_web(stream: VideoStream, frame: av.VideoFrame) -> bool:
    colour = Colour.of(frame)
    return (
        stream.cctx.name == "h264"
        and stream.profile in ("Constrained Baseline", "Baseline", "Main", "High")
        and frame.format.name in ("yuv420p", "yuvj420p")
        and shown_size(stream, frame) == (frame.width, frame.height)
        and not (any(turn_of(frame)) or frame.interlaced_frame)
        and colour == colour.for_web()
    )


def _decoded(stream: VideoStream, skip: int = 0, threads: int = _THREADS) -> Iterator[av.VideoFrame]:
    stream.cctx.thread_type, stream.cctx.thread_count = av.codec.context.ThreadType.FRAME, threads
    # How a decoder hides damage depends on the timing of its threads, so what it notices is refused. H.264's marks
    # such frames, and when strict stumbles over harmless faults. The others tell only when strict.
    strict = {} if stream.cctx.name == "h264" else {"err_detect": "explode"}
    stream.cctx.options = {"max_pixels": str(MAX_PIXELS), **strict}
    for packet in chain(islice(packets(stream), skip, None), [None]):
        for frame in stream.decode(packet):
            if frame.is_corrupt:
                raise Refusal(CORRUPT)
            yield frame
