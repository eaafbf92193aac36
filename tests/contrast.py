"""WCAG contrast, measured on a poster's pixels."""

from dataclasses import replace

import numpy as np
from PIL import ImageColor

from ralf_jax.render.raster import to_image
from ralf_jax.render.scene import Words


def wcag(a, b):
    def luminance(color):
        c = np.asarray(color) / 255
        return np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    ratio = (luminance(a) + 0.05) / (luminance(b) + 0.05)
    return np.maximum(ratio, 1 / ratio)


def worst_contrasts(poster):
    """Each text with its lowest contrast against the pixels that its ink covers."""
    for index, layer in enumerate(poster.layers):
        *under, words = layer.marks
        if isinstance(words, Words):
            before = (*poster.layers[:index], replace(layer, marks=tuple(under)))
            behind = np.asarray(to_image(replace(poster, layers=before)))
            only = replace(layer, marks=(replace(words, color="#000000"),))
            inked = np.asarray(to_image(replace(poster, layers=(only,))))[..., 0] < 200
            yield words, wcag(ImageColor.getrgb(words.color), behind[inked]).min()
