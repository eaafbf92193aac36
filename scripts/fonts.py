"""Rebuilds ralf_jax/typeset/fonts. Needs npm, and Debian's apt-get for Inter: python scripts/fonts.py"""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

FONTS = Path(__file__).parents[1] / "ralf_jax/typeset/fonts"
INTER = ("Regular", "SemiBold", "Bold", "ExtraBold")
BOTH = ("400Regular", "700Bold")
PACKAGES = {  # of @expo-google-fonts, which holds Google Fonts' own static files
    "anton@0.4.2": ("400Regular",),
    "archivo-black@0.4.1": ("400Regular",),
    "cormorant-garamond@0.4.1": ("600SemiBold",),
    "dm-sans@0.4.2": BOTH,
    "fredoka@0.4.1": ("600SemiBold",),
    "jetbrains-mono@0.4.1": ("500Medium",),
    "jost@0.4.2": ("400Regular", "500Medium"),
    "libre-baskerville@0.4.3": (*BOTH, "400Regular_Italic"),
    "nunito@0.4.2": ("600SemiBold", "800ExtraBold"),
    "playfair-display@0.4.2": ("700Bold", "400Regular_Italic"),
    "space-grotesk@0.4.1": ("700Bold",),
    "noto-emoji@0.4.7": ("400Regular",),
    "noto-sans-arabic@0.4.3": BOTH,
    "noto-sans-devanagari@0.4.2": BOTH,
    "noto-sans-hebrew@0.4.1": BOTH,
    "noto-sans-symbols@0.4.1": ("400Regular",),
    "noto-sans-symbols-2@0.4.1": ("400Regular",),
    "noto-sans-thai@0.4.2": BOTH,
}
# The characters kept of the families that are cut down. None of these has a Reserved Font Name.
SYMBOLS = "20,2000-27FF,2900-2BFF,1F500-1F5FF,1F650-1F8FF"
KEPT = {"CormorantGaramond": "0-FFFF", "NotoSansSymbols": SYMBOLS, "NotoSansSymbols2": SYMBOLS}


def copy_inter(work: Path) -> None:
    subprocess.run(["apt-get", "download", "fonts-inter"], cwd=work, check=True)
    subprocess.run(["dpkg", "--extract", next(work.glob("*.deb")), work / "inter"], check=True)
    for style in INTER:
        shutil.copy(next(work.rglob(f"Inter-{style}.otf")), FONTS)


def copy_package(package: str, styles: tuple[str, ...], work: Path) -> None:
    subprocess.run(["npm", "pack", "--silent", f"@expo-google-fonts/{package}"], cwd=work, check=True)
    with tarfile.open(next(work.glob("*.tgz"))) as archive:
        archive.extractall(work, filter="data")
    for style in styles:
        source = next(work.glob(f"package/{style}/*.ttf"))
        family = source.name.split("_")[0]
        target = FONTS / f"{family}-{style[3:].replace('Regular_', '')}.ttf"
        shutil.copyfile(source, target)
        shutil.copyfile(work / "package/LICENSE_FONT", FONTS / f"licenses/{family}.txt")
        if family in KEPT:
            cut_down(target, KEPT[family])


def cut_down(path: Path, characters: str) -> None:
    """Also drops hinting, small capitals and stylistic alternates."""
    options = subset.Options(hinting=False, name_IDs=["*"], notdef_outline=True)
    options.layout_features += ["lnum"]
    font, subsetter = TTFont(path, recalcTimestamp=False), subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(characters))
    subsetter.subset(font)
    font.save(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        copy_inter(Path(folder))
    for package, styles in PACKAGES.items():
        with tempfile.TemporaryDirectory() as folder:
            copy_package(package, styles, Path(folder))
