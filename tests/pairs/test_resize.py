import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage

from ralf_jax.cli.main import main
from ralf_jax.layout.element import Box
from ralf_jax.pairs.planted import plant
from ralf_jax.pairs.resize import resize
from ralf_jax.sources.design_json import to_json
from ralf_jax.sources.designs import read_design
from ralf_jax.sources.drawing import render
from ralf_jax.sources.layers import Layer, LayeredDesign


def flat(name, kind, box, color, /, **fields):
    return Layer(name, kind, Box(*box), Image.new("RGBA", (4, 4), color), **fields)


def design(*layers):
    return LayeredDesign("made", 400, 300, tuple(replace(layer, z=z) for z, layer in enumerate(layers)))


GROUND = flat("ground", "shape", (0, 0, 400, 300), "navy")
AD = design(
    GROUND,
    flat("headline", "text", (30, 40, 220, 60), "white", text="Sale"),
    flat("button", "shape", (30, 200, 160, 50), "gold"),
    flat("price", "text", (50, 215, 120, 20), "black", text="From $29"),
    flat("logo", "image", (330, 20, 50, 40), "red", name="logo"),
)


def named(made):
    return {layer.id: layer for layer in made.shown}


def moves(before, after):
    """Each layer's scale on both axes, and its shift."""
    found = {}
    for name, old in named(before).items():
        new = named(after)[name].box
        scale = np.divide(new[2:], old.box[2:])
        found[name] = np.hstack([scale, new[:2] - scale * old.box[:2]])
    return found


def overlap(a, b):
    return min(a.right, b.right) - max(a.left, b.left) > 0.01 < min(a.bottom, b.bottom) - max(a.top, b.top)


@pytest.mark.parametrize("size", [(300, 600), (728, 90), (32, 900)])
def test_layers_keep_their_shape_their_underlay_and_their_order(starter, size):
    after = resize(AD, size, starter)
    box, move = {name: layer.box for name, layer in named(after).items()}, moves(AD, after)
    assert after.size == size and list(box) == list(named(AD))
    assert box["ground"] == pytest.approx((0, 0, *size))
    assert move["price"] == pytest.approx(move["button"])
    free = ["headline", "button", "logo"]
    for name in free:
        assert move[name][0] == pytest.approx(move[name][1])
        assert min(box[name]) >= 0 and box[name].right <= size[0] and box[name].bottom <= size[1]
    assert not any(overlap(box[a], box[b]) for a, b in combinations(free, 2))
    assert box["headline"].bottom <= box["button"].top or box["headline"].right <= box["button"].left
    assert max(box["headline"].width / size[0], box["headline"].height / size[1]) > 0.45


def test_the_same_shape_is_only_scaled(starter):
    for move in moves(AD, resize(AD, (800, 600), starter)).values():
        assert move == pytest.approx([2, 2, 0, 0], abs=1e-6)


def test_every_kind_of_pair_moves_as_one(starter):
    before, pairs, _ = plant(4, ["clipping", "blending", "overlaying", "morphing"], decoys=0)
    move = moves(before, resize(before, (1200, 300), starter))
    for pair in pairs:
        assert move[pair.lower] == pytest.approx(move[pair.upper]), pair.type
    assert len({tuple(move[pair.lower].round(2)) for pair in pairs}) == 4


def test_more_layers_than_slots_are_all_kept(starter):
    cells = [(10 + 98 * column, 10 + 72 * row, 60, 12) for row in range(4) for column in range(4)]
    before = design(GROUND, *(flat(str(at), "text", at, "white", text="Word") for at in cells))
    boxes = [layer.box for layer in resize(before, (300, 500), starter).shown[1:]]
    assert len(boxes) == 16 and not any(overlap(a, b) for a, b in combinations(boxes, 2))


def test_dark_text_stays_off_a_dark_ground(starter):
    before = design(
        GROUND,
        flat("panel", "shape", (0, 0, 160, 300), "white"),
        flat("dark", "text", (20, 200, 120, 40), "navy", text="Sale"),
        flat("light", "text", (220, 60, 120, 30), "white", text="Today"),
    )
    after = named(resize(before, (728, 90), starter))
    assert after["dark"].box.right <= after["panel"].box.right <= after["light"].box.left


def test_a_cut_out_stays_on_its_photo_and_in_view(starter, examples):
    photo = Image.open(examples / "astronaut.jpg").convert("RGBA").resize((400, 300))
    before = design(
        Layer("photo", "image", Box(0, 0, 400, 300), photo),
        flat("title", "text", (20, 60, 360, 50), "white", text="Space"),
        Layer("head", "image", Box(120, 20, 120, 120), photo.crop((120, 20, 240, 140))),
    )
    after = resize(before, (300, 600), starter)
    layers = named(after)
    assert layers["head"].box.width == pytest.approx(layers["head"].box.height, abs=2)
    assert render(after, [layers["photo"]]).size == (300, 600) == layers["photo"].box[2:]
    alone, both = (
        np.asarray(render(after, [layers[n] for n in names]), float)
        for names in (["photo"], ["photo", "head"])
    )
    assert abs(alone - both).mean() < 0.5


def test_the_command_writes_three_files_that_agree(tmp_path, capsys):
    (tmp_path / "ad.json").write_text(json.dumps(to_json(AD)))
    files, out = [str(tmp_path / name) for name in ("gone.psd", "ad.json")], tmp_path / "out"
    assert main(["resize", *files, "--size", "10x10", "--out", str(out)]) == 2 and not out.exists()
    assert main(["resize", *files, "--size", "half-page", "--out", str(out)]) == 2
    assert "gone.psd: no such file" in capsys.readouterr().err
    picture = np.asarray(Image.open(out / "ad-300x600.png").convert("RGB"), float)
    for suffix in ("json", "psd"):
        again = read_design(out / f"ad-300x600.{suffix}")
        assert len(again.shown) == len(AD.shown)
        assert abs(np.asarray(render(again)) - picture).mean() < 0.1


def test_a_rerun_keeps_other_sizes_until_the_design_changes(tmp_path, capsys):
    files, out = [tmp_path / "ad.json", tmp_path / "other" / "ad.json"], tmp_path / "out"
    files[1].parent.mkdir()
    for file, design in zip(files, (AD, replace(AD, layers=AD.layers[:-1])), strict=True):
        file.write_text(json.dumps(to_json(design)))

    def run(file, times):
        size = f"{AD.width * times} x {AD.height * times}"
        status = main(["resize", "--size", size, str(file), "--out", str(out)])
        return status, len(list(out.glob("*.psd")))

    assert [run(files[0], 1), run(files[0], 2), run(files[1], 1)] == [(0, 1), (0, 2), (2, 2)]
    capsys.readouterr()
    assert (run(files[0], 1), capsys.readouterr().out) == ((0, 2), "1 unchanged\n")
    files[1].replace(files[0])
    assert run(files[0], 1) == (0, 1)
    assert len(list(out.glob("superseded/*.psd"))) == 2


def test_a_real_banner_keeps_its_type_editable_and_legible(test_data, tmp_path):
    source = test_data / "psd/designs/gwd-300x250.psd"
    assert main(["resize", str(source), "--size", "300x600", "728x90", "--out", str(tmp_path)]) == 0
    for size in ("300x600", "728x90"):
        ours, theirs = (
            next(layer for layer in PSDImage.open(file).descendants() if layer.name.startswith("How to"))
            for file in (tmp_path / f"gwd-300x250-{size}.psd", source.with_name(f"gwd-{size}.psd"))
        )
        assert (ours.kind, ours.text.split()) == ("type", theirs.text.split())
        assert ours.font_names == ["Oswald-Bold"]
        assert ours.width == pytest.approx(theirs.width, rel=0.25)
