"""A folder of blank canvases, as one split with no layouts, to evaluate on."""

from collections import Counter

from ralf_jax.data.builder import PosterBuilder
from ralf_jax.data.plan import BuildPlan, Options
from ralf_jax.data.posters import plan_posters
from ralf_jax.errors import InputError
from ralf_jax.sources.benchmarks.published import UNANNOTATED
from ralf_jax.sources.photos import find_photos
from ralf_jax.sources.poster import Poster


class RalfCanvases(PosterBuilder):
    @classmethod
    def plan(cls, options: Options) -> BuildPlan:
        if len(options.sources) != 1:
            raise InputError("--from: name one folder of images")
        folder, maps = options.sources[0], {path.resolve() for path in options.saliency_maps}
        files = [file for file in find_photos(folder) if maps.isdisjoint(file.resolve().parents)]
        if not files:
            raise InputError(f"{folder}: holds no images{' outside --saliency-maps' if maps else ''}")
        canvases = [Poster(file.relative_to(folder).as_posix(), file) for file in files]
        return plan_posters({UNANNOTATED: canvases}, folder, options, Counter())
