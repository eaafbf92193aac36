"""Generated posters on folders of photos. A photo with transparency is used as a cut-out."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.data.records import Record
from ralf_jax.data.validation import AT_MOST_ONE_IN
from ralf_jax.errors import InputError
from ralf_jax.sources.photos import find_photos, read_photo
from ralf_jax.sources.skipping import BAD_PICTURES, skipping
from ralf_jax.sources.synthetic.scenes import draw_scene
from ralf_jax.sources.synthetic.styles import style_of
from ralf_jax.sources.synthetic.teacher import LABELS, Teacher

LAYOUTS_PER_STYLE = 24
VALIDATION_SHARE = 0.04


class RalfSynthetic(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        """With no sources, the canvases are plain shapes on plain grounds."""
        if options.saliency_maps or options.perception.reads_maps:
            raise InputError(
                "--saliency: generated posters are cropped and pasted, so no given map fits them"
            )
        files = sorted({file for source in options.sources for file in find_photos(source)})
        is_cutout, dropped = {}, Counter[str]()
        for file in tqdm(files, "checking", leave=False):
            with skipping(dropped, BAD_PICTURES):
                is_cutout[file] = read_photo(file).mask is not None
        files = list(is_cutout)
        if options.sources and not files:
            raise InputError(f"{options.sources[0]}: holds no photos")
        shuffled = [files[i] for i in np.random.default_rng(options.seed).permutation(len(files))]
        held_out = min(max(1, round(VALIDATION_SHARE * len(files))), len(files) // AT_MOST_ONE_IN)
        # Splitting by photo keeps crops of a training photo out of validation.
        splits = {"train": (shuffled[held_out:], options.canvases)}
        if held_out or not files:
            splits["val"] = shuffled[:held_out], max(1, round(VALIDATION_SHARE * options.canvases))
        jobs = {}
        for split, (members, count) in splits.items():
            photos, cutouts = ([f for f in members if is_cutout[f] == wanted] for wanted in (False, True))
            jobs[split] = [partial(_record, options, split, index, photos, cutouts) for index in range(count)]
        return BuildPlan(LABELS, jobs, dropped)


def _record(
    options: Options, split: str, index: int, photos: Sequence[Path], cutouts: Sequence[Path]
) -> Record:
    rng = np.random.default_rng([options.seed, split == "train", index])
    scene, name = draw_scene(photos, cutouts, rng), f"{split}-{index:05d}"
    image = scene.photo.image
    # Half the pasted scenes go without their mask, as a flattened product shot would.
    percept = options.perception(image, scene.photo.mask if rng.random() < 0.5 else None)
    teacher = Teacher(percept.saliency / np.float32(255), percept.clutter, image.width / image.height)
    styles = rng.integers(1 + options.canvases * options.layouts // LAYOUTS_PER_STYLE, size=options.layouts)
    layouts = [teacher.design(style_of(int(style)), options.slots, rng) for style in styles]
    return Record(
        name, scene.source.name if scene.source else name, image.size, percept, layouts, list(styles)
    )
