"""Random ads at common sizes. The model sees only their shapes, so the words need make no sense."""

import numpy as np

from ralf_jax.layout.element import LOGO, TEXT, Content, Role
from ralf_jax.poster.brief.spec import Part, Spec
from ralf_jax.poster.framing.sizes import PRESETS, Size
from ralf_jax.poster.plan import Level, Plan
from ralf_jax.typeset.scale import Scale
from ralf_jax.typeset.style import SHIPPED, shipped

# Each size, and how often it is drawn.
SIZES = {
    PRESETS["story"]: 11,
    PRESETS["reel"]: 1,
    Size(1080, 1920): 2,
    PRESETS["square"]: 13,
    PRESETS["portrait"]: 4,
    PRESETS["landscape"]: 11,
    PRESETS["medium-rectangle"]: 9,
    PRESETS["large-rectangle"]: 1,
    PRESETS["leaderboard"]: 11,
    PRESETS["billboard"]: 3,
    PRESETS["half-page"]: 2,
    PRESETS["skyscraper"]: 10,
    PRESETS["mobile-banner"]: 1,
    Size(1500, 500): 1,
    Size(520, 760): 8,
    Size(1240, 1754): 2,
    Size(700, 700): 3,
    Size(770, 515): 7,
    Size(1600, 1200): 2,
    Size(800, 360): 1,
}

_WORDS = [
    "a",
    "an",
    "all",
    "and",
    "at",
    "by",
    "for",
    "in",
    "of",
    "on",
    "our",
    "the",
    "to",
    "up",
    "new",
    "now",
    "day",
    "one",
    "off",
    "big",
    "home",
    "made",
    "more",
    "best",
    "fresh",
    "every",
    "light",
    "today",
    "small",
    "world",
    "great",
    "little",
    "better",
    "summer",
    "garden",
    "simple",
    "coffee",
    "winter",
    "design",
    "travel",
    "weekend",
    "morning",
    "quality",
    "limited",
    "natural",
    "comfort",
    "delivery",
    "everyday",
    "discover",
    "handmade",
    "together",
    "collection",
    "essentials",
    "adventure",
]
# For each role: its chance, and the median and the spread of its length in characters.
_ROLES: dict[Role, tuple[float, float, float]] = {
    "kicker": (0.35, 13, 0.25),
    "headline": (1, 21, 0.55),
    "subhead": (0.55, 30, 0.3),
    "body": (0.25, 55, 0.45),
    "price": (0.4, 0, 0),
    "old_price": (0.55, 0, 0),  # where there is a price
    "badge": (0.3, 0, 0),
    "button": (0.72, 10, 0.3),
    "legal": (0.4, 44, 0.3),
}
_LOGO_CHANCE = 0.75


def draw_size(rng: np.random.Generator) -> Size:
    odds = np.array(list(SIZES.values()))
    return list(SIZES)[rng.choice(len(odds), p=odds / odds.sum())]


def draw_ad(size: Size, rng: np.random.Generator, boldness: float = 1) -> Plan:
    """One that can be read in comfort at this size. A bold one has larger type and narrower margins."""
    roles = [role for role, (chance, _, _) in _ROLES.items() if rng.random() < chance]
    roles = [role for role in roles if role != "old_price" or "price" in roles]
    parts = [Part(role, TEXT, Content(_words(role, rng), role=role)) for role in roles]
    if rng.random() < _LOGO_CHANCE:
        aspect = float(np.clip(rng.lognormal(0.85, 0.65), 0.7, 10))
        parts.append(Part("logo", LOGO, Content(role="logo"), aspect=aspect))
    style = shipped(str(rng.choice(SHIPPED)))
    style = style.model_copy(update={"size": style.size * boldness, "margin": style.margin / boldness})
    for spare in ("body", "subhead", "kicker", "badge", "legal", "old_price", "price", "logo", "button", ""):
        spec = Spec(size.width, size.height, tuple(parts), add_more=False).within(size.safe_box)
        plan = Plan(spec, style, size, Level.GROUPED)
        is_there = any(part.id == spare for part in parts)
        if not spare or (is_there and plan.packer.column(_comfortable(plan), *_usual_room(plan))):
            break
        parts = [part for part in parts if part.id != spare]
    return plan


def _comfortable(plan: Plan) -> list[Scale]:
    return [scale for scale in plan.scales if scale.is_comfortable][-1:]


def _usual_room(plan: Plan) -> tuple[float, float]:
    """The most that words take beside a photo."""
    width, height = plan.area[2:]
    return (max(0.62 * width, width - height), height) if width > height else (width, 0.68 * height)


def _words(role: Role, rng: np.random.Generator) -> str:
    if role in ("price", "old_price"):
        return f"${rng.integers(5, 10 ** rng.integers(2, 5)):,}{rng.choice(['', '.99'])}"
    if role == "badge":
        return str(rng.choice(["New", "-20%", "50% off", "Sale", "2 for 1"]))
    _, median, spread = _ROLES[role]
    length, words = median * rng.lognormal(0, spread), [str(rng.choice(_WORDS[15:]))]
    while len(" ".join(words)) < length - 3:
        words.append(str(rng.choice(_WORDS)))
    return " ".join(words).capitalize()
