"""Real posters as records: the paper's filters, then erasing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from jaxtyping import Float
from PIL import Image

from ralf_jax.data.plan import Job, Options, Plan
from ralf_jax.data.records import Record
from ralf_jax.errors import InputError
from ralf_jax.layout.boxes import area, from_edges
from ralf_jax.layout.layouts import Layout
from ralf_jax.sources.benchmarks.published import UNANNOTATED
from ralf_jax.sources.designs import DesignRef
from ralf_jax.sources.pictures import find_maps, read_map, read_picture
from ralf_jax.sources.poster import Poster
from ralf_jax.vision.erasing import ERASERS, erase
from ralf_jax.vision.perception import BACKBONES, GIVEN_MAPS, Perception

MIN_AREA = 0.001
DECOYS = 2  # they cut a model's pull towards erased patches; see docs/benchmark.md


def plan_posters(
    splits: Mapping[str, Sequence[Poster]],
    files: Sequence[Path],
    options: Options,
    labels: tuple[str, ...] = (),
) -> Plan:
    """`files` are the annotation files. `labels` are by default those in use."""
    dropped: Counter[str] = Counter()
    kept = [
        (split, replace(poster, edges=poster.edges.clip(0, 1)))
        for split, posters in splits.items()
        for poster in posters
        if split == UNANNOTATED or usable(poster, options.slots, dropped)
    ]
    if not kept:
        causes = ", ".join(f"{count} {cause}" for cause, count in (+dropped).items())
        raise InputError(f"{files[0]}: has no usable poster ({causes})")
    eraser = _eraser(
        [poster for split, poster in kept if split != UNANNOTATED and not _is_layered(poster)], options
    )
    posters = _with_maps([poster for _, poster in kept], options.saliency_maps)
    perception = _perception(posters, options)
    labels = labels or tuple(sorted({p.labels[index] for p in posters for index in _important(p)}))

    rng, decoys = np.random.default_rng(options.seed), DECOYS if options.decoys is None else options.decoys
    decoys = decoys if eraser in ERASERS else 0
    jobs: dict[str, list[Job]] = {split: [] for split in splits}
    by_split = {s: [p for p, (owner, _) in zip(posters, kept, strict=True) if owner == s] for s in splits}
    for split, members in by_split.items():
        for poster in members:
            if split == UNANNOTATED:
                jobs[split].append(partial(_canvas, poster, perception))
                continue
            others = (members[row].edges for row in rng.integers(len(members), size=decoys))
            boxes = np.vstack([poster.edges, *(rng.choice(edges) for edges in others)])
            jobs[split].append(
                partial(_record, poster, labels, boxes, "none" if _is_layered(poster) else eraser, perception)
            )
    pictures = [each for p in posters for each in (p.image, p.erased, *p.maps) if isinstance(each, Path)]
    pictures += dict.fromkeys(poster.file for poster in posters if _is_layered(poster))
    notes = {"eraser": eraser, "decoys": decoys}
    return Plan(labels, jobs, [*files, *pictures], +dropped, perception, notes, by_split)


def layout_of(poster: Poster, labels: Sequence[str], slots: int | None = None) -> Layout:
    order = _important(poster)
    return Layout.of(
        [labels.index(poster.labels[i]) for i in order], from_edges(poster.edges[order]), slots=slots
    )


def _is_layered(poster: Poster) -> bool:
    """Then its canvas is clean, and its layers have told which element matters most."""
    return isinstance(poster.image, DesignRef)


def usable(poster: Poster, slots: int, dropped: Counter[str]) -> bool:
    """Counts in `dropped` what the filters take out."""
    count = len(_important(poster))
    dropped["elements too small"] += len(poster.labels) - count
    if not count:
        dropped["posters with no element"] += 1
    elif count > slots:
        dropped[f"posters with more than {slots} elements"] += 1
    return 0 < count <= slots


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
    photo = read_picture(poster.image)
    percept = perception(photo.image, photo.mask, _maps(poster, perception))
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
    photo = read_picture(picture)
    image, (width, height) = photo.image, poster.size
    if abs(np.log(image.width / image.height * height / width)) > 0.05:
        raise InputError(
            f"{picture}: size: it is {image.width}x{image.height} when upright, "
            f"but its boxes are for {width}x{height}"
        )
    canvas, mask = (erase(image, boxes, eraser), None) if eraser in ERASERS else (image, photo.mask)
    percept = perception(canvas, mask, _maps(poster, perception))
    return Record(poster.id, poster.id, image.size, percept, [layout_of(poster, labels)])


def _maps(poster: Poster, perception: Perception) -> list[Image.Image]:
    return [read_map(each) for each in poster.maps] if perception.reads_maps else []
