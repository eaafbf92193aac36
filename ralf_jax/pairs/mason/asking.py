"""One question about one file, with a picture of the answer."""

import json
import re
from pathlib import Path
from reprlib import repr as abridged
from typing import Any

from ralf_jax.errors import InputError
from ralf_jax.pairs.dataset.records import digest
from ralf_jax.pairs.mason.answerer import Answerer, find_layer
from ralf_jax.pairs.pictures import png, two_layers
from ralf_jax.poster.outputs import OutputFolder
from ralf_jax.sources.designs import list_designs


def ask_file(model: Answerer, file: Path, index: int | None, layer: str, out: Path) -> dict[str, Any]:
    """Writes the answer as JSON, and the picture beside it."""
    refs = list_designs(file)
    if (index is None and len(refs) != 1) or (index or 0) >= len(refs):
        raise InputError(f"{file}: holds {len(refs)} designs; choose one with --index, counting from 0")
    ref, folder = refs[index or 0], OutputFolder(out, [file])
    design = ref.open()
    query = find_layer(design, layer)
    stem = f"{ref.stem}-ask-{query.id if re.fullmatch(r'[a-z0-9_-]{1,40}', query.id) else digest(query.id)}"
    folder.check(stem, [f"{stem}.json", f"{stem}.png"])
    answer = model.ask(design, query.id)
    if answer.partner is None or answer.partner == query.id:
        raise InputError(f"{model.chat.name}: named no other layer; it said {abridged(answer.reason)}")
    partner = design.by_id[answer.partner]
    result = {
        "layer": query.id,
        "partner": partner.id,
        "partner_name": partner.name or partner.text,
        "reason": answer.reason,
        "answered_by": f"{model.chat.name}, {model.name}",
        "picture": f"{stem}.png",
    }
    picture = two_layers(design, (query, partner), ("", f"given: {query.id}", f"partner: {partner.id}"))
    folder.write(stem, {f"{stem}.json": json.dumps(result, indent=1).encode(), f"{stem}.png": png(picture)})
    return result
