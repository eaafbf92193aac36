"""A whole run at a glance: report.csv, and index.html with the posters most worth a second look first."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from ralf_jax.files.outputs import OutputFolder

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Posters</title>
<style>
body { margin: 0 auto; padding: 24px; max-width: 1500px; font: 15px/1.4 system-ui, sans-serif;
       background: #e9e9ec; color: #1c1c20; overflow-wrap: anywhere }
h1 { margin: 0 } h2 { margin: 0 0 12px; font-size: 17px } small { font-weight: normal; color: #5b5b66 }
section { margin-top: 16px; padding: 16px; background: #fff; border-radius: 8px }
section > div { display: flex; flex-wrap: wrap; gap: 20px; align-items: start }
figure { margin: 0; max-width: 100% } figcaption { width: 0; min-width: max(100%, 170px); font-size: 13px }
img { display: block; max-width: 100%; height: auto; margin-bottom: 6px; outline: 1px solid #0002 }
ul, section p { margin: 4px 0 0; padding: 0; list-style: none }
li { color: #8a4b00 } section p { color: #b3261e }
a { color: #1d55b8 }
</style>
<h1>Posters</h1>
"""
_TALLEST, _WIDEST = 280, 500  # pixels of a picture on the page


@dataclass(frozen=True)
class Proof:
    """The best poster of one size."""

    width: int
    height: int
    picture: str | None  # a file of it that a browser can show
    score: float
    doubts: Sequence[str]


@dataclass(frozen=True)
class Outcome:
    name: str
    photo: str
    row: int | None
    status: Literal["made", "unchanged", "failed", "pending"]
    message: str = ""
    files: Sequence[str] = ()
    proofs: Sequence[Proof] = ()


class Overview:
    def __init__(self, out: Path, inputs: Iterable[Path], host: int = 0) -> None:
        """Where several hosts share a run, each reports on its own part."""
        self._folder, suffix = OutputFolder(out, inputs, f".ralf/overview{host}"), f"-host{host}" * (host > 0)
        self._index, self._report = f"index{suffix}.html", f"report{suffix}.csv"

    def check(self) -> None:
        self._folder.check("", [self._index, self._report])

    def write(self, outcomes: Collection[Outcome]) -> None:
        page, table = _page(outcomes, self._report), _table(outcomes)
        # Excel takes a CSV file for UTF-8 only by its byte-order mark.
        files = {
            self._index: page.encode(errors="replace"),
            self._report: table.encode("utf-8-sig", "replace"),
        }
        self._folder.write("", files)

    def remove(self) -> None:
        self._folder.remove("")


def _table(outcomes: Iterable[Outcome]) -> str:
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["row", "name", "photo", "outcome", "message", "second look", "files"])
    for each in outcomes:
        doubts = "; ".join(f"{p.width}x{p.height}: {doubt}" for p in each.proofs for doubt in p.doubts)
        cells = each.name, each.photo, each.status, each.message, doubts, " | ".join(each.files)
        table.writerow([each.row, *map(_as_text, cells)])
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. So would one that splits at semicolons."""
    return re.sub(r"(^|[;\t\r\n])(\s*[=+@-])", r"\1'\2", cell)


def _page(outcomes: Collection[Outcome], report: str) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    doubted = sum(bool(proof.doubts) for outcome in outcomes for proof in outcome.proofs)
    summary = ", ".join(f"{count} {status}" for status, count in counts.items())
    lead = f'<p>{summary}. Posters worth a second look: {doubted}. <a href="{report}">{report}</a></p>\n'
    return _HEAD + lead + "".join(map(_section, sorted(outcomes, key=_urgency)))


def _urgency(outcome: Outcome) -> tuple[bool, int, float]:
    scores = [proof.score for proof in outcome.proofs]
    doubts = sum(len(proof.doubts) for proof in outcome.proofs)
    return outcome.status != "failed", -doubts, min(scores, default=2)


def _section(outcome: Outcome) -> str:
    row = f"row {outcome.row}, " if outcome.row else ""
    title = f"<h2>{escape(outcome.name)} <small>{row}{outcome.status}</small></h2>"
    fault = f"<p>{escape(outcome.message)}</p>" if outcome.message else ""
    figures = "".join(_figure(outcome, proof) for proof in outcome.proofs)
    return f"<section>{title}{fault}<div>{figures}</div></section>\n"


def _figure(outcome: Outcome, proof: Proof) -> str:
    size, picture = f"{proof.width}x{proof.height}", ""
    ends = {file: file.removeprefix(outcome.name) for file in outcome.files}
    if len(outcome.proofs) > 1:
        ends = {file: end for file, end in ends.items() if end.startswith((f"-{size}-", f"-{size}."))}
    links = " ".join(
        f'<a href="{_url(file)}">{escape(end.removeprefix(f"-{size}")[1:])}</a>' for file, end in ends.items()
    )
    if proof.picture:
        scale, url = min(1, _TALLEST / proof.height, _WIDEST / proof.width), _url(proof.picture)
        shape = f'width="{round(scale * proof.width)}" height="{round(scale * proof.height)}"'
        picture = f'<a href="{url}"><img src="{url}" {shape} loading="lazy" alt="{size}"></a>'
    doubts = "".join(f"<li>{escape(doubt)}</li>" for doubt in proof.doubts)
    return f"<figure>{picture}<figcaption><b>{size}</b> {links}<ul>{doubts}</ul></figcaption></figure>"


def _url(file: str) -> str:
    return quote(os.fsencode(file))
