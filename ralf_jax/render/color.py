"""WCAG luminance and contrast, and the OKLab space in which palettes are built."""

import numpy as np
from jaxtyping import Float, UInt8
from PIL import ImageColor

WHITE, BLACK = "#ffffff", "#000000"

_SRGB = np.arange(256) / 255
_LINEAR = np.where(_SRGB <= 0.04045, _SRGB / 12.92, ((_SRGB + 0.055) / 1.055) ** 2.4)
_LUMINANCE = np.outer([0.2126, 0.7152, 0.0722], _LINEAR).astype(np.float32)
# The two matrices of Björn Ottosson's definition of OKLab.
_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_LAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def rgb(color: str) -> UInt8[np.ndarray, "3"]:
    return np.array(ImageColor.getrgb(color)[:3], np.uint8)


def luminance(pixels: UInt8[np.ndarray, "*pixels 3"]) -> Float[np.ndarray, "*pixels"]:
    return _LUMINANCE[0][pixels[..., 0]] + _LUMINANCE[1][pixels[..., 1]] + _LUMINANCE[2][pixels[..., 2]]


def contrast(
    a: Float[np.ndarray, "*#pixels"] | float, b: Float[np.ndarray, "*#pixels"] | float
) -> Float[np.ndarray, "*pixels"]:
    """The WCAG ratio of two luminances, from 1 to 21."""
    return (np.maximum(a, b) + 0.05) / (np.minimum(a, b) + 0.05)


def oklab(pixels: UInt8[np.ndarray, "*pixels 3"]) -> Float[np.ndarray, "*pixels 3"]:
    return np.cbrt(_LINEAR[pixels] @ _TO_CONES.T) @ _TO_LAB.T


def from_oklch(lightness: float, chroma: float, hue: float) -> str:
    """The sRGB colour of this lightness and hue (in radians) with as much of `chroma` as sRGB can show."""
    chromas = np.linspace(chroma, 0, 32)
    lab = np.stack([np.full(32, lightness), chromas * np.cos(hue), chromas * np.sin(hue)], -1)
    linear = (lab @ np.linalg.inv(_TO_LAB).T) ** 3 @ np.linalg.inv(_TO_CONES).T
    shown = linear[((linear >= 0) & (linear <= 1)).all(-1).argmax()]
    return "#" + np.interp(shown, _LINEAR, np.arange(256)).round().astype(np.uint8).tobytes().hex()
