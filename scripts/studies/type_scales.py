"""Type scales, leading, gaps, margins and scrims in Google's Web Stories templates.

python -m scripts.studies.type_scales REAL_LAYOUTS
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

PAGE = 412, 732.4
UNIT = float(np.sqrt(np.prod(PAGE)))
CAP_HEIGHT = 0.7  # ems, in a usual font
LEAST_CONTRAST = 1.5  # a page has a headline if its largest type is this many times its next


def measurements(page: dict[str, Any]) -> Iterator[tuple[str, float]]:
    for element in page["elements"]:
        stops = (element.get("overlay") or {}).get("stops", [])
        if stops and element["overlay"].get("type") == "linear":
            yield "scrim: opacity at its edge", element["overlay"].get("alpha", 1)
            yield "scrim: length, over the picture's", np.ptp([stop["position"] for stop in stops])
    texts = [each for each in page["elements"] if each["type"] == "text" and not each["rotationAngle"]]
    sizes = sorted({text["fontSize"] for text in texts}, reverse=True)
    if len(sizes) < 2 or sizes[0] < LEAST_CONTRAST * sizes[1]:
        return
    headline = next(text for text in texts if text["fontSize"] == sizes[0])
    yield "headline: size, over the root of the area", sizes[0] / UNIT
    yield "headline: leading", headline["lineHeight"]
    yield "smallest type, over the root of the area", sizes[-1] / UNIT
    if headline.get("textAlign") == "left":
        yield "margin, over the root of the area", headline["box"][0] * PAGE[0] / UNIT
    for upper, lower in pairwise(sorted(texts, key=lambda text: text["box"][1])):
        gap = (lower["box"][1] - upper["box"][3]) * PAGE[1] + _air(upper) + _air(lower)
        is_stacked = min(upper["box"][2], lower["box"][2]) > max(upper["box"][0], lower["box"][0])
        if not (is_stacked and 0 < gap < 2 * sizes[0]):
            continue
        if lower is headline and len(upper["text"]) < 30:
            yield "kicker: size, over the headline's", upper["fontSize"] / sizes[0]
            yield "kicker: gap to the headline, in its own ems", gap / upper["fontSize"]
            if spacing := re.search(r"letter-spacing: ([\d.]+)em", upper["html"]):
                yield "kicker: tracking, where there is any", float(spacing[1])
        elif upper is headline:
            role = "subhead" if len(lower["text"]) < 60 else "body"
            yield f"{role}: size, over the headline's", lower["fontSize"] / sizes[0]
            yield f"{role}: gap from the headline, in its own ems", gap / lower["fontSize"]
            yield f"{role}: leading", lower["lineHeight"]
        elif lower is not headline:
            yield (
                "gap between lesser texts, in the smaller's ems",
                gap / min(upper["fontSize"], lower["fontSize"]),
            )


def _air(text: dict[str, Any]) -> float:
    """Between a text's frame and its capitals or its baseline."""
    return text["fontSize"] * (text["lineHeight"] - CAP_HEIGHT) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layouts", type=Path, help="the folder of web_stories.jsonl")
    folder, found = parser.parse_args().layouts, defaultdict(list)
    for file in sorted(folder.glob("web_stories*.jsonl")):
        for line in file.read_text(encoding="utf-8").splitlines():
            for name, value in measurements(json.loads(line)):
                found[name].append(value)
    print("| Measure | Count | 10% | 25% | Median | 75% | 90% |\n|---|---|---|---|---|---|---|")
    for name, values in sorted(found.items()):
        quantiles = " | ".join(f"{value:.3g}" for value in np.quantile(values, [0.1, 0.25, 0.5, 0.75, 0.9]))
        print(f"| {name.capitalize()} | {len(values)} | {quantiles} |")


if __name__ == "__main__":
    main()
