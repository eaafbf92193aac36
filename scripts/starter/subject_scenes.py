"""Training scenes for the subject head: crops of labelled pictures, and their subjects pasted on grounds.

A scene is one array: red, green, blue, and the three planes of its label.
"""

import colorsys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from scripts.starter.pictures import training_pictures

SIDE, SOURCE_SIDE = 224, 320
SUBJECT = 3  # the plane
PASTED, EMPTY, PANEL = 0.4, 0.04, 0.1  # shares of the scenes
# How often a picture is drawn, against a photo, by the start of its name.
ODDS = {"products-studio": 3, "products-clothing": 0.4, "products-emoji": 0.5, "cutouts": 2}

LabelledScene = Float[np.ndarray, "224 224 6"]


@dataclass(frozen=True)
class Source:
    planes: UInt8[np.ndarray, "320 320 6"]
    aspect: float
    odds: float


@dataclass(frozen=True)
class Stock:
    whole: list[Source]
    grounds: list[Source]  # with no subject
    subjects: list[Source]  # that the top and sides of their picture do not cut


@cache
def load_stock(data: Path, labels: Path) -> Stock:
    stock = Stock([], [], [])
    for name, file in training_pictures(data).items():
        if not (labels / f"{name}.png").exists():
            continue
        image, label = Image.open(file), Image.open(labels / f"{name}.png")
        size = SOURCE_SIDE, SOURCE_SIDE
        planes = np.dstack([_shrink(image.convert("RGB")), cv2.resize(np.asarray(label), size)])
        odds = next((odds for start, odds in ODDS.items() if name.startswith(start)), 1)
        source, mask = Source(planes, image.width / image.height, odds), planes[..., SUBJECT] > 127
        if image.mode != "RGBA":
            stock.whole.append(source)
        if not mask.any():
            stock.grounds.append(source)
        elif image.mode == "RGBA" or not (mask[1].any() or mask[:, [1, -2]].any()):
            stock.subjects.append(source)
    return stock


def draw_scenes(data: Path, labels: Path, count: int, seed: int) -> UInt8[np.ndarray, "count 224 224 6"]:
    cv2.setNumThreads(1)  # each core has a process of its own
    stock, rng = load_stock(data, labels), np.random.default_rng(seed)
    return np.stack([_develop(_scene(stock, rng), rng) for _ in range(count)])


def _shrink(image: Image.Image) -> UInt8[np.ndarray, "320 320 3"]:
    return cv2.resize(np.asarray(image), (SOURCE_SIDE, SOURCE_SIDE), interpolation=cv2.INTER_AREA)


def _pick(sources: list[Source], rng: np.random.Generator) -> Source:
    odds = np.array([source.odds for source in sources])
    return sources[rng.choice(len(sources), p=odds / odds.sum())]


def _scene(stock: Stock, rng: np.random.Generator) -> LabelledScene:
    kind = rng.random()
    if kind < EMPTY:
        return _ground(stock, rng)
    if kind < EMPTY + PASTED:
        scene, count = _ground(stock, rng), rng.choice([1, 2, 3, 4], p=[0.62, 0.2, 0.12, 0.06])
        source, stretch = _pick(stock.subjects, rng), np.exp(rng.normal(0, 0.3))
        for _ in range(count):
            _paste(scene, source, rng.uniform(0.25, 0.95) / count**0.4, stretch, rng)
            source = source if rng.random() < 0.4 else _pick(stock.subjects, rng)
        return scene
    photo = _crop(_pick(stock.whole, rng), rng, zoom=1.5)
    if kind > 1 - PANEL:
        scene, size = _plain(rng), [SIDE, SIDE]
        size[rng.integers(2)] = int(SIDE * rng.uniform(0.4, 0.8))
        left, top = (SIDE - np.array(size)) * rng.integers(3) // 2
        scene[top : top + size[1], left : left + size[0]] = _resize(photo, size[0], size[1])
        return scene
    return photo


def _resize(planes: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(np.ascontiguousarray(planes), (width, height))


def _crop(source: Source, rng: np.random.Generator, zoom: float) -> LabelledScene:
    width, height = (SOURCE_SIDE / zoom ** (rng.random(2) ** 1.5)).astype(int)
    left, top = rng.integers(SOURCE_SIDE - np.array([width, height]) + 1)
    return _resize(source.planes[top : top + height, left : left + width], SIDE, SIDE).astype(np.float32)


def _colour(rng: np.random.Generator) -> Float[np.ndarray, " 3"]:
    pale = rng.random() < 0.5
    saturation, value = rng.uniform((0, 0.75), (0.12, 1)) if pale else rng.uniform((0, 0.05), (0.9, 1))
    return 255 * np.array(colorsys.hsv_to_rgb(rng.random(), saturation, value), np.float32)


def _noise(cells: int, rng: np.random.Generator) -> Float[np.ndarray, "224 224"]:
    values = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(values, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def _plain(rng: np.random.Generator) -> LabelledScene:
    scene = np.zeros((SIDE, SIDE, 6), np.float32)
    scene[..., :3] = _colour(rng) * (1 + rng.uniform(0, 0.1) * _noise(3, rng))[..., None]
    return scene


def _surface(stock: Stock, rng: np.random.Generator) -> LabelledScene:
    """A plain colour, a landscape or texture, or any photo out of focus."""
    kind = rng.random()
    if kind < 0.5:
        return _plain(rng)
    sharp = kind < 0.85
    scene = _crop(_pick(stock.grounds if sharp else stock.whole, rng), rng, zoom=2 if sharp else 4)
    scene[..., SUBJECT:] = 0
    if not sharp:
        scene[..., :3] = cv2.GaussianBlur(scene[..., :3], (0, 0), rng.uniform(5, 10))
    return scene


def _ground(stock: Stock, rng: np.random.Generator) -> LabelledScene:
    """A wall, with perhaps a floor, a second colour and the shadows of things out of view."""
    scene = _surface(stock, rng)
    rows, columns = np.indices((SIDE, SIDE)) / SIDE
    if rng.random() < 0.35:
        floor = rows > rng.uniform(0.45, 0.9) + rng.choice([0, rng.normal(0, 0.3)]) * (columns - 0.5)
        scene = np.where(floor[..., None], _surface(stock, rng), scene)
    if rng.random() < 0.1:
        scene = np.where((columns + rng.normal(0, 0.4) * rows > rng.random())[..., None], _plain(rng), scene)
    if rng.random() < 0.25:
        _shade(scene, (_noise(rng.integers(3, 12), rng) > 0.5).astype(np.float32), rng)
    return scene


def _shade(scene: LabelledScene, shadow: Float[np.ndarray, "224 224"], rng: np.random.Generator) -> None:
    soft = cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.7, 7))
    scene[..., :3] *= 1 - rng.uniform(0.1, 0.6) * soft[..., None]


def _paste(
    scene: LabelledScene, source: Source, share: float, stretch: float, rng: np.random.Generator
) -> None:
    """`share` is of the scene's side. `stretch` stands for the squashing of a photo that is not square."""
    left, top, width, height = cv2.boundingRect((source.planes[..., SUBJECT] > 127).astype(np.uint8))
    size = np.array([width * source.aspect * stretch, height])
    size = np.maximum(size * share * SIDE / size.max(), 4).astype(int)
    planes = _resize(source.planes[top : top + height, left : left + width], *size).astype(np.float32)
    x, y = (SIDE - size) * rng.uniform(-0.05, 1.05, 2)
    is_cut = top + height > SOURCE_SIDE - 2 and planes[-2, :, SUBJECT].mean() > 64
    turn = 0 if is_cut or rng.random() < 0.7 else rng.uniform(-60, 60)
    y = SIDE - size[1] if is_cut else y
    move = cv2.getRotationMatrix2D((size / 2).tolist(), turn, 1) + np.array([[0, 0, x], [0, 0, y]])
    colours = cv2.warpAffine(planes[..., :3], move, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    label = cv2.warpAffine(planes[..., SUBJECT:], move, (SIDE, SIDE))
    alpha = label[..., 0] / 255
    if rng.random() < 0.7:  # a shadow on the wall behind, or along the floor
        lean, squash = (0, 1) if rng.random() < 0.5 else (rng.normal(0, 0.7), rng.uniform(-0.3, 0.5))
        foot, (dx, dy) = y + size[1], rng.normal(0, 9 if squash == 1 else 1, 2)
        cast = np.array([[1, lean, dx - lean * foot], [0, squash, dy + (1 - squash) * foot]])
        _shade(scene, cv2.warpAffine(alpha, cast, (SIDE, SIDE)), rng)
    look, opacity = rng.random(), alpha
    if look < 0.15:  # nearly the ground's own colour
        colours = scene[..., :3].mean((0, 1)) + rng.uniform(0.3, 0.7) * (
            colours - planes[..., :3].mean((0, 1))
        )
    elif look < 0.25 and not label[..., 1:].any():  # glass: clear inside, and seen by its rim
        opacity = alpha - rng.uniform(0.4, 0.85) * cv2.blur(cv2.erode(alpha, np.ones((5, 5))), (3, 3)) * alpha
    scene[..., :3] += opacity[..., None] * (colours - scene[..., :3])
    scene[..., SUBJECT:] = scene[..., SUBJECT:] * (1 - alpha[..., None]) + label


def _develop(scene: LabelledScene, rng: np.random.Generator) -> UInt8[np.ndarray, "224 224 6"]:
    """Varies the light and the camera. JPEG also hides the seams of pasting."""
    colours = np.ascontiguousarray(scene[..., :3])
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)[..., None]
    colours = grey + np.float32(rng.uniform(0, 1.4) if rng.random() < 0.4 else 1) * (colours - grey)
    gain = (rng.normal(1, 0.1) * rng.normal(1, 0.04, 3)).astype(np.float32)
    colours = ((colours - 128) * gain + np.float32(rng.normal(128, 12))).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))]
        colours = cv2.imdecode(cv2.imencode(".jpg", colours, quality)[1], cv2.IMREAD_COLOR)
    developed = np.dstack([colours, scene[..., SUBJECT:].clip(0, 255).astype(np.uint8)])
    return developed[:, ::-1] if rng.random() < 0.5 else developed
