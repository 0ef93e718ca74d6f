"""A silent, streamable H.264 loop and its poster."""

import time
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, BinaryIO

import av
from av.container import InputContainer, OutputContainer
from av.video.stream import VideoStream

from provider_mcp.core.errors import Refusal
from provider_mcp.media import webp
from provider_mcp.media.plan import MAX_PIXELS, VIDEO_BYTES, VIDEO_WIDTH, Clip, Size

ENCODE_SECONDS = 25  # Encoding stops here, and the clip is trimmed to what was done.
_INDEX_BYTES_A_FRAME = 32
_HEADER_BYTES = 8192
_TURNS = {90: [("transpose", "cclock")], 180: [("hflip", ""), ("vflip", "")], 270: [("transpose", "clock")]}

Packets = Iterator["av.Packet[Any] | None"]  # None: there was more, but no time for it.


def render(source: BinaryIO, output: BinaryIO, poster: BinaryIO, *, credit: str, xmp: bytes) -> Clip:
    """Copies the video stream when browsers can play it as it is, and encodes it otherwise."""
    try:
        first = _first_frame(source)
        with _reader(source) as reader, av.open(_path(output), "w", "mp4", {"movflags": "+faststart"}) as writer:
            writer.metadata["copyright"] = credit
            stream = reader.streams.video[0]
            copy = _playable(stream, first)
            trimmed = _write(writer, (_copied if copy else _encoded)(reader, writer, first))
        picture = _first_frame(output).to_image()  # type: ignore[no-untyped-call]
    except (av.FFmpegError, IndexError, StopIteration) as error:
        if isinstance(error, OSError) and error.errno and error.errno > 0:
            raise OSError(error.errno, error.strerror) from None
        for file in source, output:  # FFmpeg can take a failing disk for bad data. Reading tells them apart.
            file.seek(0)
            file.read()
        raise Refusal("The video is cut off or corrupt. Try again, or pick another.") from None
    size = Size(*picture.size)
    webp.save(webp.scaled(picture, [size])[0], poster, xmp)
    return Clip(size, trimmed)


def _path(file: BinaryIO) -> str:
    # Moving the index to the front reopens the file, so FFmpeg needs a name for it.
    return f"/proc/self/fd/{file.fileno()}"


def _reader(file: BinaryIO) -> InputContainer:
    return av.open(_path(file), "r", "mp4", {"max_pixels": str(MAX_PIXELS)}, metadata_errors="ignore")


def _first_frame(file: BinaryIO) -> av.VideoFrame:
    with _reader(file) as reader:
        stream = reader.streams.video[0]
        if stream.codec_context is None:
            raise Refusal("The video's codec is not known. Pick another.")
        if stream.width * stream.height > MAX_PIXELS:
            raise Refusal(f"The video is over the limit of {MAX_PIXELS // 10**6} million pixels. Pick another.")
        return next(reader.decode(stream))


def _playable(stream: VideoStream, frame: av.VideoFrame) -> bool:
    return (
        stream.codec_context.name == "h264"
        and frame.format.name in ("yuv420p", "yuvj420p")
        and frame.width <= VIDEO_WIDTH
        and not (frame.width % 2 or frame.height % 2 or frame.rotation)
        and (stream.sample_aspect_ratio or 1) == 1
    )


def _copied(reader: InputContainer, writer: OutputContainer, first: av.VideoFrame) -> Packets:
    stream, start = reader.streams.video[0], first.pts or 0
    target = writer.add_stream_from_template(stream)
    for packet in reader.demux(stream):
        if packet.is_corrupt:
            raise IndexError("a frame's data is missing")
        if packet.dts is not None and packet.pts is not None:
            # A fragmented file can start late, which would show as a pause in every loop.
            packet.pts, packet.dts = packet.pts - start, packet.dts - start
            packet.stream = target
            yield packet


def _encoded(reader: InputContainer, writer: OutputContainer, first: av.VideoFrame) -> Packets:
    stream = reader.streams.video[0]
    stream.thread_type = "AUTO"
    turn = round(first.rotation) % 360
    width, height = float(first.width * (stream.sample_aspect_ratio or 1)), float(first.height)
    if turn in (90, 270):
        width, height = height, width
    scale = min(1, VIDEO_WIDTH / width)
    size = Size(max(2, round(width * scale) // 2 * 2), max(2, round(height * scale) // 2 * 2))

    graph = av.filter.Graph()
    steps = [*_TURNS.get(turn, []), ("scale", f"{size.width}:{size.height}"), ("setsar", "1"), ("format", "yuv420p")]
    filters = [graph.add(name, arguments or None) for name, arguments in steps]
    graph.link_nodes(graph.add_buffer(template=stream), *filters, graph.add("buffersink")).configure()

    options = {"preset": "veryfast", "crf": "23"}
    target = writer.add_stream("libx264", rate=stream.guessed_rate or Fraction(25), options=options)
    assert isinstance(target, VideoStream)
    target.width, target.height, target.pix_fmt = size.width, size.height, "yuv420p"
    target.codec_context.time_base = stream.time_base or Fraction(1, 90_000)
    for tag in ("colorspace", "color_primaries", "color_trc"):
        setattr(target.codec_context, tag, getattr(stream.codec_context, tag))

    give_up, late = time.monotonic() + ENCODE_SECONDS, False
    for frame in reader.decode(stream):
        frame.pts = (frame.pts or 0) - (first.pts or 0)
        graph.vpush(frame)
        scaled = graph.vpull()
        scaled.pict_type = av.video.frame.PictureType.NONE
        yield from target.encode(scaled)
        if late := time.monotonic() > give_up:
            break
    yield from target.encode()
    if late:
        yield None


def _write(writer: OutputContainer, packets: Packets) -> float | None:
    """Writes what fits the byte limit. Returns the seconds kept if that was not everything."""
    room = VIDEO_BYTES - _HEADER_BYTES
    # A frame that is shown later than all before it starts a group; cutting there leaves no gap.
    group: list[av.Packet[Any]] = []
    start = latest = None
    kept = 0.0
    for packet in packets:
        if packet is None:
            break
        shown = float((packet.pts or 0) * (packet.time_base or 0))
        start = shown if start is None else start
        if latest is None or shown > latest:
            writer.mux(group)
            group, latest, kept = [], shown, shown - start
        room -= packet.size + _INDEX_BYTES_A_FRAME
        if room < 0:
            break
        group.append(packet)
    else:
        writer.mux(group)
        return None
    return round(kept, 1)
