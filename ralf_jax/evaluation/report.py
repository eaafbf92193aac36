"""A report: scores as JSON, a Markdown table, the layouts, and a contact sheet."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ralf_jax.evaluation.canvases import Canvases
from ralf_jax.evaluation.fid_network import FID_FILE, FidNetwork
from ralf_jax.evaluation.pictures import wireframe
from ralf_jax.evaluation.scoring import Scores
from ralf_jax.files.folders import write_arrays, write_folder
from ralf_jax.layout.layouts import Layout
from ralf_jax.render.sheet import contact_sheet

# A heading and the decimals shown, for each key of scores.json.
COLUMNS = {
    "occ": ("Occ ↓", 3),
    "rea": ("Rea ↓", 4),
    "r_shm": ("R_shm ↓", 2),
    "align": ("Align ↓", 4),
    "und_loose": ("Und_L ↑", 2),
    "und_strict": ("Und_S ↑", 2),
    "overlay": ("Ove ↓", 4),
    "density": ("Den ↑", 2),
    "coverage": ("Cov ↑", 2),
    "fid": ("FID ↓", 2),
    "validity": ("Validity ↑", 3),
    "utilisation": ("Utilisation ↑", 3),
    "elements": ("Elements", 2),
    "violation": ("Violation % ↓", 2),
}
LAYOUTS = "layouts.safetensors"
_SHEET_COLUMNS = 10

Summary = dict[str, Any]  # each metric's mean over seeds or None, and under "spread" its standard deviation


@dataclass(frozen=True)
class ScoreRow:
    name: str
    layouts: Layout  # [seeds, canvases]
    scores: Sequence[Scores]  # for each seed

    def summary(self) -> Summary:
        means: Summary = dict.fromkeys(COLUMNS)
        spread = {}
        for name in self.scores[0]:
            values = [each[name] for each in self.scores if np.isfinite(each[name])]
            means[name] = float(np.mean(values)) if values else None
            if len(values) > 1:
                spread[name] = float(np.std(values, ddof=1))
        return {**means, "spread": spread}


@dataclass(frozen=True)
class Report:
    rows: Sequence[ScoreRow]  # the last is what was evaluated, and the others are for reference
    canvases: Canvases
    labels: Sequence[str]
    protocol: Mapping[str, Any]
    fid_network: FidNetwork | None = None

    def table(self) -> str:
        return table({row.name: row.summary() for row in self.rows})

    def write(self, out: Path) -> None:
        protocol = {
            **self.protocol,
            "canvases": len(self.canvases),
            "resolution": self.canvases.read(0)[1].shape[::-1],
            "saliency": self.canvases.saliency,
            "fid_network": self.fid_network.hash if self.fid_network else None,
            "fid_trained_on": self.fid_network.origin.model_dump() if self.fid_network else None,
        }
        rows = {row.name: row.summary() for row in self.rows}
        scores = {**self.rows[-1].summary(), "rows": rows, "protocol": protocol}
        notes = "".join(f"- {name}: `{json.dumps(value)}`\n" for name, value in protocol.items())
        with write_folder(out, "report", {"labels": self.labels}) as draft:
            (draft / "scores.json").write_text(json.dumps(scores, indent=1) + "\n", encoding="utf-8")
            (draft / "scores.md").write_text(f"{self.table()}\n\n{notes}", encoding="utf-8")
            write_arrays(draft / LAYOUTS, self.rows[-1].layouts._asdict())
            self._sheet().save(draft / "sheet.png")
            if self.fid_network:
                self.fid_network.save(draft / FID_FILE)

    def _sheet(self) -> Image.Image:
        """A line of pictures for each row of the table."""
        shown = np.unique(np.linspace(0, len(self.canvases) - 1, _SHEET_COLUMNS).astype(int))
        pictures = [
            wireframe(self.canvases, index, row.layouts.take((0, index)), self.labels)
            for row in self.rows
            for index in shown
        ]
        return contact_sheet(pictures, len(shown), cell=240)


def table(rows: Mapping[str, Summary], marked: Sequence[str] = ()) -> str:
    """Markdown, without the columns that no row has. Those in `marked` get an asterisk."""
    names = [name for name in COLUMNS if any(row.get(name) is not None for row in rows.values())]

    def cell(row: Summary, name: str) -> str:
        spread, digits = row.get("spread", {}).get(name), COLUMNS[name][1]
        mean = "" if row.get(name) is None else f"{row[name]:.{digits}f}"
        return mean if spread is None else f"{mean} ± {spread:.{digits}f}"

    lines = [
        ["", *(COLUMNS[name][0] + r" \*" * (name in marked) for name in names)],
        ["---"] * (len(names) + 1),
    ]
    lines += [[method, *(cell(row, name) for name in names)] for method, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
