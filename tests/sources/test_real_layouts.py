import json
from collections import Counter

import numpy as np
import pytest

from ralf_jax.errors import InputError
from ralf_jax.sources.real_layouts import is_held_out, read_real_layouts


def text(box, words="Sale", **fields):
    return {"type": "text", "text": words, "box": box, **fields}


def read(tmp_path, *rows):
    file, dropped = tmp_path / "layouts.jsonl", Counter()
    file.write_text("\n\n".join(map(json.dumps, rows)))
    return list(read_real_layouts(file, dropped)), dropped.total()


def test_a_design_gives_its_texts_largest_first_with_its_underlay_and_picture(tmp_path):
    small, large = [0.1, 0.8, 0.3, 0.85], [0.1, 0.1, 0.9, 0.3]
    shape, picture = [0.08, 0.78, 0.32, 0.87], [0, 0.35, 1, 0.75]
    elements = [text(small), text(large), {"type": "svgElement", "box": shape}]
    elements += [{"type": "imageElement", "box": picture}, {"type": "svgElement", "box": [0.9, 0.9, 1, 1]}]
    (layout,), dropped = read(tmp_path, {"id": "a", "format": "Instagram", "elements": elements})
    assert (layout.texts.tolist(), layout.underlays.tolist()) == ([large, small], [shape])
    assert (layout.picture.tolist(), layout.aspect, dropped) == (picture, 1, 0)


@pytest.mark.parametrize(("align", "along"), [("left", 0), ("center", 0.5), ("right", 1)])
def test_a_storys_frame_closes_on_its_words_from_their_edge(tmp_path, align, along):
    words = text([0.1, 0.1, 0.9, 0.2], fontSize=20, textAlign=align)
    (layout,), _ = read(tmp_path, {"template": "t", "page": 1, "elements": [words]})
    left, _, right, _ = layout.texts[0]
    assert right - left < 0.2 and left + along * (right - left) == pytest.approx(0.1 + along * 0.8)


def test_unusable_layouts_are_counted(tmp_path):
    box = [0.1, 0.1, 0.5, 0.2]
    faulty = [[], [text(box), text(box)], [text(box, rotationAngle=30)], [text([0.8, 0.1, 1.2, 0.2])]]
    faulty.append([text([None, 0.1, 0.5, 0.2])])
    assert read(tmp_path, *({"id": "a", "elements": each} for each in faulty)) == ([], 5)


def test_another_kind_of_line_is_named(tmp_path):
    with pytest.raises(InputError, match="line 1: is not a layout"):
        read(tmp_path, {"boxes": []})


def test_the_pages_of_a_template_are_held_out_together(tmp_path):
    words = [text([0.1, 0.1, 0.5, 0.2])]
    rows = [{"template": f"t{at}", "page": page, "elements": words} for at in range(200) for page in (1, 2)]
    held = np.reshape(list(map(is_held_out, read(tmp_path, *rows)[0])), (-1, 2))
    assert (held[:, 0] == held[:, 1]).all() and 0.04 < held.mean() < 0.2
