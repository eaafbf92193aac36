import numpy as np
import pytest
from PIL import Image, ImageDraw

from ralf_jax.errors import InputError
from ralf_jax.poster.framing.fit import fit_photo
from ralf_jax.poster.framing.sizes import Size, parse_size
from ralf_jax.sources.photos import find_photos, read_photo

SIZES = "story", (540, 540), (600, 314), (300, 250), (728, 90), (160, 600)
RED = 255, 0, 0


def scene(rng, busy):
    """A red ellipse, on noise or on a grey gradient, and its mask."""
    width, height = map(int, rng.integers(200, 500, 2))
    ramp = np.broadcast_to(np.linspace(170, 220, height)[:, None], (height, width))
    grey = np.kron(rng.integers(0, 255, (50, 50)), np.ones((10, 10)))[:height, :width] if busy else ramp
    photo, mask = Image.fromarray(grey.astype(np.uint8)).convert("RGB"), Image.new("L", (width, height))
    extent = rng.uniform(0.25, 0.8, 2)
    corner = rng.uniform(0.06, 0.94 - extent)
    ImageDraw.Draw(mask).ellipse([*corner * photo.size, *(corner + extent) * photo.size], 255)
    photo.paste(RED, mask=mask)
    return photo, mask


def redness(canvas):
    pixels = np.asarray(canvas).astype(int)
    return pixels[..., 0] - pixels[..., 1] > 150


@pytest.mark.parametrize("seed", range(24))
def test_the_subject_stays_whole_unstretched_and_out_of_the_room(seed):
    photo, mask = scene(np.random.default_rng(seed), busy=seed % 12 < 6)
    size = parse_size(SIZES[seed % 6])
    canvas, subject, placement = fit_photo(photo, mask, size, color="#000000")
    red, (left, top, width, height) = redness(canvas), placement.room
    assert canvas.size == subject.size == size[:2]
    scale = placement.photo.width / photo.width
    assert placement.photo.height == pytest.approx(scale * photo.height, abs=3)
    assert red.sum() == pytest.approx(scale**2 * (np.asarray(mask) > 0).sum(), rel=0.06)
    assert (red != (np.asarray(subject) > 127)).sum() < 0.06 * red.sum()
    assert red[top : top + height, left : left + width].sum() < 0.05 * red.sum()
    assert width * height > 0.37 * size.safe_box.width * size.safe_box.height


def test_a_plain_background_goes_on_without_a_seam_and_a_busy_one_gets_a_panel():
    plain = fit_photo(*scene(np.random.default_rng(0), busy=False), (728, 90))
    left, _, width, _ = plain.placement.room
    assert plain.placement.mode == "extend"
    row = np.asarray(plain.canvas)[3, :, 1].astype(int)
    assert abs(np.diff(row)).max() <= 2 and 165 <= row[left + width // 2] <= 220

    busy = fit_photo(*scene(np.random.default_rng(0), busy=True), (728, 90), color="#102030")
    left, top, width, height = busy.placement.room
    assert busy.canvas.crop((left, top, left + width, top + height)).getcolors() == [
        (width * height, (16, 32, 48))
    ]


@pytest.mark.parametrize("mode", ["crop", "extend", "panel"])
@pytest.mark.parametrize("side", ["left", "bottom"])
def test_the_mode_and_the_side_can_be_forced(mode, side):
    placement = fit_photo(*scene(np.random.default_rng(1), busy=True), (400, 300), mode, side).placement
    room = placement.room
    assert placement.mode == mode
    assert (room.left, room.height) == (0, 300) if side == "left" else (room.bottom, room.width) == (300, 400)
    assert (placement.shown == (0, 0, 400, 300)) == (mode == "crop")


@pytest.mark.parametrize("size", SIZES)
def test_a_bust_is_never_left_floating(size):
    bust = Image.new("RGBA", (300, 400))
    ImageDraw.Draw(bust).ellipse((40, 20, 260, 700), RED)
    photo = read_photo(bust)
    canvas, _, placement = fit_photo(photo.image, photo.mask, size, cut_out=True)
    assert placement.mode == "panel" or redness(canvas)[-1].any()


@pytest.mark.parametrize("shape", [(32, 32), (32, 3000), (3000, 32)])
@pytest.mark.parametrize("size", [(32, 32), (2000, 32), (32, 2000)])
def test_extreme_shapes_with_no_subject_still_fit(shape, size):
    for mode in ("auto", "extend", "panel"):
        canvas = fit_photo(
            Image.new("RGB", shape, RED), Image.new("L", (8, 8)), size, mode, color="#000000"
        ).canvas
        assert canvas.size == size and redness(canvas).any()


def test_real_cut_outs_keep_their_area(test_data):
    for file in find_photos(test_data / "cutouts")[::5]:
        photo = read_photo(file)
        for size in SIZES[1:]:
            _, subject, placement = fit_photo(photo.image, photo.mask, size, cut_out=True)
            whole = np.asarray(photo.mask).mean() * placement.photo.width * placement.photo.height
            assert np.asarray(subject).sum() > 0.95 * whole


def test_sizes_are_read_as_people_write_them():
    assert {parse_size(size) for size in ("728x90", " 728 X 90", "728×90", "Leaderboard", (728, 90))} == {
        Size(728, 90)
    }
    for size, cause in [("728", "unknown size"), ("0x90", "each side"), ("15000x15000", "megapixels")]:
        with pytest.raises(InputError, match=cause):
            parse_size(size)


def test_a_photo_inside_a_panel_keeps_hair_that_the_map_missed():
    noise = np.kron(np.random.default_rng(0).integers(0, 255, (50, 50)), np.ones((10, 10)))
    photo, mask = Image.fromarray(noise.astype(np.uint8)).convert("RGB"), Image.new("L", (500, 500))
    ImageDraw.Draw(mask).rectangle([30, 75, 500, 500], 255)
    ImageDraw.Draw(photo).rectangle([150, 15, 300, 75], RED)
    canvas, _, placement = fit_photo(photo, mask, "square", color="#000000")
    assert placement.mode == "panel"
    assert redness(canvas).sum() == pytest.approx(151 * 61 * (placement.photo.width / 500) ** 2, rel=0.05)
