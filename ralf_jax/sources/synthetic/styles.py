"""House styles for generated posters, and the content that each tends to carry."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

# Sizes are in units of the square root of the canvas's area.


@dataclass(frozen=True)
class TeacherStyle:
    align: float  # 0 left, 0.5 centred, 1 right
    height: float  # where the main block likes to sit: 0 top, 1 bottom
    margin: float
    headline: float  # its line height
    contrast: float  # the second text's size over the headline's
    leading: float  # the gap between texts, in the smaller one's line heights
    texts: float  # mean count
    logo: float  # this and the rest are chances
    lockup: float  # the logo heads the block, instead of taking a corner
    button: float
    band: float  # under the headline
    panel: float  # under the whole main block
    kicker: float  # a short text goes above the headline
    split: float  # lesser texts sit apart from the headline
    footer: float


@dataclass(frozen=True)
class Item:
    """A text or a logo."""

    length: float  # width over height, on one line
    size: float  # line height
    is_logo: bool = False
    padding: tuple[float, float] = (0, 0)  # of its underlay, in line heights; none if zero


@lru_cache(maxsize=16384)
def style_of(number: int) -> TeacherStyle:
    rng = np.random.default_rng([number, 0x57])

    def habit(share: float) -> float:
        """Houses mostly do a thing or mostly don't, which is what makes neighbours informative."""
        return 0.93 if rng.random() < share else 0.03

    panel = habit(0.07)
    return TeacherStyle(
        align=rng.choice([0, 0.5, 1], p=[0.48, 0.4, 0.12]),
        height=rng.choice([0, 0.5, 1], p=[0.58, 0.14, 0.28]),
        margin=rng.uniform(0.042, 0.072),
        headline=rng.uniform(0.11, 0.17),
        contrast=rng.uniform(0.38, 0.54),
        leading=rng.uniform(0.25, 0.5),
        texts=rng.choice([1.3, 2, 3, 4, 5, 6.5], p=[0.06, 0.22, 0.39, 0.22, 0.07, 0.04]),
        logo=habit(0.62),
        lockup=habit(0.2),
        button=habit(0.52),
        band=habit(0.07) * (panel < 0.5),
        panel=panel,
        kicker=habit(0.15),
        split=habit(0.25),
        footer=habit(0.3),
    )


def draw_items(style: TeacherStyle, rng: np.random.Generator) -> list[Item]:
    """Texts, most important first, then any logos."""
    count = int(np.clip(round(rng.normal(style.texts, 0.4)), 1, 8))
    length = float(np.clip(rng.lognormal(1.85, 0.42), 1.8, 20))
    headline = style.headline * min((5.5 / length) ** 0.35, 1.25)
    items = [Item(length, headline, padding=(0.28, 0.12) if rng.random() < style.band else (0, 0))]
    for rank in range(count - 1):
        length = float(np.clip(rng.lognormal(2.3, 0.55), 2.5, 45))
        size = style.headline * style.contrast * max(0.84**rank, 0.6) * min((11 / length) ** 0.25, 1.1)
        items.append(Item(length, min(size, 0.68 * headline)))
    for chance in (style.button, style.button * 0.08):
        if count > 1 and rng.random() < chance:
            rank = count - 1 if rng.random() < 0.55 else int(rng.integers(1, count))
            size = min(style.headline * style.contrast * 0.9, 0.68 * headline, items[rank].size * 1.2)
            items[rank] = Item(float(rng.lognormal(1.5, 0.33)), size, padding=(0.6, 0.3))
    for chance in (style.logo, style.logo * 0.04):
        if rng.random() < chance:
            length = float(np.clip(rng.lognormal(0.85, 0.55), 0.7, 7))
            logo = Item(length, rng.uniform(0.105, 0.135) / np.sqrt(length), is_logo=True)
            items.append(replace(logo, padding=(0.25, 0.2)) if rng.random() < 0.03 else logo)
    return items
