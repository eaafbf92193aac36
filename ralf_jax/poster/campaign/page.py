"""A folder's posters at a glance: a table, and a page with those most worth a second look first."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from urllib.parse import quote

from ralf_jax.files.orders import Outcome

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
    score: float
    doubts: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """A photo or row, with what the folder has of it now."""

    outcome: Outcome
    files: Sequence[str]
    proofs: Mapping[str, Proof]  # by stem
    pictures: Mapping[str, str]  # by stem, the file to show


def stem_files(stem: str, files: Iterable[str]) -> list[str]:
    return [file for file in files if re.fullmatch(r"(-[0-9]+|-saliency)?\.\w+", file.removeprefix(stem))]


def table(listings: Iterable[Listing]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["row", "name", "photo", "outcome", "message", "second look", "files"])
    for each in listings:
        outcome, proofs = each.outcome, each.proofs.values()
        doubts = "; ".join(f"{p.width}x{p.height}: {doubt}" for p in proofs for doubt in p.doubts)
        cells = outcome.name, outcome.source, outcome.status, outcome.message, doubts, " | ".join(each.files)
        writer.writerow([outcome.row, *map(_as_text, cells)])
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel knows UTF-8 only by its byte-order mark


def page(listings: Collection[Listing], report: str) -> bytes:
    counts = Counter(each.outcome.status for each in listings)
    doubted = sum(1 for each in listings for proof in each.proofs.values() if proof.doubts)
    summary = ", ".join(f"{count} {status}" for status, count in counts.items())
    lead = f'<p>{summary}. Posters worth a second look: {doubted}. <a href="{report}">{report}</a></p>\n'
    return (_HEAD + lead + "".join(map(_section, sorted(listings, key=_urgency)))).encode(errors="replace")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. So would one that splits at semicolons."""
    return re.sub(r"(^|[;\t\r\n])(\s*[=+@-])", r"\1'\2", cell)


def _urgency(listing: Listing) -> tuple[bool, int, float]:
    proofs = listing.proofs.values()
    doubts = sum(len(proof.doubts) for proof in proofs)
    return not listing.outcome.message, -doubts, min((proof.score for proof in proofs), default=2)


def _section(listing: Listing) -> str:
    outcome = listing.outcome
    row = f"row {outcome.row}, " if outcome.row else ""
    title = f"<h2>{escape(outcome.name)} <small>{row}{outcome.status}</small></h2>"
    fault = f"<p>{escape(outcome.message)}</p>" if outcome.message else ""
    figures = "".join(_figure(listing, stem, proof) for stem, proof in listing.proofs.items())
    shown = {file for stem in listing.proofs for file in stem_files(stem, listing.files)}
    others = _links(outcome.name, [file for file in listing.files if file not in shown])
    return f"<section>{title}{fault}<div>{figures}{others}</div></section>\n"


def _figure(listing: Listing, stem: str, proof: Proof) -> str:
    size, picture = f"{proof.width}x{proof.height}", ""
    if stem in listing.pictures:
        scale, url = min(1, _TALLEST / proof.height, _WIDEST / proof.width), _url(listing.pictures[stem])
        shape = f'width="{round(scale * proof.width)}" height="{round(scale * proof.height)}"'
        picture = f'<a href="{url}"><img src="{url}" {shape} loading="lazy" alt="{size}"></a>'
    links = _links(stem, stem_files(stem, listing.files))
    doubts = "".join(f"<li>{escape(doubt)}</li>" for doubt in proof.doubts)
    return f"<figure>{picture}<figcaption><b>{size}</b> {links}<ul>{doubts}</ul></figcaption></figure>"


def _links(stem: str, files: Iterable[str]) -> str:
    return " ".join(f'<a href="{_url(file)}">{escape(file.removeprefix(stem)[1:])}</a>' for file in files)


def _url(file: str) -> str:
    return quote(os.fsencode(file))
