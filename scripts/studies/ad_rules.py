"""Judges the structure of an ad from a layout's JSON. It imports nothing from the product."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np
from jaxtyping import Bool

from scripts.studies.promises import Fields, Rect, distance, edges

RULES = "hierarchy", "old price", "order", "alignment", "ink", "touch", "logo", "dropped", "seam"

_SAME_EDGE, _TOUCHING = 1.5, 2  # pixels
_LEAST_LOGO = 14, 60  # pixels on its shorter side, or on its longer
_STRAY_PRICE = 2  # ems of the price
_SHAPED = "button", "badge"
# Within a group, the first of each pair is read before the second.
_STORY = "kicker", "headline", "subhead", "body"
_BEFORE = {*combinations(_STORY, 2), ("price", "old_price"), ("price", "button"), ("old_price", "button")}


def broken_rules(asked: Sequence[Fields], layout: Fields, logos: Sequence[Sequence[float]]) -> dict[str, str]:
    """For each of RULES that is broken, one example. `logos` are their widths and heights as drawn."""
    placed = {element["id"]: element for element in layout["elements"]}
    shown = [element for element in placed.values() if element["label"] != "underlay"]
    boxes = {each["id"]: edges(placed.get(f"{each['id']}-underlay", each)["box"]) for each in shown}
    texts = [element for element in shown if "text" in element]
    groups: dict[str, list[Fields]] = {}
    for element in shown:
        groups.setdefault(element.get("group", element["id"]), []).append(element)
    rtl = _reads_leftwards(texts)
    faults = {
        "hierarchy": _hierarchy(texts),
        "old price": _old_price(texts, boxes),
        "order": _order(texts, boxes, rtl),
        "alignment": (fault for members in groups.values() for fault in _alignment(members, boxes)),
        "ink": (name for name, members in groups.items() if len(_inks(members, placed)) > 1),
        "touch": _touching(shown, boxes),
        "logo": (f"{w}x{h}" for w, h in logos if min(w, h) < _LEAST_LOGO[0] and max(w, h) < _LEAST_LOGO[1]),
        "dropped": _dropped(asked, layout),
        "seam": _seams(groups, boxes, layout.get("fit")),
    }
    return {rule: fault for rule, found in faults.items() if (fault := next(found, None))}


def subject_shares(layout: Fields, size: Sequence[int], mask: Bool[np.ndarray, "h w"]) -> tuple[float, float]:
    """Of the true subject, the part that is in frame and the part that any element covers."""
    fit = layout.get("fit") or {"photo": [0, 0, *size], "window": [0, 0, *size]}
    (left, top, width, height), (rows, columns) = fit["photo"], np.nonzero(mask)
    x, y = left + (columns + 0.5) * width / mask.shape[1], top + (rows + 0.5) * height / mask.shape[0]

    def inside(box: Sequence[float]) -> Bool[np.ndarray, " pixels"]:
        left, top, right, bottom = edges(box)
        return (left <= x) & (x < right) & (top <= y) & (y < bottom)

    seen = inside(fit["window"]) & inside([0, 0, *size])
    covered = seen & np.any([inside(element["box"]) for element in layout["elements"]], 0)
    return np.count_nonzero(seen) / len(x), np.count_nonzero(covered) / len(x)


def _reads_leftwards(texts: Sequence[Fields]) -> bool:
    for text in sorted(texts, key=lambda text: text["role"] != "headline"):
        kinds = (kind for kind in map(unicodedata.bidirectional, text["text"]) if kind in ("L", "R", "AL"))
        return text["direction"] == "rtl" if "direction" in text else next(kinds, "L") != "L"
    return False


def _hierarchy(texts: Sequence[Fields]) -> Iterator[str]:
    leading = [text["font_size"] for text in texts if text["role"] in ("headline", "price")]
    for text in texts:
        if leading and text["role"] not in ("headline", "price") and text["font_size"] >= max(leading):
            yield f"{text['id']} is as large as the headline"
        if text["role"] == "legal" and any(other["font_size"] < text["font_size"] for other in texts):
            yield f"{text['id']} is not the smallest"


def _old_price(texts: Sequence[Fields], boxes: Mapping[str, Rect]) -> Iterator[str]:
    prices, olds = ([text for text in texts if text["role"] == role] for role in ("price", "old_price"))
    for price, old in zip(prices, olds, strict=False):
        new_box, old_box = boxes[price["id"]], boxes[old["id"]]
        if price["font_size"] <= old["font_size"]:
            yield f"{old['id']} is as large as the price"
        if old_box[3] <= new_box[1] or distance(new_box, old_box) > _STRAY_PRICE * price["font_size"]:
            yield f"{old['id']} is not beside or under the price"


def _order(texts: Sequence[Fields], boxes: Mapping[str, Rect], rtl: bool) -> Iterator[str]:
    for first in texts:
        for second in texts:
            roles, a, b = (first["role"], second["role"]), boxes[first["id"]], boxes[second["id"]]
            is_together = first.get("group") == second.get("group") and roles in _BEFORE
            if is_together or roles == ("headline", "legal"):
                is_ahead = (a[0] >= b[2] if rtl else a[2] <= b[0]) and _share_a_line(a, b)
                if not (is_ahead or a[3] <= b[1]):
                    yield f"{second['id']} comes before {first['id']}"


def _is_list(text: str) -> bool:
    """It stays flush in a centred block."""
    return "\n" in text and all(line[:1] in "•✔✓*-" for line in text.splitlines())


def _alignment(members: Sequence[Fields], boxes: Mapping[str, Rect]) -> Iterator[str]:
    aligns = {member["align"] for member in members if "text" in member and not _is_list(member["text"])}
    if len(aligns) > 1:
        yield f"{members[0]['id']} has neighbours aligned {sorted(aligns)}"
    lines: list[Rect] = []
    for box in sorted((boxes[member["id"]] for member in members), key=lambda box: box[1]):
        if lines and _share_a_line(lines[-1], box):
            last = lines.pop()
            box = min(last[0], box[0]), last[1], max(last[2], box[2]), max(last[3], box[3])
        lines.append(box)
    for align in aligns:
        places = [
            {"left": left, "center": (left + right) / 2, "right": right}[align] for left, _, right, _ in lines
        ]
        if any(abs(a - b) > _SAME_EDGE for a, b in pairwise(places)):
            yield f"the lines of {members[0]['id']}'s group share no {align} edge"


def _inks(members: Sequence[Fields], placed: Mapping[str, Fields]) -> set[str]:
    bare = (
        each for each in members if each.get("role") not in _SHAPED and f"{each['id']}-underlay" not in placed
    )
    return {each["color"] for each in bare if "text" in each}


def _touching(shown: Sequence[Fields], boxes: Mapping[str, Rect]) -> Iterator[str]:
    for a, b in combinations(shown, 2):
        least = 0 if a.get("group") and a.get("group") == b.get("group") else _TOUCHING
        if distance(boxes[a["id"]], boxes[b["id"]]) < least:
            yield f"{a['id']} touches {b['id']}"


def _dropped(asked: Sequence[Fields], layout: Fields) -> Iterator[str]:
    words = {element.get("text") for element in layout["elements"]}
    optional = [element for element in asked if element.get("optional")]
    missing = [element for element in asked if "text" in element and element["text"] not in words]
    if missing and missing != optional[-len(missing) :]:
        yield "what is missing is not the last of the optional elements"
    if len(missing) != len([warning for warning in layout["warnings"] if "left out" in warning]):
        yield "the warnings do not name what is missing"
    images = ([each for each in elements if "image" in each] for elements in (asked, layout["elements"]))
    if len(set(map(len, images))) > 1:
        yield "a logo is missing"


def _seams(
    groups: Mapping[str, Sequence[Fields]], boxes: Mapping[str, Rect], fit: Fields | None
) -> Iterator[str]:
    """An extended ground fades into its photo, so there only the window has an edge."""
    if not fit:
        return
    frames = np.array(
        [edges(fit[name]) for name in (["window"] if fit.get("feather") else ["window", "photo"])]
    )
    picture = (*frames[:, :2].max(0), *frames[:, 2:].min(0))
    for name, members in groups.items():
        own = np.array([boxes[member["id"]] for member in members])
        block = (*own[:, :2].min(0), *own[:, 2:].max(0))
        is_inside = (
            min(block[0] - picture[0], block[1] - picture[1], picture[2] - block[2], picture[3] - block[3])
            >= 0
        )
        if distance(block, picture) < 0 and not is_inside:
            yield name


def _share_a_line(a: Rect, b: Rect) -> bool:
    return a[1] < b[3] and b[1] < a[3]
