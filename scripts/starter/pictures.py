"""The pictures that the heads on DINOv2 are fitted to."""

import json
from pathlib import Path

import numpy as np
from jaxtyping import UInt8
from PIL import Image

FOLDERS = "photos", "cutouts", "products"
SUFFIXES = ".jpg", ".png", ".webp"
MASK_SIDE = 192  # of every segment and label, whatever the picture's shape
GREY = 200, 200, 200, 255  # behind a cut-out


def training_pictures(data: Path) -> dict[str, Path]:
    """By a name that can be a file's. The photos of `held_out.json` are left out."""
    lists = json.loads(Path(__file__).with_name("held_out.json").read_text())
    held_out = {*lists["people"], *lists["same_shoots"]}
    files = sorted(file for folder in FOLDERS for file in (data / folder).rglob("*"))
    return {
        "-".join(file.relative_to(data).with_suffix("").parts): file
        for file in files
        if file.suffix in SUFFIXES and file.name not in held_out
    }


def on_grey(file: Path) -> Image.Image:
    image = Image.open(file).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, GREY), image).convert("RGB")


def outline(file: Path) -> UInt8[np.ndarray, "192 192"] | None:
    """A cut-out's alpha."""
    image = Image.open(file)
    return np.asarray(image.getchannel("A").resize((MASK_SIDE, MASK_SIDE))) if image.mode == "RGBA" else None
