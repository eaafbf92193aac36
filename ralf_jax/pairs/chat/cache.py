"""Asks until a reply is well formed, and never asks for the same one twice."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from ralf_jax.files.folders import write_file
from ralf_jax.pairs.chat.messages import Chat, Failure, Request
from ralf_jax.pairs.hashing import digest

ATTEMPTS = 3
Parsed = TypeVar("Parsed")


def ask(
    chat: Chat, requests: Sequence[Request], parse: Callable[[str], Parsed | None], cache: Path
) -> list[Parsed | Failure]:
    """`parse` gives None for a malformed reply. Only the others are cached, so a rerun tries again."""
    files = [cache / f"{_key(chat, request)}.json" for request in requests]
    parsed = [parse(_cached(file)) for file in files]
    pending = [row for row, value in enumerate(parsed) if value is None]
    failures: dict[int, Failure] = {}
    for attempt in range(ATTEMPTS):
        rows, pending = pending, []
        replies = chat.replies([requests[row] for row in rows], attempt) if rows else []
        for row, reply in zip(rows, replies, strict=True):
            if isinstance(reply, Failure):  # the chat has done its own retrying
                failures[row] = reply
            elif (value := parse(reply)) is None:
                failures[row] = Failure(f"malformed reply: {reply[:200]!r}" if reply else "empty reply")
                pending.append(row)
            else:
                write_file(files[row], json.dumps({"model": chat.name, "reply": reply}).encode())
                parsed[row] = value
    return [failures[row] if value is None else value for row, value in enumerate(parsed)]


def _cached(file: Path) -> str:
    try:
        return str(json.loads(file.read_bytes())["reply"])
    except (OSError, ValueError, LookupError, TypeError):
        return ""  # no parser takes it, so it is asked for


def _key(chat: Chat, request: Request) -> str:
    images = [(image.size, hashlib.sha256(image.tobytes()).hexdigest()) for image in request.images]
    return digest(chat.identity, tuple(request._replace(images=())), images)
