"""What a team's finished posters show beyond their boxes: how the photo is framed, and their own colours."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, UInt8
from PIL import Image, ImageOps
from pydantic import TypeAdapter
from scipy.ndimage import minimum_filter1d

from ralf_jax.files.cache import Cache
from ralf_jax.layout.element import LOGO, UNDERLAY, Box
from ralf_jax.render.color import oklab, rgb
from ralf_jax.sources.designs import DesignRef
from ralf_jax.sources.drawing import render
from ralf_jax.sources.pictures import read_picture
from ralf_jax.sources.poster import Poster

_SIDE = 720  # pixels of the picture that is looked at
_SAMPLES = 3000  # pixels that stand for an area
_SAME, _ALIKE, _UNLIKE = 0.025, 0.05, 0.1  # in OKLab: within one fill, across posters, and ink from ground
_NOISE = 5  # levels of a channel that a JPEG may add to a flat fill
_PLAIN = 0.85  # of an area has one colour; the rest may be buttons and logos
_LEADING, _NO_PHOTO = 0.4, 0.97  # one colour's share: where it leads, and in a poster of type alone
_LEAST_DEPTH = 0.15  # of the canvas: of a panel, and of the photo beside it
_BANNER_PHOTO = 0.65  # of a banner's height, its photo's least length
_SEAM, _SEAM_ROWS = 0.4, 3  # a photo's edge is straight: this share of a row changes within so many rows
_LEAST_INK = 0.03  # of a text's box
_GREY = 0.03  # a chroma
_MOST_COLORS, _LEAST_POSTERS, _LEAST_SHARE = 5, 3, 0.25  # a house colour is on this many, and this share
_KEPT_TO = 0.8  # of all panels, buttons and coloured inks must have a house colour


class Traits(NamedTuple):
    is_panel: bool | None = None  # its photo lies beside a plain panel; None if no photo is seen
    panel: str | None = None
    buttons: Sequence[str] = ()
    inks: Sequence[str] = ()


_TRAITS = TypeAdapter(Traits)


def traits_of(poster: Poster, is_lettered: bool, cache: Cache) -> Traits:
    """Unless `is_lettered`, a flat picture is a blank canvas."""

    def look() -> bytes:
        if isinstance(poster.image, DesignRef):
            return _TRAITS.dump_json(find_traits(render(poster.image.open(), longest=_SIDE), poster, True))
        assert poster.image
        image = read_picture(poster.image).image
        small = ImageOps.contain(image, (_SIDE, _SIDE)) if max(image.size) > _SIDE else image
        return _TRAITS.dump_json(find_traits(small, poster, is_lettered))

    key = poster.content, list(poster.labels), poster.edges.round(3).tolist(), is_lettered
    return _TRAITS.validate_json(cache.get(key, look))


def find_traits(image: Image.Image, poster: Poster, is_lettered: bool) -> Traits:
    pixels = np.asarray(image)
    boxes = [Box.from_edges(*edges) for edges in poster.edges * np.tile(image.size, 2)]
    texts = [box for box, label in zip(boxes, poster.labels, strict=True) if label not in (LOGO, UNDERLAY)]
    covered, worded = (_mask(each, pixels.shape) for each in (boxes, texts))
    if (ground := _plain(pixels[~covered], _NO_PHOTO)) or covered.all():
        is_panel, panel = None, ground
    else:
        turned = ([np.rot90(each[::2, ::2], turn) for each in (pixels, covered, worded)] for turn in range(4))
        panel = next(filter(None, (_panel_on_top(*each) for each in turned)), None)
        is_panel = panel is not None
    found = [_button_and_ink(pixels, box, covered) for box in texts if is_lettered]
    buttons = [button for button, _ in found if button and not (panel and _is_alike(button, panel))]
    return Traits(is_panel, panel, buttons, [ink for _, ink in found if ink])


def house_palette(posters: Sequence[Traits]) -> list[str]:
    """The few colours that these keep to, the main one first, or none. Black and white inks make none."""
    seen = [(at, color) for at, each in enumerate(posters) for color in dict.fromkeys(_colors(each))]
    if not seen:
        return []
    owners, lab = np.array([at for at, _ in seen]), oklab(np.array([rgb(color) for _, color in seen]))
    is_panel = np.array([color == posters[at].panel for at, color in seen])
    is_fill = is_panel | [color in posters[at].buttons for at, color in seen]
    is_colored = np.hypot(lab[:, 1], lab[:, 2]) > _GREY
    left, kept = np.ones(len(seen), bool), list[np.ndarray]()
    while left.any() and len(kept) < _MOST_COLORS:
        alike = (
            left & (np.linalg.norm(lab - each, axis=-1) < _ALIKE) for each in np.unique(lab[left], axis=0)
        )
        members = max(alike, key=lambda members: len(set(owners[members])))
        if len(set(owners[members])) < max(_LEAST_POSTERS, _LEAST_SHARE * len(posters)):
            break
        kept.append(members)
        left &= ~members
    telling = is_fill | is_colored
    if not any((members & (is_colored | is_panel)).any() for members in kept):
        return []
    if 1 - left[telling].mean() < _KEPT_TO:
        return []
    kept.sort(key=lambda members: (-(members & is_panel).sum(), -(members & is_colored).sum()))
    # Fills are wide, so their colour is truer than that of thin letters.
    truest = (members & is_fill if (members & is_fill).any() else members for members in kept)
    return [_hex(np.array([rgb(seen[at][1]) for at in np.flatnonzero(each)])) for each in truest]


def _colors(traits: Traits) -> list[str]:
    return [*filter(None, [traits.panel]), *traits.buttons, *traits.inks]


def _panel_on_top(
    pixels: UInt8[np.ndarray, "h w 3"], covered: Bool[np.ndarray, "h w"], worded: Bool[np.ndarray, "h w"]
) -> str | None:
    """The colour of a plain band that holds words and ends at a straight edge, unlike a wall or a sky."""
    depth = math.ceil(_LEAST_DEPTH * len(pixels))
    if not (color := _plain(pixels[:depth][~covered[:depth]], _LEADING)):
        return None
    is_other = _differs(pixels, color) & ~covered
    shares = is_other.mean(1)
    span = min(depth, math.ceil(_BANNER_PHOTO * pixels.shape[1]))
    ahead = minimum_filter1d(shares, span, mode="constant", origin=-(span // 2))  # a button ends sooner
    seam = int((ahead >= _SEAM).argmax())
    if seam < max(depth, _SEAM_ROWS) or shares[:seam].mean() > 1 - _PLAIN or not worded[:seam].any():
        return None
    step = shares[seam : seam + _SEAM_ROWS].max() - shares[seam - _SEAM_ROWS]
    return color if step >= _SEAM else None


def _button_and_ink(
    pixels: UInt8[np.ndarray, "h w 3"], box: Box, covered: Bool[np.ndarray, "h w"]
) -> tuple[str | None, str | None]:
    """A button is a plain ground that ends soon after the words. An ink is a colour that the ground lacks."""

    def within(heights: float) -> Bool[np.ndarray, "h w"]:
        margin = heights * box.height
        return _mask([box.grown(margin + 1, margin + 1)], pixels.shape)

    inside, around = pixels[within(0)], pixels[within(0.15) & ~within(0)]
    if not (len(inside) and len(around)):
        return None, None
    # A detector's box is loose, and may pass a button's edge, so the ground is taken from within it.
    ground, beyond = _plain(inside, _LEADING), pixels[within(2) & ~within(1.5) & ~covered]
    if ground and (_distance(around, ground) < _SAME).mean() < 1 - _PLAIN:  # it is a very bold ink
        ground = None
    is_button = ground and len(beyond) and (_distance(beyond, ground) < _SAME).mean() < 1 - _PLAIN
    behind = oklab(rgb(ground)[None] if ground else _some(around, 32))
    inside = _some(inside, _SAMPLES)
    gaps = np.quantile(np.linalg.norm(oklab(inside)[:, None] - behind, axis=-1), 0.1, axis=1)
    # The edges of letters are blends with the ground.
    is_ink = gaps > max(_UNLIKE, 0.8 * np.quantile(gaps, 0.98))
    ink = _plain(inside[is_ink], _LEADING) if is_ink.mean() >= _LEAST_INK else None
    return ground if is_button else None, ink


def _plain(pixels: UInt8[np.ndarray, "n 3"], share: float) -> str | None:
    """The colour of at least this share of them."""
    if not len(pixels):
        return None
    pixels = _some(pixels, _SAMPLES)
    bins = (pixels // 16).astype(int) @ [256, 16, 1]
    color = _hex(pixels[bins == np.bincount(bins).argmax()])
    return color if (_distance(pixels, color) < _SAME).mean() >= share else None


def _some(pixels: UInt8[np.ndarray, "n 3"], most: int) -> UInt8[np.ndarray, "some 3"]:
    return pixels[:: math.ceil(len(pixels) / most)]


def _mask(boxes: Sequence[Box], shape: tuple[int, ...]) -> Bool[np.ndarray, "h w"]:
    mask = np.zeros(shape[:2], bool)
    for box in boxes:
        left, top, right, bottom = (max(0, round(edge)) for edge in box.edges)
        mask[top:bottom, left:right] = True
    return mask


def _distance(pixels: UInt8[np.ndarray, "*pixels 3"], color: str) -> Float[np.ndarray, "*pixels"]:
    """Near black, OKLab makes much of mere noise."""
    return np.where(_differs(pixels, color), np.linalg.norm(oklab(pixels) - oklab(rgb(color)), axis=-1), 0)


def _differs(pixels: UInt8[np.ndarray, "*pixels 3"], color: str) -> Bool[np.ndarray, "*pixels"]:
    return (abs(pixels.astype(np.int16) - rgb(color)) > _NOISE).any(-1)


def _is_alike(a: str, b: str) -> bool:
    return bool(_distance(rgb(a), b) < _ALIKE)


def _hex(pixels: UInt8[np.ndarray, "n 3"]) -> str:
    return "#" + np.median(pixels, 0).round().astype(np.uint8).tobytes().hex()
