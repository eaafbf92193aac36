"""Framings are judged from their pixels, on photos whose subject is known."""

from itertools import groupby

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from ralf_jax.layout.element import Box
from ralf_jax.poster.brief import load_brief
from ralf_jax.poster.brief.fit import Fit
from ralf_jax.poster.drafts import drafts
from ralf_jax.poster.framing.ground import ground_scene
from ralf_jax.poster.framing.sizes import parse_size
from ralf_jax.poster.framing.subject import Subject
from ralf_jax.poster.framing.voids import void
from ralf_jax.poster.scoring.scorer import Scorer
from ralf_jax.poster.view import View
from ralf_jax.render.raster import to_image
from ralf_jax.sources.photos import read_photo
from ralf_jax.typeset.style import shipped
from ralf_jax.vision.perception import Percept

SIZES = (360, 640), (540, 540), (600, 314), (300, 250), (728, 90), (160, 600)
HEAD = np.array([153, 16, 302, 188]) / 512  # its edges in examples/astronaut.jpg, with the hair
RED = 255, 0, 0
WORDS = [{"role": "headline", "text": "Summer sale"}, {"role": "button", "text": "Shop now"}]


def scene(seed, busy):
    """A red ellipse, on noise or on a grey gradient, and its mask."""
    rng = np.random.default_rng(seed)
    width, height = map(int, rng.integers(200, 500, 2))
    ramp = np.broadcast_to(np.linspace(170, 220, height)[:, None], (height, width))
    grey = np.kron(rng.integers(0, 255, (50, 50)), np.ones((10, 10)))[:height, :width] if busy else ramp
    photo, mask = Image.fromarray(grey.astype(np.uint8)).convert("RGB"), Image.new("L", (width, height))
    extent = rng.uniform(0.25, 0.8, 2)
    corner = rng.uniform(0.06, 0.94 - extent)
    ImageDraw.Draw(mask).ellipse([*corner * photo.size, *(corner + extent) * photo.size], 255)
    photo.paste(RED, mask=mask)
    return photo, mask


def offers(photo, mask, size, is_cut_out=False, words=WORDS, labels=("text",), **fit):
    """The most promising first."""
    seen, size = (
        View.of(photo, Percept(None, np.asarray(mask), None, None, None), is_cut_out),
        parse_size(size),
    )
    view = View(**vars(seen) | {"size": size, "is_sized": True, "fit": Fit(**fit)})
    (draft,) = drafts(load_brief(words), shipped(), size, labels, 10)
    return list(Scorer(view).framings(draft.grouped))


def drawn(photo, framing, size):
    placement = framing.placement._replace(color="#000000" if framing.placement.has_panel else None)
    return np.asarray(to_image(ground_scene(photo, placement, parse_size(size)))).astype(int)


def redness(pixels):
    return pixels[..., 0] - pixels[..., 1] > 150


@pytest.mark.parametrize("seed", range(24))
def test_the_subject_stays_whole_unstretched_and_out_of_the_rooms(seed):
    (photo, mask), size = scene(seed, busy=seed % 12 < 6), SIZES[seed % 6]
    best = offers(photo, mask, size)[0]
    red, scale = redness(drawn(photo, best, size)), best.placement.photo.width / photo.width
    assert best.placement.photo.height == pytest.approx(scale * photo.height, abs=3)
    assert np.count_nonzero(red) == pytest.approx(scale**2 * np.count_nonzero(mask), rel=0.06)
    for left, top, right, bottom in (map(int, room.edges) for room in best.division.rooms):
        assert np.count_nonzero(red[top:bottom, left:right]) < 0.05 * np.count_nonzero(red)


@pytest.mark.parametrize("size", SIZES)
def test_a_plain_ground_goes_on_with_no_seam_or_streak(size):
    photo, mask = scene(0, busy=False)
    extended = [each for each in offers(photo, Image.new("L", photo.size), size) if each.placement.feather]
    plain = Image.fromarray(np.asarray(photo)[:, :1].repeat(photo.width, 1))
    extended += [each for each in offers(photo, mask, size, mode="extend") if each.placement.feather]
    assert extended
    for framing in [each for each in extended if each.placement.mode == "extend"][:3]:
        grey = drawn(plain, framing, size)[..., 1]
        assert max(abs(np.diff(grey, axis=axis)).max() for axis in (0, 1)) <= 3
        assert grey.min() >= 168 and grey.max() <= 222


@pytest.mark.parametrize("size", SIZES)
def test_a_busy_edge_is_never_extended(size):
    for framing in offers(*scene(0, busy=True), size):
        placement = framing.placement
        assert not placement.feather and (placement.has_panel or placement.shown == (0, 0, *size))


@pytest.mark.parametrize("size", SIZES)
def test_a_bust_is_never_left_floating(size):
    bust = Image.new("RGBA", (300, 400))
    ImageDraw.Draw(bust).ellipse((40, 20, 260, 700), RED)
    photo = read_photo(bust)
    for framing in offers(photo.image, photo.mask, size, is_cut_out=True):
        assert framing.placement.photo.bottom >= framing.placement.filled.bottom


@pytest.mark.parametrize("mode", ["crop", "extend", "fade", "panel"])
@pytest.mark.parametrize("side", ["left", "bottom"])
def test_the_mode_and_the_side_can_be_forced(mode, side):
    for framing in offers(*scene(1, busy=True), (400, 300), mode=mode, side=side):
        placement, room = framing.placement, framing.placement.room
        assert placement.mode == mode and (placement.filled == (0, 0, 400, 300)) == (
            mode in ("crop", "extend")
        )
        assert room.left < 400 - room.right if side == "left" else room.top > 300 - room.bottom


@pytest.mark.parametrize("shape", [(32, 32), (32, 3000), (3000, 32)])
@pytest.mark.parametrize("size", [(32, 32), (2000, 32), (32, 2000)])
def test_extreme_shapes_with_no_subject_still_fit(shape, size):
    photo = Image.new("RGB", shape, RED)
    for mode in ("auto", "extend", "panel"):
        best = offers(photo, Image.new("L", (8, 8)), size, words=["text"], mode=mode)[0]
        assert redness(drawn(photo, best, size)).any()


@pytest.mark.parametrize("size", ["300x100", "160x600", "728x90"])
def test_a_head_is_kept_whole(starter, examples, size):
    (design,) = starter.generate(examples / "astronaut.jpg", WORDS, n=1, size=size)
    photo, shown = design.placement.photo, design.placement.shown
    left, top, right, bottom = np.multiply(HEAD, photo[2:] * 2) + photo[:2] * 2
    assert shown.left <= left and shown.top <= top and right <= shown.right and bottom <= shown.bottom


def test_a_plain_border_does_not_make_a_busy_photo_its_own_subject():
    photo, mask = scene(0, busy=True)
    photo, mask = ImageOps.expand(photo, 15, "white"), ImageOps.expand(mask, 15)
    subject = View.of(photo, Percept(None, np.asarray(mask), None, None, None)).subject
    np.testing.assert_allclose(subject.bounds.edges, mask.getbbox() / np.tile(mask.size, 2), atol=0.03)


def test_words_beside_a_low_inset_can_share_its_top_and_foot():
    noise = np.kron(np.random.default_rng(0).integers(0, 255, (30, 60)), np.ones((10, 10)))
    mask = Image.new("L", (600, 300))
    mask.paste(255, (6, 20, 594, 280))
    found = offers(Image.fromarray(noise.astype(np.uint8)).convert("RGB"), mask, (600, 314))
    room, photo = found[0].division.rooms[0], found[0].placement.filled
    assert (room.top, room.bottom) == (photo.top, photo.bottom) and photo.height < 250


@pytest.mark.parametrize("seed", range(20))
def test_a_void_is_the_longest_run_of_empty_rows_or_columns(seed):
    rng, taken = np.random.default_rng(seed), np.zeros((90, 40), bool)
    boxes = [Box(*rng.integers(0, (45, 100)), *rng.integers(1, 25, 2)) for _ in range(rng.integers(1, 5))]
    boxes = [box for box in boxes if box.left < 40 and box.top < 90]
    for box in boxes:
        taken[box.top : box.bottom, box.left : box.right] = True
    runs = [len(list(run)) for axis in (0, 1) for is_taken, run in groupby(taken.any(axis)) if not is_taken]
    assert void(boxes, Box(0, 0, 40, 90)) == pytest.approx(max(runs, default=0) / 60)


def trimmed(inside):
    """A red disc on grey, in a photo that stops so many pixels inside the disc's sides."""
    mask = Image.new("L", (400, 400))
    ImageDraw.Draw(mask).ellipse((-inside, -inside, 399 + inside, 399 + inside), 255)
    return Image.composite(
        Image.new("RGB", mask.size, RED), Image.new("RGB", mask.size, "#e0e0e0"), mask
    ), mask


@pytest.mark.parametrize("size", SIZES[:4])
def test_a_photo_trimmed_to_its_product_gains_air_and_no_smear(size):
    photo, mask = trimmed(0)
    best = offers(photo, mask, size)[0]
    pixels, (left, top, right, bottom) = drawn(photo, best, size), map(int, best.placement.photo.edges)
    assert best.placement.filled.grown(-5, -5).holds(best.placement.photo)
    window = best.placement.window
    pixels[top:bottom, left:right] = 224
    assert (
        abs(pixels[int(window.top) : int(window.bottom), int(window.left) : int(window.right)] - 224).max()
        <= 3
    )


def test_a_product_that_the_photo_cuts_is_not_set_afloat():
    photo, mask = trimmed(25)
    assert not any(each.placement.feather for each in offers(photo, mask, "540x540"))


@pytest.mark.parametrize("size", ["540x540", "300x250"])
def test_a_corner_leaves_the_words_the_top_and_the_offer_a_column(size):
    found = [
        each.division for each in offers(*scene(0, True), size) if each.division.packing.form == "corner"
    ]
    assert found
    for packing, _, (words, offer), window, *_ in found:
        assert window.edges[2:] == parse_size(size)[:2] and words.bottom < window.top <= offer.top
        assert offer.right < window.left
        for room, (width, depth) in zip((words, offer), packing.extents, strict=True):
            assert width <= room.width and depth <= room.height
    assert all(e.division.side == "left" for e in offers(*scene(0, True), size, mode="panel", side="left"))


def extended(photo, mask, size):
    return next(each for each in offers(photo, mask, size, mode="extend") if each.placement.feather)


def on_a_wall(*extras):
    """A red square on a pale wall, and its mask."""
    photo, mask = Image.new("RGB", (400, 400), "#d0d0d0"), Image.new("L", (400, 400))
    for box in extras:
        ImageDraw.Draw(photo).rectangle(box, "#505050")
    ImageDraw.Draw(mask).rectangle((110, 40, 290, 360), 255)
    photo.paste(RED, mask=mask)
    return photo, mask


def test_a_floor_line_stays_sharp_across_an_extended_ground():
    photo, mask = on_a_wall((0, 300, 400, 400))
    framing = extended(photo, mask, (640, 400))
    grey = drawn(photo, framing, (640, 400))[..., 1]
    assert framing.placement.photo.width < 500
    assert all(-np.diff(grey[:, column]).min() > 50 for column in (0, -1))


def test_a_speck_beside_the_subject_is_not_drawn_out():
    photo, mask = on_a_wall((40, 100, 49, 109), (350, 100, 359, 109))
    framing = extended(photo, mask, (900, 400))
    pixels, scale = drawn(photo, framing, (900, 400)), framing.placement.photo.width / 400
    is_speck = (pixels[..., 1] < 145) & (abs(pixels[..., 0] - pixels[..., 1]) < 10)
    assert np.count_nonzero(is_speck) == pytest.approx(200 * scale**2, rel=0.25)


def test_a_crop_keeps_a_companions_head_and_may_lose_a_bystanders():
    def bust_beside(side):
        heads, mask = np.zeros((64, 64), np.float32), np.zeros((64, 64), np.uint8)
        heads[8:24, 8:24], heads[8 : 8 + side, 46 : 46 + side], mask[8:] = 1, 1, 255
        photo = Image.new("RGB", (640, 640), "grey")
        return Subject(photo, mask, heads, False).bust

    assert bust_beside(5).right < 0.5 and bust_beside(13).right > 0.9


def test_a_hairline_at_the_edge_is_not_drawn_out():
    photo, mask = on_a_wall((0, 0, 0, 400), (399, 0, 399, 400))
    assert drawn(photo, extended(photo, mask, (640, 400)), (640, 400))[:, [0, 2, -3, -1]].min() > 200


def test_a_pinned_feather_is_limited_only_along_its_own_axis():
    def feather(*given):
        fit = Fit(photo=(200, -100, 300, 450), feather=given)
        return fit.placement((300, 450), parse_size("728x90")).feather

    assert feather(0, 60, 0, 60) == (0, 60, 0, 60)
    assert feather(0, 900, 0, 900) == (0, 150, 0, 150)
