import math

import numpy as np
import pytest
from PIL import Image, ImageFilter

from ralf_jax.layout.element import Box, Element
from ralf_jax.render.logos import load_logo
from ralf_jax.render.scene import Bitmap, Picture, Scene, SceneLayer, Scrim, Shape, Words
from ralf_jax.typeset.text import Lettering, measure

LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 60 30">
  <linearGradient id="g">
    <stop stop-color="#d22"/><stop offset="1" stop-color="#22d" stop-opacity=".5"/>
  </linearGradient>
  <clipPath id="c"><circle cx="45" cy="15" r="15"/></clipPath>
  <mask id="m"><rect width="30" height="30" fill="#fff"/><circle cx="15" cy="15" r="7"/></mask>
  <rect width="30" height="30" fill="url(#g)" mask="url(#m)"/>
  <path d="M30 0L60 30M60 0L30 30" stroke="gold" stroke-width="6" clip-path="url(#c)"/>
</svg>"""
BLURRED_LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 30 30">
  <filter id="f"><feGaussianBlur stdDeviation=".6"/></filter><circle cx="15" cy="15" r="12" filter="url(#f)"/>
</svg>"""
STAR = tuple(
    (0.5 + reach * math.sin(i * math.pi / 8), 0.5 - reach * math.cos(i * math.pi / 8))
    for i, reach in enumerate([0.5, 0.36] * 8)
)


def words(text, box, align="left", color="#14284b", strike=False, bold=False, **options):
    measured = measure(text, Lettering(weight=700 if bold else 400, **options))
    return Words(box, measured, *measured.fit(box.width, box.height), align, color, strike)


def layer(name, *marks, group=None, label="text"):
    return SceneLayer(name, marks, Element(name, label, marks[0].box), group)


@pytest.fixture
def scene(blotches, tmp_path):
    """Every kind of mark. The photo runs out at the top of the canvas, and goes on past its left."""
    (tmp_path / "vector.svg").write_text(LOGO)
    (tmp_path / "blurred.svg").write_text(BLURRED_LOGO)
    Image.new("RGBA", (90, 30), (200, 30, 30, 200)).save(tmp_path / "pixels.png")
    logos = {
        "vector.svg": Box(20, 20, 120, 60),
        "blurred.svg": Box(160, 20, 60, 60),
        "pixels.png": Box(240, 30, 120, 40),
    }
    top, photo = Box(0, 0, 600, 500), Box(-100, 0, 600, 450)
    button = Box(380, 640, 190, 56)
    layers = [
        SceneLayer("panel", (Shape(Box(0, 500, 600, 300), "#f4ead8"),)),
        SceneLayer("ground", (Bitmap(blotches(1, (60, 50), 3), top, top),)),
        SceneLayer("photo", (Bitmap(blotches(0, (1500, 1125), 9), photo, top, (0, 60, 40, 0)),)),
        SceneLayer(
            "scrim", (Scrim(Box(0, 250, 600, 250), "#101820", "bottom", ((0.1, 0.9), (0.5, 0.6), (1, 0))),)
        ),
        SceneLayer("scrim", (Scrim(Box(420, 0, 180, 200), "#ffffff", "right", ((0, 1), (0.8, 0))),)),
        layer(
            "headline",
            words("Summer sale\nstarts (today)", Box(30, 330, 420, 140), color="#ffffff", bold=True),
            group="message",
        ),
        layer("rule", Shape(Box(30.5, 482.3, 200, 2.5), "#ffc24b"), group="message"),
        layer("price", words("€29.90 office", Box(30, 530, 320, 70), "center", bold=True), group="offer"),
        layer("old", words("Was €49", Box(380, 550, 190, 36), "right", strike=True), group="offer"),
        layer(
            "buy",
            Shape(button, "#c2185b", 28),
            words("Shop now", Box(400, 652, 150, 32), "center", "#ffffff"),
            group="offer",
        ),
        layer("outline", Shape(Box(30, 640, 190, 56), "#14284b", 12, 0, 4)),
        layer("star", Shape(Box(460, 180, 120, 120), "#ffc24b", corners=STAR)),
        layer(
            "tag",
            Shape(
                Box(0, 720, 200, 50), "#12805c", 0, 0.4, 3, ((0, 0), (0.85, 0), (1, 0.5), (0.85, 1), (0, 1))
            ),
        ),
        layer("tab", Shape(Box(450, 720, 150, 60), "#1d63d8", 10, 0.7)),
        *(layer(name, Picture(box, load_logo(tmp_path / name)), label="logo") for name, box in logos.items()),
    ]
    return Scene((600, 800), tuple(layers))


@pytest.fixture
def column():
    """Makes a scene of texts, one under another."""

    def make(texts, **options):
        aligns = ["left", "center", "right"]
        marks = [
            words(text, Box(30, 20 + 95 * i, 540, 85), aligns[i % 3], **options)
            for i, text in enumerate(texts)
        ]
        ground = SceneLayer("panel", (Shape(Box(0, 0, 600, 800), "#e8e0d0"),))
        return Scene((600, 800), (ground, *(layer(f"t{i}", mark) for i, mark in enumerate(marks))))

    return make


SCRIPTS = {
    "latin": (["AVATAR office Été", "<b>Tom & Jerry</b>\n\nΩμέγα (Жёлтый) 3x4", "From $29 -> 1/2 price"], {}),
    "tracked": (
        ["office 3x4 -> sale", "New season, straße", "מבצע 1+1 now"],
        {"tracking": 0.2, "case": "upper"},
    ),
    "struck": (["€1,299.00", "was 49\nthen 39", "خصم ٥٠"], {"strike": True, "bold": True}),
    "right to left": (
        [
            "تخفيضات الصيف",
            "خصم 50% على كل شيء (لفترة محدودة) لا تفوّت الفرصة ١٢٣",
            "מבצע 1+1 עד 31.12!\n20% הנחה על iPhone 15\nPro (חדש)",
            "Say שלום 2024 to (עולם) now",
            "שָׁלוֹם",
            "10 ש״ח\nSale!",
            "הנחה על המכשיר החדש של השנה Samsung Galaxy Ultra, Apple iPhone\n15 (new) ועוד",
        ],
        {},
    ),
    "indic and thai": (["गर्मी की बिक्री 50% छूट", "किताबें और हिन्दी", "ลดราคาพิเศษ น้ำดื่ม ฿99"], {}),
    "cjk": (
        [
            "夏季大促销",
            "全场5折起，「限时」（三天）。Summer新品上市！",
            "ちょっと待って、セール。",
            "여름 세일 50%",
        ],
        {},
    ),
    "symbols": (["Hot 🔥 deals 👍🏽 today", "★★★★☆ → ✓ ☎", "🎉", "מבצע 🎁 היום!"], {}),
}


@pytest.fixture(params=SCRIPTS)
def lettered(request, column):
    """A scene of texts, in each script and manner in turn."""
    if request.param == "cjk":
        request.getfixturevalue("cjk_font")
    texts, options = SCRIPTS[request.param]
    return column(texts, **options)


@pytest.fixture
def assert_alike(tmp_path):
    def check(ours, theirs):
        ours.save(tmp_path / "ours.png")
        theirs.save(tmp_path / "theirs.png")
        # The blur forgives antialiasing; a wrong or shifted glyph still differs by 100 levels or more.
        a, b = (
            np.asarray(x.convert("RGB").filter(ImageFilter.GaussianBlur(1.5)), float) for x in (ours, theirs)
        )
        assert np.abs(a - b).max() < 50 and np.abs(a - b).mean() < 1.5

    return check
