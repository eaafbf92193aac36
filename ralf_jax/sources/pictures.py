"""Pictures that are files or cells of a parquet file, and saliency maps matched to them by name."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.sources.designs import DesignRef
from ralf_jax.sources.parquet import Cell
from ralf_jax.sources.photos import Photo, find_photos, read_photo
from ralf_jax.sources.split import split

PictureRef: TypeAlias = Path | Cell | DesignRef  # of a layered design, its clean canvas


def read_picture(picture: PictureRef) -> Photo:
    if isinstance(picture, Path):
        return read_photo(picture)
    if isinstance(picture, DesignRef):
        return Photo(split(picture.open()).canvas.convert("RGB"))
    return read_photo(picture.read(), picture)


def read_map(picture: PictureRef) -> Image.Image:
    """A grey map that is white on the subject. It may be stored as a cut-out, or as zeros and ones."""
    photo = read_picture(picture)
    grey = photo.mask or photo.image.convert("L")
    return grey.point(lambda value: 255 * value) if grey.getextrema()[1] == 1 else grey


def find_maps(folder: Path, names: Sequence[str]) -> list[Path]:
    """The map for each image path in `names`: the one at the same path, or else the one with its stem.

    Suffixes and letter case do not count.
    """
    maps: dict[str, list[Path]] = defaultdict(list)
    for file in find_photos(folder):
        maps[file.stem.casefold()].append(file)
    owners: dict[Path, str] = {}
    found = []
    for name in names:
        path = PurePosixPath(name.casefold())
        files = maps[path.stem]
        beside = [f for f in files if f.parent.relative_to(folder).as_posix().casefold() == str(path.parent)]
        files = beside or files
        if not files:
            raise InputError(f"{folder}: has no saliency map named like {name}")
        if len(files) > 1:
            raise InputError(f"{folder}: both {files[0]} and {files[1]} could be the map of {name}")
        if owners.setdefault(files[0], name) != name:
            raise InputError(f"{files[0]}: could be the map of {name} or of {owners[files[0]]}")
        found.append(files[0])
    return found
