"""Finds the COCO files in a folder as a labelling tool exports it, and the split that each one is."""

import re
from pathlib import Path

from ralf_jax.errors import InputError
from ralf_jax.files.documents import read_json
from ralf_jax.sources.benchmarks.published import UNANNOTATED

_WORDS = {"train": "train(ing)?", "val": "val(id|idation)?", "test": "test(ing)?", UNANNOTATED: UNANNOTATED}
_ROBOFLOW = "_annotations.coco.json"


def split_named(name: str) -> str:
    """As in Validation or val2017. A name that has no split's word, such as valentine, is train."""
    words = re.findall("[a-z]+", name.lower())
    found = (split for word in words for split, form in _WORDS.items() if re.fullmatch(form, word))
    return next(found, "train")


def find_exports(folder: Path) -> dict[Path, str]:
    """The split of each COCO file; nothing if the folder is no export."""
    files = sorted(
        file for depth in ("[!.]*", "[!.]*/[!.]*") for file in folder.glob(f"{depth}.[jJ][sS][oO][nN]")
    )
    own = [file for file in files if file.parent == folder]
    filed = [file for file in files if file.absolute().parent.name.lower() == "annotations"]
    layouts = (
        {file: file.stem for file in own if _is_split(file) and is_coco(file)},
        {file: file.parent.name for file in files if file.name.lower() == _ROBOFLOW and file not in own},
        {file: file.stem for file in filed if file.name.lower().startswith("instances_")},  # CVAT, COCO
    )
    if subsets := next(filter(None, layouts), None):
        return {file: split_named(name) for file, name in subsets.items()}
    # Label Studio's result.json, or any other name: only the contents tell it from a design.
    found = {file: split_named(file.stem) for file in (*own, *filed) if is_coco(file)}
    if len(set(found.values())) < len(found):
        names = ", ".join(file.name for file in found)
        raise InputError(f"{folder}: holds several COCO files ({names}); name the one to read")
    return dict.fromkeys(found, "train") if len(found) == 1 else found


def is_coco(file: Path) -> bool:
    """A broken file that has an export's name is one too, so that its fault is reported."""
    try:
        content = read_json(file, "COCO file", max_bytes=None)
    except InputError:
        return file.name.lower() in (_ROBOFLOW, "result.json") or _is_split(file)
    return isinstance(content, dict) and "images" in content


def _is_split(file: Path) -> bool:
    return any(re.fullmatch(form, file.stem.lower()) for form in _WORDS.values())
