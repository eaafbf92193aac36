import io
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import Resource

from ralf_jax.render.psd import to_psd
from ralf_jax.render.psd_file import PsdFolder, PsdLayer, psd_bytes
from ralf_jax.render.raster import to_image

AG_PSD = Path(__file__).parents[2] / "build/node/node_modules/ag-psd"
READ = """
const options = {skipLayerImageData: true, skipCompositeImageData: true, skipThumbnail: true};
console.log(JSON.stringify(require(process.argv[1]).readPsd(require("fs").readFileSync(0), options)));
"""


@pytest.fixture
def ag_psd():
    if not (shutil.which("node") and AG_PSD.is_dir()):
        pytest.skip("needs Node, and: npm install --no-save --prefix build/node ag-psd")

    def read(poster):
        done = subprocess.run(
            ["node", "-e", READ, AG_PSD], input=to_psd(poster), check=True, capture_output=True
        )
        return json.loads(done.stdout)

    return read


def opened(data):
    return PSDImage.open(io.BytesIO(data))


def gap(a, b):
    return abs(np.asarray(a.convert("RGB"), int) - np.asarray(b.convert("RGB"))).max()


def tree(group):
    return [
        (layer.name, tree(layer)) if layer.is_group() else f"{layer.name}:{layer.kind}" for layer in group
    ]


@pytest.mark.parametrize("bleed", [0, 12])
def test_the_layers_add_up_to_the_poster(scene, bleed):
    scene = replace(scene, bleed=bleed)
    data = to_psd(scene)
    assert gap(opened(data).composite(ignore_preview=True), to_image(scene)) <= 2
    assert gap(Image.open(io.BytesIO(data)), to_image(scene)) == 0  # Pillow's own reader


def test_groups_are_folders_and_the_photo_is_whole_behind_a_mask(scene):
    document = opened(to_psd(scene))
    assert tree(document)[:7] == [
        *("panel:pixel", "ground:pixel", "photo:pixel", "scrim:pixel", "scrim:pixel"),
        ("message", ["headline:type", "rule:pixel"]),
        ("offer", ["price:type", "old:type", ("buy", ["buy shape:pixel", "buy:type"])]),
    ]
    photo = document.find("photo")
    assert (photo.bbox, photo.mask.bbox) == ((-100, 0, 500, 450), (0, 0, 500, 450))
    assert gap(photo.topil(), scene.layers[2].marks[0].image.resize((600, 450))) <= 6


def test_it_has_its_resolution_and_guides_at_the_trim(scene, ag_psd):
    scene = replace(scene, dpi=300, bleed=12)
    assert opened(to_psd(scene)).image_resources.get_data(Resource.RESOLUTION_INFO).vertical == 300 * 2**16
    resources = ag_psd(scene)["imageResources"]
    assert resources["resolutionInfo"]["horizontalResolution"] == 300
    guides = [(g["direction"], g["location"]) for g in resources["gridAndGuidesInformation"]["guides"]]
    assert guides == [("vertical", 12), ("vertical", 612), ("horizontal", 12), ("horizontal", 812)]


def test_both_readers_find_the_type_in_every_script(lettered, ag_psd):
    layers = zip(lettered.layers, opened(to_psd(lettered)), ag_psd(lettered)["children"], strict=True)
    for ours, first, second in list(layers)[1:]:
        (words,) = ours.marks
        lines = [line.text for line in words.wrap.lines]
        assert (first.kind, first.text, second["text"]["text"]) == (
            "type",
            "\r".join(lines),
            "\n".join(lines),
        )
        units = len(first.text.encode("utf-16-le")) // 2 + 1
        assert [sum(first.engine_dict[run]["RunLengthArray"]) for run in ("StyleRun", "ParagraphRun")] == [
            units
        ] * 2


def test_ag_psd_reads_the_style_of_the_type(column, ag_psd):
    scene = column(
        ["Big\nsale", "\n".join(["one", "two"]), "Say שלום now"],
        tracking=0.05,
        strike=True,
        bold=True,
        leading=1.5,
    )
    left, centre, right = (layer["text"] for layer in ag_psd(scene)["children"][1:])
    words, style = scene.layers[1].marks[0], left["style"]
    assert (style["font"]["name"], style["tracking"], style["strikethrough"]) == ("Inter-Bold", 50, True)
    assert (style["fontSize"], style["leading"]) == pytest.approx((words.size, 1.5 * words.size))
    assert [style["fillColor"][band] for band in "rgb"] == pytest.approx([0x14, 0x28, 0x4B], abs=0.01)
    assert [text["paragraphStyle"]["justification"] for text in (left, centre, right)] == [
        "left",
        "center",
        "right",
    ]
    # Each is anchored at its side of its box, on its first baseline.
    assert [text["transform"][4] for text in (left, centre, right)] == pytest.approx([30, 300, 570], abs=6)
    assert left["transform"][5] == pytest.approx(words.ink()[0].top + 0.75 * words.size, abs=2)
    fonts = [run["style"]["font"]["name"] for run in right["styleRuns"] for _ in range(run["length"])]
    assert fonts[0] == fonts[-1] == "Inter-Bold" and "Hebrew" in fonts[5]


def test_a_folder_that_is_interrupted_is_made_again_and_a_layer_may_reach_off_the_canvas():
    red, outer, inner = Image.new("RGBA", (30, 30), "red"), PsdFolder(1, "Größe 夏"), PsdFolder(2, "inner")
    paths = [(outer, inner), (outer,), (outer, inner), (), (outer,)]
    document = opened(psd_bytes(red, [PsdLayer(str(i), red, -10, -20, path) for i, path in enumerate(paths)]))
    assert tree(document) == [
        ("Größe 夏", [("inner", ["0:pixel"]), "1:pixel", ("inner", ["2:pixel"])]),
        "3:pixel",
        ("Größe 夏", ["4:pixel"]),
    ]
    assert document[1].bbox == (-10, -20, 20, 10)
