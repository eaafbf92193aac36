import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from ralf_jax.errors import InputError
from ralf_jax.sources.parquet import read_rows
from ralf_jax.sources.pictures import find_maps, read_map, read_picture


def write_cells(file, contents):
    cells = [content and {"bytes": content, "path": None} for content in contents]
    pq.write_table(pa.table({"number": range(len(cells)), "image": cells}), file, row_group_size=2)
    return file


def test_a_parquet_file_is_never_held_whole(tmp_path):
    contents = [np.random.default_rng(number).bytes(50_000) for number in range(200)]
    file = write_cells(tmp_path / "a.parquet", contents)
    before = pa.total_allocated_bytes()
    for row in read_rows(file, ["number", "absent"], ["image"]):
        assert row["image"].read() == contents[row["number"]]
        assert pa.total_allocated_bytes() - before < file.stat().st_size / 5
    assert row["number"] == 199


def test_damage_is_named_by_file_row_and_column(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "a.png")
    whole = (tmp_path / "a.png").read_bytes()
    file = write_cells(tmp_path / "a.parquet", [whole, None, b"text", whole[:200]])
    good, null, *damaged = read_rows(file, [], ["image"])
    assert read_picture(good["image"]).image.size == (64, 64)
    assert null == {}
    for number, row in enumerate(damaged):
        with pytest.raises(InputError, match=rf"a\.parquet: row group 1, row {number}: image: "):
            read_picture(row["image"])
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"a\.parquet: is not a whole parquet file"):
        list(read_rows(file, [], ["image"]))


@pytest.mark.parametrize("form", ["L", "1", "RGB", "P", "16 bits", "zeros and ones", "alpha"])
def test_a_map_in_any_usual_form(form, tmp_path):
    subject = np.zeros((40, 50), np.uint8)
    subject[10:30, 5:20] = 255
    others = {
        "16 bits": subject * np.uint16(257),
        "zeros and ones": subject // 255,
        "alpha": np.dstack([np.zeros((40, 50, 3), np.uint8), subject]),
    }
    image = Image.fromarray(others[form]) if form in others else Image.fromarray(subject).convert(form)
    image.save(tmp_path / "map.png")
    assert np.array_equal(read_map(tmp_path / "map.png"), subject)


def test_maps_are_matched_by_path_then_by_stem_and_never_guessed(tmp_path):
    files = [tmp_path / name for name in ("train/1.png", "val/1.png", "Shoe.v2.PNG")]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    assert find_maps(tmp_path, ["train/1.jpg", "val/1.jpg", "photos/shoe.v2.jpg"]) == files
    for names, message in [
        (["2.jpg"], "has no saliency map named like 2.jpg"),
        (["test/1.jpg"], "both .* could be the map of test/1.jpg"),
        (["a/shoe.v2.jpg", "b/shoe.v2.jpg"], "could be the map of b/shoe.v2.jpg or of a/shoe.v2.jpg"),
    ]:
        with pytest.raises(InputError, match=message):
            find_maps(tmp_path, names)
