from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def debian_font(path, package):
    path = Path("/usr/share/fonts/truetype") / path
    if not path.exists():
        pytest.skip(f"needs Debian's {package}")
    return path


@pytest.fixture
def rtl_font():
    return debian_font("dejavu/DejaVuSans.ttf", "fonts-dejavu-core")


@pytest.fixture
def cjk_font():
    return debian_font("wqy/wqy-microhei.ttc", "fonts-wqy-microhei")


@pytest.fixture
def blotches():
    """Makes a photo of smooth random colour; more `cells` make it busier."""

    def make(seed, size=(400, 600), cells=4):
        grid = np.random.default_rng(seed).integers(0, 256, (cells, cells, 3), np.uint8)
        return Image.fromarray(grid).resize(size, Image.Resampling.BICUBIC)

    return make
