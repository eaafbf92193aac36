import json
from pathlib import Path

import pytest

from ralf_jax.typeset import catalog, text

CASES = Path(__file__).parents[1] / "cases/text"


@pytest.fixture
def texts_of():
    """The texts of a brief in tests/cases/text."""
    return lambda name: [item["text"] for item in json.loads((CASES / f"{name}.json").read_bytes())]


def forget_fonts():
    for cached in (catalog._installed, catalog.load_family, text._measure):
        cached.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A machine with no fonts but those given to `install`, which also stands for starting a new process."""
    folder = tmp_path / "fonts"
    folder.mkdir()
    monkeypatch.setattr(catalog, "font_folders", lambda: [folder])
    monkeypatch.setattr(catalog, "cache_folder", lambda name: tmp_path / "cache" / name)

    def install(*files):
        for file in files:
            (folder / file.name).symlink_to(file)
        forget_fonts()

    install()
    yield install
    forget_fonts()


def debian_fonts(pattern, package):
    return sorted(Path("/usr/share/fonts").glob(pattern)) or pytest.skip(f"needs Debian's {package}")


@pytest.fixture
def noto_cjk(install):
    install(*debian_fonts("opentype/noto/*CJK-*.ttc", "fonts-noto-cjk"))


@pytest.fixture
def color_emoji(install):
    install(*debian_fonts("truetype/noto/NotoColorEmoji.ttf", "fonts-noto-color-emoji"))
