"""Real posters as records: the paper's filters, then erasing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.data.plan import BuildPlan, Job, Options, PictureError
from ralf_jax.data.records import Record
from ralf_jax.data.validation import held_out
from ralf_jax.errors import InputError
from ralf_jax.files.cache import digest
from ralf_jax.layout.boxes import area, from_edges
from ralf_jax.layout.layouts import Layout
from ralf_jax.sources.benchmarks.published import UNANNOTATED
from ralf_jax.sources.designs import DesignRef
from ralf_jax.sources.photos import Photo
from ralf_jax.sources.pictures import PictureRef, find_maps, read_map, read_picture
from ralf_jax.sources.poster import Poster
from ralf_jax.sources.skipping import tell_skipped
from ralf_jax.vision.erasing import ERASERS, erase
from ralf_jax.vision.perception import BACKBONES, GIVEN_MAPS, Perception

MIN_AREA = 0.001
DECOYS = 2  # they cut a model's pull towards erased patches; see docs/results.md


def plan_posters(
    splits: Mapping[str, Sequence[Poster]],
    source: Path,
    options: Options,
    dropped: Counter[str],
    labels: tuple[str, ...] = (),
) -> BuildPlan:
    """Adds to `dropped`, which reading `source` began. `labels` are by default those in use."""
    kept, left_out = [], []
    for split, members in splits.items():
        for poster in members:
            if split != UNANNOTATED and (cause := unusable(poster, options.slots, dropped)):
                left_out.append(f"{source}: {poster.id}: is one of the {cause}")
            else:
                kept.append((split, replace(poster, edges=poster.edges.clip(0, 1))))
    if not kept:
        causes = ", ".join(f"{count} {cause}" for cause, count in (+dropped).items())
        raise InputError(f"{source}: has no usable poster ({causes or 'it lists none'})")
    for fault in left_out:
        tell_skipped(fault)
    eraser = _eraser(
        [poster for split, poster in kept if split != UNANNOTATED and not _is_layered(poster)], options
    )
    posters = _with_maps([poster for _, poster in kept], options.saliency_maps)
    perception = _perception(posters, options)
    labels = labels or tuple(sorted({p.labels[index] for p in posters for index in _important(p)}))

    by_split = {s: [p for p, (owner, _) in zip(posters, kept, strict=True) if owner == s] for s in splits}
    if options.hold_out and "val" not in splits:
        by_split = _with_validation(by_split)

    decoys = 0 if eraser not in ERASERS else DECOYS if options.decoys is None else options.decoys
    jobs: dict[str, list[Job]] = {}
    for split, members in by_split.items():
        if split == UNANNOTATED:
            jobs[split] = [partial(_canvas, poster, perception) for poster in members]
        else:
            jobs[split] = [
                partial(_record, poster, labels, boxes, "none" if _is_layered(poster) else eraser, perception)
                for poster, boxes in zip(members, _with_decoys(members, decoys, options.seed), strict=True)
            ]
    return BuildPlan(labels, jobs, +dropped, perception, {"eraser": eraser, "decoys": decoys}, by_split)


def _with_validation(splits: dict[str, list[Poster]]) -> dict[str, list[Poster]]:
    """Copies and versions of one poster stay on one side."""
    posters = splits.pop("train", [])
    keys = [poster.group or poster.content or poster.id for poster in posters]
    held, sides = held_out(keys), dict[str, list[Poster]](train=[], val=[])
    for poster, key in zip(posters, keys, strict=True):
        sides["val" if key in held else "train"].append(poster)
    return sides | splits


def _with_decoys(posters: Sequence[Poster], decoys: int, seed: int) -> list[Float[np.ndarray, "n 4"]]:
    """Each poster's boxes, and one of each of the next posters in a shuffled ring.

    A poster's place in the ring comes from its id alone, so adding one changes few other records.
    """
    lots = [int(digest((seed, poster.id)), 16) for poster in posters]
    ring, boxes = sorted(range(len(posters)), key=lots.__getitem__), [poster.edges for poster in posters]
    for place, row in enumerate(ring):
        others = (posters[ring[(place + step + 1) % len(ring)]].edges for step in range(decoys))
        rng = np.random.default_rng(lots[row])
        boxes[row] = np.vstack([boxes[row], *(rng.choice(edges) for edges in others)])
    return boxes


def layout_of(poster: Poster, labels: Sequence[str], slots: int | None = None) -> Layout:
    order = _important(poster)
    return Layout.of(
        [labels.index(poster.labels[i]) for i in order], from_edges(poster.edges[order]), slots=slots
    )


def _is_layered(poster: Poster) -> bool:
    """Then its canvas is clean, and its layers have told which element matters most."""
    return isinstance(poster.image, DesignRef)


def unusable(poster: Poster, slots: int, dropped: Counter[str]) -> str | None:
    """Why the filters take the poster out, if they do. All that they take out is counted in `dropped`."""
    count = len(_important(poster))
    dropped["elements too small"] += len(poster.labels) - count
    if 0 < count <= slots:
        return None
    cause = f"posters with more than {slots} elements" if count else "posters with no element"
    dropped[cause] += 1
    return cause


def _important(poster: Poster) -> list[int]:
    """The elements that are large enough to keep, most important first: by default, largest first."""
    areas = area(poster.edges.clip(0, 1))
    order = range(len(areas)) if _is_layered(poster) else np.argsort(-areas, kind="stable").tolist()
    return [index for index in order if areas[index] > MIN_AREA]


def _eraser(posters: Sequence[Poster], options: Options) -> str:
    """One way for the whole data set: an eraser's name, "given" for the source's own erasing, or "none"."""
    # Decoys must look like the other patches, so with them the source's erasing is done again.
    as_given = not (options.erase and (options.eraser or options.decoys))
    if posters and as_given and any(poster.erased for poster in posters):
        if lacking := next((poster for poster in posters if not poster.erased), None):
            raise InputError(f"{lacking.image}: has no inpainted copy, as the others do; choose an --eraser")
        return "given"
    if lacking := next((poster for poster in posters if not poster.image), None):
        raise InputError(f"{lacking.erased}: its original is missing, and --eraser and --decoys need it")
    return (options.eraser or "opencv") if options.erase and posters else "none"


def _with_maps(posters: list[Poster], folders: Sequence[Path]) -> list[Poster]:
    if not folders:
        return posters
    found = zip(*(find_maps(folder, list(map(_map_name, posters))) for folder in folders), strict=True)
    return [replace(poster, maps=maps) for poster, maps in zip(posters, found, strict=True)]


def _map_name(poster: Poster) -> str:
    """An id is an image's path, or a benchmark's stem, which a poster and a canvas may share."""
    if isinstance(poster.image, Path) and poster.id.endswith(poster.image.name):
        return poster.id
    return f"{poster.id}.png" if poster.size else f"{UNANNOTATED}/{poster.id}.png"


def _perception(posters: Sequence[Poster], options: Options) -> Perception:
    perception, most = options.perception, max(len(poster.maps) for poster in posters)
    if most and options.prefer_maps and perception.saliency in (own.saliency for own in BACKBONES.values()):
        perception = replace(perception, saliency=GIVEN_MAPS)
    if options.saliency_maps and not perception.reads_maps:
        raise InputError("--saliency-maps: would not be read; add given to --saliency")
    if perception.reads_maps and not most:
        raise InputError("--saliency given: the source has no saliency maps; name them with --saliency-maps")
    if perception.reads_maps and (lacking := next((p for p in posters if len(p.maps) < most), None)):
        raise InputError(
            f"{lacking.image or lacking.erased}: has {len(lacking.maps)} of the {most} saliency maps that "
            "others have; add its own, or choose another --saliency"
        )
    return perception


def _canvas(poster: Poster, perception: Perception) -> Record:
    assert poster.image
    photo, maps = _read(poster.image, poster, perception)
    percept = perception(photo.image, photo.mask, maps)
    return Record(poster.id, f"{UNANNOTATED}/{poster.id}", photo.image.size, percept, [])


def _record(
    poster: Poster,
    labels: Sequence[str],
    boxes: Float[np.ndarray, "n 4"],
    eraser: str,
    perception: Perception,
) -> Record:
    """`boxes` are all that is erased: decoys, and elements too small to keep as well."""
    picture = poster.erased if eraser == "given" else poster.image
    assert picture and poster.size
    photo, maps = _read(picture, poster, perception)
    image, (width, height) = photo.image, poster.size
    if abs(np.log(image.width / image.height * height / width)) > 0.05:
        raise PictureError(
            f"{picture}: size: it is {image.width}x{image.height} when upright, "
            f"but its boxes are for {width}x{height}"
        )
    canvas, mask = (erase(image, boxes, eraser), None) if eraser in ERASERS else (image, photo.mask)
    percept = perception(canvas, mask, maps)
    return Record(poster.id, poster.group or poster.id, image.size, percept, [layout_of(poster, labels)])


def _read(picture: PictureRef, poster: Poster, perception: Perception) -> tuple[Photo, list[Image.Image]]:
    """The picture, and the poster's saliency maps if they are wanted."""
    try:
        return read_picture(picture), [read_map(each) for each in poster.maps if perception.reads_maps]
    except InputError as error:
        raise PictureError(str(error)) from None
