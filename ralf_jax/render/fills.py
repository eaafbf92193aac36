"""The colours of buttons, badges, underlays and panels."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, UInt8

from ralf_jax.layout.element import Content, Element
from ralf_jax.render.color import BLACK, WHITE, contrast, luminance, rgb
from ralf_jax.render.contrast import LOST_LOGO, readable, shown_on, span_of
from ralf_jax.render.logos import versions_of
from ralf_jax.render.palette import Palette, distance, washes
from ralf_jax.typeset.members import Frame
from ralf_jax.typeset.roles import has_words
from ralf_jax.typeset.style import Style

_BUTTON_DISTANCE, _PANEL_DISTANCE = 0.16, 0.065  # in OKLab, from what is behind
_SEAM_DISTANCE = 0.05  # likewise, from the photo beside a panel
_DIM = 0.12  # a luminance
_ON_DIM, _ON_LIGHT = 3.2, 1.25  # a button's contrast with its ground
# A panel keeps the style's tone, or a brand's colour, if its logo shows this well beside the best tone.
NEARLY_BEST, _NEARLY_BEST_OF_A_BRAND = 0.85, 0.7
_FOG = 0.18, 0.25  # the difference in tone from which a fade is foggy, and how much more spoils a poster
_DIM_TONE, _SHADOW = 0.5, 0.65  # under this tone a fade passes for shade, and only so much of that counts


def choose_fill(
    frame: Frame,
    held: Sequence[Element],
    behind: UInt8[np.ndarray, "pixels 3"],
    palette: Palette,
    used: Sequence[str],
    first: str | None,
) -> str:
    """The first colour that carries what is held and stands out. A button tries `first` first."""
    tone = float(np.median(luminance(behind)))
    is_dim, far, apart = tone < _DIM, _PANEL_DISTANCE, 1.0
    fills = [palette.dark, palette.light] if is_dim else [palette.light, palette.tint, palette.dark]
    if frame != "plate":
        far, apart = _BUTTON_DISTANCE, _ON_DIM if is_dim else _ON_LIGHT
        accents = list(palette.accents)
        if frame == "button":
            fills = [*([first] if first else []), *accents, palette.light, palette.dark]
        else:  # a badge must not look like a second button
            fills = [
                *accents[1:],
                *accents[:1],
                *([] if palette.main else [palette.rich, palette.bright]),
                palette.light,
                palette.dark,
            ]
            apart = min(apart, 2)
        if frame == "button" and not first:
            fills.sort(key=lambda fill: fill in used and fill in accents)

    def merit(fill: str) -> tuple[bool, bool]:
        stands_out = distance(fill, behind) >= far and contrast(span_of(fill)[0], tone) >= apart
        return all(_shown(fill, each.content, palette) >= LOST_LOGO for each in held), bool(stands_out)

    return max([*fills, WHITE, BLACK], key=merit)


def carrying_fill(inks: Sequence[str], palette: Palette) -> str:
    """A quiet colour on which these inks can be read. Black or white always serves inks of one kind."""
    fills = palette.light, palette.dark, WHITE, BLACK
    return max(fills, key=lambda fill: all(readable(ink, [span_of(fill)]) for ink in inks))


def panel_color(
    palette: Palette, style: Style, contents: Sequence[Content], beside: UInt8[np.ndarray, "pixels 3"]
) -> str:
    """The style's tone, unless the logo or a set ink would be lost on it.

    `beside` is the photo's rim. A panel that nearly matches it would look like a seam.
    """
    wanted = palette.panel(style.panel)
    is_dim = span_of(wanted)[0] < 0.3
    others = [palette.tint, palette.light] if is_dim else [palette.panel("deep"), palette.dark]
    fills = [wanted, *([palette.dark] if is_dim else [palette.light, palette.tint]), *others]
    clear = _clear(fills, contents, palette)
    return next(
        (fill for fill in clear if palette.main or distance(fill, beside) >= _SEAM_DISTANCE), clear[0]
    )


def fade_color(palette: Palette, contents: Sequence[Content], under: UInt8[np.ndarray, "h w 3"]) -> str:
    """For a panel that fades over these pixels: the nearest to them on which everything shows."""
    tones, own = under.mean(-1) / 255, washes(under.reshape(-1, 3))
    fills = [palette.main] if palette.main else own
    clear = _clear([*fills, palette.light, palette.dark], contents, palette)
    # A wash has the photo's own hue, so it goes before a plain colour of about its tone.
    clear = [fill for fill in clear if fill in own] or clear
    return min(clear, key=lambda fill: float(_gap(rgb(fill).mean() / 255, tones.mean(), tones.var())))


def fog(
    tone: float, mean: Float[np.ndarray, "*n"], variance: Float[np.ndarray, "*n"]
) -> Float[np.ndarray, "*n"]:
    """How foggy a fade of this tone looks over a ground: 0 for not at all, and 1 where it spoils a poster."""
    return (_gap(tone, mean, variance) - _FOG[0]).clip(0) / _FOG[1]


def _gap(
    tone: float, mean: Float[np.ndarray, "*n"], variance: Float[np.ndarray, "*n"]
) -> Float[np.ndarray, "*n"]:
    return (_SHADOW if tone < _DIM_TONE else 1) * np.sqrt((tone - mean) ** 2 + np.maximum(variance, 0))


def _clear(fills: Sequence[str], contents: Sequence[Content], palette: Palette) -> list[str]:
    """Those on which the logo and any set inks show nearly as well as on the best."""
    bare = [each for each in contents if each.role not in (None, "button", "badge")]
    shown = [min((_shown(fill, content, palette) for content in bare), default=1) for fill in fills]
    least = max(shown) * (_NEARLY_BEST_OF_A_BRAND if palette.main else NEARLY_BEST)
    return [fill for fill, each in zip(fills, shown, strict=True) if each >= least]


def _shown(fill: str, content: Content, palette: Palette) -> float:
    """From 0 to 1, how well it shows on this colour."""
    if content.image and not has_words(content):
        return shown_on(versions_of(content), span_of(fill)[0])
    inks = [content.color] if content.color else [palette.light, palette.dark]
    return 1 if any(readable(ink, [span_of(fill)]) for ink in inks) else 0
