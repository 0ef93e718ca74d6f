"""An MP4 that is put together in memory, from copied or encoded frames."""

import heapq
import io
import os
from fractions import Fraction
from typing import Any

import av
from av.bitstream import BitStreamFilterContext
from av.video.stream import VideoStream

from provider_mcp.core.errors import Refusal
from provider_mcp.core.machine import renounce_real_time
from provider_mcp.media import video_source
from provider_mcp.media.plan import VIDEO_BYTES, Size
from provider_mcp.media.video_colour import FULL, Colour
from provider_mcp.media.video_source import Footage, Recording

os.environ["SVT_LOG"] = "1"  # Errors only.
X264 = {"preset": "veryfast", "crf": "23", "profile": "high", "x264-params": "cpu-independent=1"}
_X264_SCRUB = X264 | {"crf": "24", "level": "4.0", "g": "10", "sc_threshold": "0", "bf": "0"}
_X264_THREADS = 4  # Not the number of cores, because the output depends on it.
# The CRF gives x264's VMAF on average. Preset 6 saves a tenth more, for half as much time again.
# One thread takes an eighth less CPU time than two.
_SVT_AV1 = {"preset": "7", "crf": "42", "g": "250", "svtav1-params": "lp=1:hierarchical-levels=4:enable-qm=1:qm-min=4"}
_FAST_START = {"movflags": "+faststart"}
_MOST_RATE = 60
_PAUSE_SECONDS = 0.1  # With B-frames and such pauses, as in screen recordings, players misjudge a clip's length.
_ROOM, _INDEX_BYTES_A_FRAME = VIDEO_BYTES - 8192, 32  # The room is what the headers leave.


class Movie:
    """Holds its packets until `finished`, since where it must end is known only then."""

    def __init__(self) -> None:
        self._file = file = io.BytesIO()
        # FFmpeg opens the file again to move its index to the front.
        self._writer = av.open(file, "w", "mp4", _FAST_START, io_open=lambda *_: io.BytesIO(file.getvalue()))
        self._packets: list[av.Packet[Any]] = []
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self._bytes > _ROOM

    def trim(self, sound_bytes_a_second: int) -> Fraction | None:
        """Drops what does not fit the limit on bytes. Returns the seconds kept if that was not everything."""
        # A frame that is shown later than all before it starts a group; cutting there leaves no gap.
        latest, whole, size = Fraction(0), 0, 0
        for number, packet in enumerate(self._packets):
            if _shown(packet) > latest:
                latest, whole = _shown(packet), number
            size += packet.size + _INDEX_BYTES_A_FRAME
            if size + _ends(packet) * sound_bytes_a_second > _ROOM:
                if not whole:
                    raise Refusal("The first frame lasts too long to keep its sound. Give a shorter duration_seconds.")
                del self._packets[whole:]
                return max(map(_ends, self._packets))
        return None

    def end_at(self, seconds: Fraction) -> None:
        """For a stream that is stored in the order of showing, as AV1 is."""
        self._packets = [packet for packet in self._packets if _shown(packet) < seconds]

    def finished(self, credit: str, sound: bytes | None) -> bytes:
        """`sound` is an MP4 of one track."""
        with self._writer as writer:
            if credit:
                writer.metadata["copyright"] = credit
            tracks = self._packets, self._sound_packets(sound) if sound else []
            for packet in heapq.merge(*tracks, key=lambda packet: (packet.dts or 0) * packet.time_base):
                writer.mux(packet)
        return self._file.getvalue()

    def _keep(self, packet: av.Packet[Any]) -> None:
        self._packets.append(packet)
        self._bytes += packet.size + _INDEX_BYTES_A_FRAME

    def _sound_packets(self, sound: bytes) -> list[av.Packet[Any]]:
        with av.open(io.BytesIO(sound), "r") as reader:
            target = self._writer.add_stream_from_template(reader.streams.audio[0])
            packets = [packet for packet in reader.demux() if packet.size]
            for packet in packets:
                packet.stream = target
        return packets


class Copy(Movie):
    def __init__(self, recording: Recording) -> None:
        super().__init__()
        colour = recording.colour
        with video_source.opened(recording.file) as stream:
            target = self._writer.add_stream_from_template(stream)
            _tag(target, colour)
            # Only slices and their parameters pass: cameras keep their name and position in the other units.
            tags = (
                f"matrix_coefficients={colour.matrix}:video_full_range_flag={colour.range == FULL:d}:"
                f"colour_primaries={colour.primaries}:transfer_characteristics={colour.transfer}"
            )
            cleaner = BitStreamFilterContext(f"filter_units=pass_types=1|5|7|8,h264_metadata={tags}", stream, target)
            start = round(recording.begins / (stream.time_base or 1))
            for original in video_source.packets(stream):
                for packet in cleaner.filter(original):
                    # A fragmented file can start late, which would show as a pause in every loop.
                    packet.pts, packet.dts = (packet.pts or 0) - start, (packet.dts or 0) - start
                    packet.stream, packet.time_base = target, stream.time_base or Fraction(1)
                    self._keep(packet)
                if self.is_full:
                    return


class Encoding(Movie):
    def __init__(self, codec: str, options: dict[str, str], footage: Footage, size: Size) -> None:
        super().__init__()
        rate = min(max(footage.rate.limit_denominator(1001), Fraction(1)), Fraction(_MOST_RATE))
        stream = self._writer.add_stream(codec, rate=rate, options=options)
        assert isinstance(stream, VideoStream)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = *size, "yuv420p"
        stream.cctx.thread_type, stream.cctx.thread_count = av.codec.context.ThreadType.FRAME, _X264_THREADS
        _tag(stream, footage.colour.for_web())
        self._stream = stream
        self._durations: dict[int | None, int] = {}  # By the time of each frame. The encoders lose them.

    @classmethod
    def h264(cls, footage: Footage, size: Size, *, scrub: bool) -> Encoding:
        options = _X264_SCRUB if scrub else X264
        has_pauses = any(sample.lasts > _PAUSE_SECONDS for sample in footage.samples)
        return cls("libx264", options | {"bf": "0"} if has_pauses else options, footage, size)

    @classmethod
    def av1(cls, footage: Footage, size: Size) -> Encoding:
        renounce_real_time()  # Where it may, SVT-AV1 takes the highest priority, and starves the server.
        return cls("libsvtav1", _SVT_AV1, footage, size)

    def add(self, frame: av.VideoFrame | None) -> None:
        """None ends the stream."""
        if frame:
            if not self._stream.cctx.is_open:
                self._stream.cctx.time_base = frame.time_base or Fraction(1)
            frame.pict_type = av.video.frame.PictureType.NONE
            self._durations[frame.pts] = frame.duration
        for packet in self._stream.encode(frame):
            packet.duration = self._durations[packet.pts]
            self._keep(packet)


def av1_codecs(movie: bytes) -> str:
    """Safari plays AV1 only in hardware, and needs the profile, level and depth to tell whether it can."""
    start = movie.index(b"av1C") + len(b"av1C")
    _, profile_and_level, flags = movie[start : start + 3]
    return f"av01.{profile_and_level >> 5}.{profile_and_level & 31:02}{'H' if flags & 128 else 'M'}.08"


def _tag(target: VideoStream, colour: Colour) -> None:
    """Browsers guess differently at missing tags."""
    codec = target.cctx
    codec.colorspace, codec.color_range, codec.color_primaries, codec.color_trc = colour


def _shown(packet: av.Packet[Any]) -> Fraction:
    return (packet.pts or 0) * packet.time_base


def _ends(packet: av.Packet[Any]) -> Fraction:
    return _shown(packet) + (packet.duration or 0) * packet.time_base
