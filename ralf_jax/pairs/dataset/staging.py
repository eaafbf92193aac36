"""Generated posters of up to eight layers, with one planted pair among layers that crowd it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.layout.element import Box
from ralf_jax.pairs.planted import Planted
from ralf_jax.pairs.planted.motifs import CELL, MOTIFS, SHAPES, Motif, MotifKit, filled, placed
from ralf_jax.pairs.rules import TYPES, Pair
from ralf_jax.sources.layers import Layer, LayeredDesign, around

Art = Literal["pair", "decoy", "plain"]
MAX_LAYERS = 8
PURPOSES = {
    "cut-out": "A cut-out of the picture rises over the words, which gives depth.",
    "dimmed": "A bright cut-out of the dimmed picture rises over the words and draws the eye.",
    "panes": "Two panes continue one picture across a gap, so they read as a whole.",
    "zoom": "A close crop beside the wider one shows a detail of the same picture.",
    "mirror": "A mirrored crop answers the same picture, which gives symmetry.",
    "shadow": "A dark offset copy is a shadow that lifts the front layer off the ground.",
    "outline": "An offset outline echoes the front layer and gives it emphasis.",
    "letter": "A graphic stands in for a letter, so the word becomes a picture too.",
}

_MARGIN = 30
_LINES = ("This weekend only", "Doors open at six", "New for the season", "Free entry for all")


def stage(seed: int | Sequence[int], art: Art = "pair", photos: Sequence[Path] = ()) -> Planted:
    """Artwork beside a column of copy. Ids are random, and the copy's layers fall anywhere in the stack."""
    rng = np.random.default_rng(seed)
    studio, wide = MotifKit(rng, photos), rng.random() < 0.5
    kind, pitch = studio.pick(TYPES), CELL + _MARGIN
    motif = _plain(studio) if art == "plain" else MOTIFS[kind](studio, art == "pair")
    size = (pitch + _MARGIN + pitch * np.array([wide, not wide])).tolist()
    art_corner, copy_corner = _MARGIN + pitch * np.outer(rng.permutation(2), [wide, not wide])
    room = (CELL - around([layer.edges for layer in motif.layers])[2:]).clip(0)
    shift = art_corner + (rng.random(2) * room).round()
    artwork = [_moved(layer, shift) for layer in motif.layers]
    ends = artwork[0], artwork[-1]

    # A shadow lies right behind its layer. Other layers may come between any other pair.
    blocks = [artwork] if kind == "overlaying" else [[layer] for layer in artwork]
    behind = [[_panel(studio, studio.pick(ends))]] if rng.random() < 0.6 else []
    over = [[_sticker(studio, studio.pick(ends))]] if rng.random() < 0.6 else []
    spare = int(rng.integers(MAX_LAYERS - 1, MAX_LAYERS + 1)) - 1 - len(artwork) - len(behind) - len(over)
    copy = [[_moved(layer, copy_corner)] for layer in _copy(studio, min(spare, 4))]
    chains = [behind + blocks + over, copy]
    turns = rng.permutation([index for index, chain in enumerate(chains) for _ in chain])
    ground = Image.new("RGBA", (1, 1), tuple(rng.integers(215, 256, 3).tolist()))
    stack = [Layer("", "shape", Box(0, 0, *size), ground)]
    stack += [layer for turn in turns for layer in chains[turn].pop(0)]

    ids = [f"{number:04x}" for number in rng.choice(16**4, len(stack), replace=False)]
    layers = tuple(replace(layer, id=ids[z], z=z) for z, layer in enumerate(stack))
    found = {Pair(kind, *(ids[stack.index(end)] for end in ends)): motif.variant}
    design = LayeredDesign("-".join(map(str, ["planted", *np.atleast_1d(seed)])), size[0], size[1], layers)
    return Planted(design, found if art == "pair" else {}, found if art == "decoy" else {})


def _plain(studio: MotifKit) -> Motif:
    """A picture, with a caption half of the time."""
    width, height = int(studio.rng.integers(170, CELL)), int(studio.rng.integers(170, CELL - 30))
    picture = studio.framed(studio.picture(width, height), studio.pick(SHAPES[:4]))
    layers = [
        placed("image", picture, 0, 0),
        studio.text(width * 3 // 4, 0, height + 8, studio.pick(_LINES)),
    ]
    return Motif(layers[: studio.pick((1, 2))], "plain")


def _panel(studio: MotifKit, layer: Layer) -> Layer:
    """Centred on the layer and a little larger, so it often has the highest IoU and the nearest centre."""
    margin = int(studio.rng.integers(10, _MARGIN))
    width, height = (round(side) + 2 * margin for side in layer.box[2:])
    pale = tuple(180 + channel // 4 for channel in studio.color())
    pixels = filled(studio.mask(studio.pick(SHAPES[:2]), width, height), pale)
    return placed("shape", pixels, layer.box.left - margin, layer.box.top - margin)


def _sticker(studio: MotifKit, layer: Layer) -> Layer:
    side = int(studio.rng.integers(36, 2 * _MARGIN))
    left, top = layer.frame[studio.rng.integers(4)] - side / 2
    return placed("shape", studio.shape(studio.pick(SHAPES), side, side), left, top)


def _copy(studio: MotifKit, count: int) -> list[Layer]:
    """A heading, a line and a button, flush left or centred."""
    rng, centred = studio.rng, studio.rng.random() < 0.5
    layers = [studio.text(int(rng.integers(200, 280)), 0, int(rng.integers(20, 70)))]
    if count in (2, 4):
        layers.append(
            studio.text(int(rng.integers(180, 260)), 0, layers[0].edges[3] + 16, studio.pick(_LINES))
        )
    if count > 2:
        plate = placed("shape", studio.shape("box", 150, 44), 0, layers[-1].edges[3] + 28)
        label = filled(studio.lettering("Book now", 110)[0].getchannel("A"), (255, 255, 255))
        layers += [plate, placed("text", label, 20, plate.box.top + 12, "Book now")]
    offsets = [(CELL - layer.box.width) / 2 - layer.box.left if centred else 0 for layer in layers]
    return [_moved(layer, np.array([offset, 0])) for layer, offset in zip(layers, offsets, strict=True)]


def _moved(layer: Layer, shift: Float[np.ndarray, " 2"]) -> Layer:
    left, top = np.add(layer.box[:2], shift).tolist()
    return replace(layer, box=Box(left, top, *layer.box[2:]))
