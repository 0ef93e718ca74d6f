"""What a clip's numbers mean as colours, and how to turn them into those of an ordinary screen.

Tags are the code points of ITU-T H.273. The curves and primaries of SD and HD television all count as sRGB's:
they are close to it, editors set them by habit, and browsers disagree on whether to heed them.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from provider_mcp.core.errors import Refusal

Values = NDArray[np.float64]

BT709, BT601, BT2020 = 1, 6, 9
LIMITED, FULL = 1, 2
_RGB, _UNSPECIFIED, _LINEAR, _DISPLAY_P3, _PQ, _HLG = 0, 2, 8, 12, 16, 18
_MATRICES = {BT709: BT709, 4: 4, 5: BT601, BT601: BT601, 7: 7, BT2020: BT2020}
_D65 = 0.3127, 0.3290
_PRIMARIES = {  # The x and y of red, green and blue.
    BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    _DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
_WHITE_NITS, _PEAK_NITS = 203, 1000  # Of paper and of highlights in HDR, by ITU-R BT.2408.
_PAPER = 0.5  # The share of an ordinary screen's light that HDR's paper white gets.
_BEND = 0.65  # How far the highlights go on straight before they bend towards the peak.
_TABLE_LEVEL = 8  # A Hald table of this level has 64 steps a channel.


class Colour(NamedTuple):
    matrix: int
    range: int
    primaries: int
    transfer: int

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Colour:
        """With missing tags filled in as browsers do."""
        transfer = frame.color_trc if frame.color_trc in _TO_LIGHT else BT709
        is_hdr = transfer in (_PQ, _HLG)
        if frame.color_trc == _UNSPECIFIED and frame.side_data.get("DOVI_RPU_BUFFER"):
            raise Refusal("The video is Dolby Vision profile 5, which has no ordinary picture. Use an HLG or SDR copy.")
        usual = BT2020 if is_hdr else BT709 if frame.height >= 720 else BT601
        matrix = _RGB if frame.format.is_rgb else _MATRICES.get(frame.colorspace, usual)
        primaries = _known(frame.color_primaries, is_hdr=is_hdr)
        levels = FULL if frame.color_range == FULL else LIMITED
        return cls(matrix, levels, primaries, transfer)

    @property
    def is_srgb(self) -> bool:
        return self.primaries == self.transfer == BT709

    def for_web(self) -> Colour:
        """What all browsers know stays as it is. The rest gets BT.601's matrix, which Chromium draws truly even with
        no GPU, where BT.709's saturated blues are up to 12 too dark."""
        return self if self.is_srgb and self.matrix in (BT709, BT601) else Colour(BT601, LIMITED, BT709, BT709)

    def table(self) -> av.VideoFrame:
        """For FFmpeg's haldclut filter: the sRGB colour of each of this clip's RGB values."""
        steps = np.linspace(0, 1, _TABLE_LEVEL**2)
        signal = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1)
        shown = to_srgb(signal, self.primaries, self.transfer)
        side = _TABLE_LEVEL**3
        return av.VideoFrame.from_ndarray((shown * 65535).round().astype(np.uint16).reshape(side, side, 3), "rgb48le")


SRGB = Colour(_RGB, FULL, BT709, BT709)


def to_srgb(signal: Values, primaries: int, transfer: int, peak_nits: float = _PEAK_NITS) -> Values:
    """Red, green and blue lie along the last axis, from 0 to 1. Tags that are not known count as sRGB's."""
    is_hdr = transfer in (_PQ, _HLG)
    light = _TO_LIGHT.get(transfer, _srgb)(signal)
    if is_hdr and peak_nits > _WHITE_NITS:
        light = _tone_mapped(light, peak_nits / _WHITE_NITS)
    gamut = np.linalg.solve(_to_xyz(BT709), _to_xyz(_known(primaries, is_hdr=is_hdr)))
    light = np.einsum("...j,ij->...i", light, gamut).clip(0, 1)
    return np.asarray(np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055))


def _known(primaries: int, *, is_hdr: bool) -> int:
    return primaries if primaries in _PRIMARIES else BT2020 if is_hdr else BT709


def _to_xyz(primaries: int) -> Values:
    x, y = np.array([*_PRIMARIES[primaries], _D65]).T
    xyz = np.stack([x, y, 1 - x - y]) / y
    return np.asarray(xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3]))


def _tone_mapped(light: Values, peak: float) -> Values:
    """As Chromium does it: light up to paper white is dimmed, and the highlights are bent into the room that this
    leaves. The channels keep their ratios, so hues stay."""
    paper = 1 - (1 - _PAPER) * min(1, math.log(peak, _PEAK_NITS / _WHITE_NITS))  # A lower peak needs less room.
    # A Bézier curve from paper white to the peak, which starts in the direction of the straight part below it.
    start, end, along = np.array([1, paper]), np.array([peak, 1]), np.linspace(0, 1, 64)[:, None]
    handle = start * (1 + _BEND * (1 / paper - 1))
    curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * handle + along**2 * end
    brightest = light.max(axis=-1, keepdims=True).clip(1)
    return np.asarray(light * np.interp(brightest, curve[:, 0], curve[:, 1]) / brightest)


def _srgb(signal: Values) -> Values:
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _pq(signal: Values) -> Values:
    root = signal ** (1 / 78.84375)
    nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return np.asarray(nits / _WHITE_NITS)


def _hlg(signal: Values) -> Values:
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    luminance = (scene * _to_xyz(BT2020)[1]).sum(axis=-1, keepdims=True)
    return np.asarray(scene * luminance**0.2 * _PEAK_NITS / _WHITE_NITS)


# From a signal to light, where white is 1.
_TO_LIGHT: dict[int, Callable[[Values], Values]] = {_LINEAR: lambda signal: signal, _PQ: _pq, _HLG: _hlg}
