"""Makes real MP4 files."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
from av.video.stream import VideoStream
from PIL import Image

from provider_mcp.demo.simulator import scenery

RATE = 25
_SAMPLES_A_SECOND = 48_000


def panning(scene: int, width: int, height: int, frames: int) -> Iterator[Image.Image]:
    """There and back, so that it loops."""
    spare = max(2, width // 16)
    still = scenery.paint(scene, (width + spare, height))
    for index in range(frames):
        left = round(spare * (1 - math.cos(2 * math.pi * index / frames)) / 2)
        yield still.crop((left, 0, left + width, height))


def mp4(
    pictures: Iterable[Image.Image],
    *,
    fragmented: bool = False,
    sound: bool = False,
    rotation: int = 0,
    codec: str = "libx264",
    preset: str = "ultrafast",
    crf: int = 23,
) -> bytes:
    """With the index last, or, if `fragmented`, first and with a duration of 0 as in many Pexels files."""
    flags = {"movflags": "frag_keyframe+empty_moov+default_base_moof"} if fragmented else {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mp4")
        with av.open(str(path), "w", options=flags) as output:
            video = output.add_stream(codec, rate=RATE, options={"preset": preset, "crf": str(crf), "g": str(RATE)})
            assert isinstance(video, VideoStream)
            audio = output.add_stream("aac", rate=_SAMPLES_A_SECOND, layout="mono") if sound else None
            for index, picture in enumerate(pictures):
                if index == 0:
                    video.cctx.width, video.cctx.height = picture.size
                    video.cctx.pix_fmt = "yuv444p" if picture.width % 2 or picture.height % 2 else "yuv420p"
                    if rotation:
                        video.set_display_rotation(rotation)
                frame = av.VideoFrame.from_image(picture)
                # Untagged, like most Pexels files, and so in the matrix that browsers assume for the size.
                matrix = "ITU709" if picture.height >= 720 else "ITU601"
                output.mux(video.encode(frame.reformat(format=video.cctx.pix_fmt, dst_colorspace=matrix)))
                if audio:
                    silence = av.AudioFrame("s16", "mono", _SAMPLES_A_SECOND // RATE)
                    silence.planes[0].update(bytes(silence.planes[0].buffer_size))
                    silence.sample_rate, silence.pts = _SAMPLES_A_SECOND, index * silence.samples
                    output.mux(audio.encode(silence))
            output.mux(video.encode())
            if audio:
                output.mux(audio.encode())
        return path.read_bytes()
