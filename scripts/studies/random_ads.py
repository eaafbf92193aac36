"""Random briefs with roles, groups and styles. Their constraints are few, and leave room for a layout."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ralf_jax.typeset.style import SHIPPED
from scripts.studies.random_briefs import CANVASES, pick

WORDS = {
    "kicker": ("New in", "This week only"),
    "headline": ("Sale", "Made for every day", "Jetzt 20 % sparen", "תמיד טרי"),
    "subhead": ("Free delivery", "The autumn range has arrived"),
    "body": ("Open late on Fridays", "Two sizes\nFive colours"),
    "price": ("$29", "1 299 €"),
    "old_price": ("$40", "1 599 €"),
    "badge": ("-20%", "New"),
    "button": ("Shop now", "Book a seat"),
    "legal": ("Terms apply.", "While stocks last."),
}
OVERRIDES = {
    "color": ("#ffffff", "#101010", "#c2185b", "#ffd400"),
    "align": ("left", "center", "right"),
    "weight": (400, 700),
    "case": ("upper", "none"),
    "tracking": (0, 0.05),
    "strike": (True, False),
}
_NEEDED = 3  # texts; any beyond these is optional


def random_ad(rng: np.random.Generator, logos: Sequence[Path]) -> tuple[int, int, dict[str, Any]]:
    """A canvas's width and height, and a brief."""
    width, height = pick(rng, CANVASES)
    roles = [role for role in WORDS if role == "headline" or rng.random() < 0.5]
    needed = ["headline", *rng.permutation([role for role in roles if role != "headline"])][:_NEEDED]
    elements = {role: _text(rng, role, role not in needed, min(width, height)) for role in roles}
    if rng.random() < 0.3:
        for role in rng.permutation(roles)[:_NEEDED]:
            elements[role]["group"] = "together"
    if rng.random() < 0.7:
        elements["logo"] = {"id": "logo", "role": "logo", "image": str(pick(rng, logos))}
    brief: dict[str, Any] = {"elements": list(elements.values())}
    if rng.random() < 0.6:
        brief["style"] = pick(rng, SHIPPED)
    if rng.random() < 0.3:
        brief["margin"] = pick(rng, (4, "3%", "8%"))
    if rng.random() < 0.2:
        brief["avoid"] = [[pick(rng, ("0%", "40%", "80%")), pick(rng, ("30%", "50%")), "20%", "20%"]]
    if "logo" in elements and rng.random() < 0.3:
        corner = {"box": [pick(rng, ("2%", "83%")), "3%", "15%", "12%"]}
        elements["logo"] |= pick(rng, (corner, {"size": ["15%", "12%"]}))
    if rng.random() < 0.15:
        elements["headline"]["box"] = ["10%", "20%", "60%", "25%"]
    elif rng.random() < 0.5:
        brief["relations"] = _relations(rng, [role for role in roles if role != "headline"])
    return width, height, brief


def _text(rng: np.random.Generator, role: str, is_optional: bool, shorter_side: int) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "id": role,
        "role": role,
        "text": pick(rng, WORDS[role]),
        "optional": is_optional,
    }
    fields |= {name: pick(rng, values) for name, values in OVERRIDES.items() if rng.random() < 0.08}
    if rng.random() < 0.08:
        fields["underlay"] = True
    if role != "headline" and rng.random() < 0.1:
        fields["font_size"] = max(10, round(shorter_side * rng.uniform(0.02, 0.04)))
    return fields


def _relations(rng: np.random.Generator, others: Sequence[str]) -> list[list[str]]:
    """Each ties another text to the headline, so no two conflict."""
    kinds = "above", "above", "below", "left_of", "right_of", "larger", "smaller"
    found = [["headline", pick(rng, kinds), str(other)] for other in rng.permutation(others)[:2]]
    if rng.random() < 0.5:
        found.append(["headline", "in", pick(rng, ("top", "middle", "bottom"))])
    return found
