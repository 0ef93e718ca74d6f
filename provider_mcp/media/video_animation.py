"""Reads an animation as footage, and writes one that cannot be a video as an animated WebP."""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import BinaryIO, NamedTuple

import av
from PIL import Image, ImageSequence

from provider_mcp.core.errors import Refusal
from provider_mcp.media import srgb
from provider_mcp.media.animation import DAMAGE, FORMATS
from provider_mcp.media.plan import VIDEO_BYTES, Size
from provider_mcp.media.video_colour import SRGB
from provider_mcp.media.video_filters import View, shown
from provider_mcp.media.video_source import MAX_DECODED_FRAMES, UPRIGHT, Footage, Sample

MAX_FRAME_PIXELS, MAX_PIXELS = 4096 * 4096, 1000 * 1920 * 1080  # Of one frame, and of all.
MAX_WEBP_PIXELS = 100_000_000  # Of all frames, since Pillow's encoder needs them in memory at once.
_TICK = Fraction(1, 1000)
_SHORTEST_TICKS, _USUAL_TICKS = 11, 100  # Browsers show a frame that has a shorter time for the usual one.
_ENDLESS_PLAYS = 100  # Some programs write a large count for "for ever".
_QUALITY = 80


class AnimatedWebp(NamedTuple):
    content: bytes
    poster: Image.Image  # The frame that shows the most.
    trimmed_to: Fraction | None  # In seconds, if not all of it fits.


@dataclass(frozen=True)
class Animation(Footage):
    is_transparent: bool
    plays: int  # 0 is for ever.

    @classmethod
    def survey(cls, file: BinaryIO) -> Animation:
        """Decodes every frame, since a file may allow for transparency and never use it."""
        samples: list[Sample] = []
        is_transparent, time = False, Fraction(0)
        length = file.seek(0, io.SEEK_END)
        with _opened(file) as image:
            count, size, plays = getattr(image, "n_frames", 1), Size(*image.size), _plays(image)
            pixels = size.width * size.height
            most = min(MAX_DECODED_FRAMES, MAX_PIXELS // pixels) if pixels <= MAX_FRAME_PIXELS else 0
            if count > most:
                raise Refusal(
                    f"The animation has {count:,} frames of {size.width}x{size.height}, and the limit at that size "
                    f"is {most:,}. Export it as an MP4."
                )
            for frame in _frames(image):
                frame.load()
                if frame.has_transparency_data and not is_transparent:
                    is_transparent = frame.convert("RGBA").getchannel("A").getextrema()[0] != 255
                ticks = round(frame.info.get("duration", 0))
                lasts = (ticks if ticks >= _SHORTEST_TICKS else _USUAL_TICKS) * _TICK
                samples.append(Sample(time, lasts, length // count, is_key=not samples, is_hidden=False))
                time += lasts
        return cls(file, samples, size, UPRIGHT, SRGB, len(samples) / time, most, is_transparent, plays)

    @property
    def suits_a_video(self) -> bool:
        return not self.is_transparent and not self.plays

    def decoded(self, entry: int) -> Generator[av.VideoFrame]:
        """Colours are multiplied by their opacity, so that what is hidden does not show when they are scaled."""
        with _opened(self.file) as image:
            for sample, picture in zip(self.samples, _frames(image), strict=False):
                pixels = srgb.converted(picture.convert("RGBA"), image.info, None).convert("RGBA").convert("RGBa")
                frame = av.VideoFrame.from_bytes(pixels.tobytes(), *self.size, "rgba")
                frame.pts, frame.time_base = int(sample.shown / _TICK), _TICK
                yield frame

    def as_webp(self, view: View, start: Fraction, stop: Fraction, xmp: bytes) -> AnimatedWebp:
        pictures, ticks = [], []
        frames = shown(self.frames(start, stop), view, self.colour, "rgba")
        for frame in islice(frames, MAX_WEBP_PIXELS // (view.size.width * view.size.height)):
            pictures.append(Image.frombytes("RGBa", view.size, frame.to_ndarray().tobytes()).convert("RGBA"))
            ticks.append(max(frame.duration, _SHORTEST_TICKS))  # A part may begin or end within a frame.
        webp = io.BytesIO()
        timing = {"append_images": pictures[1:], "duration": ticks, "loop": self.plays}
        pictures[0].save(webp, "WEBP", save_all=True, allow_mixed=True, quality=_QUALITY, xmp=xmp, **timing)
        if webp.tell() > VIDEO_BYTES:
            raise Refusal(f"The animation would be over {VIDEO_BYTES >> 20} MiB. Give a shorter duration_seconds.")
        # The first frame of a logo that draws itself is blank.
        poster = max(pictures, key=lambda picture: round(picture.entropy(), 2))
        return AnimatedWebp(webp.getvalue(), poster, sum(ticks) * _TICK if next(frames, None) else None)


@contextmanager
def _opened(file: BinaryIO) -> Iterator[Image.Image]:
    file.seek(0)
    try:
        yield Image.open(file, formats=FORMATS)
    except DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise Refusal("The animation is cut off or corrupt. Get it again, or use another.") from None


def _frames(image: Image.Image) -> Iterator[Image.Image]:
    """A PNG may begin with a picture for programs that cannot animate it, which is no frame."""
    size = image.size
    for frame in islice(ImageSequence.Iterator(image), int(image.info.get("default_image", False)), None):
        # Pillow enlarges a GIF for a frame that lies outside it. Browsers do not.
        yield frame if frame.size == size else frame.crop((0, 0, *size))


def _plays(image: Image.Image) -> int:
    plays: int = image.info.get("loop", 0)
    if image.format == "GIF":  # It counts the repeats, and plays once if it has no count.
        plays = 0 if image.info.get("loop") == 0 else plays + 1
    return plays if plays < _ENDLESS_PLAYS else 0
