"""A `ralf` command whose result is reused only while its inputs, settings and code are the same.

The hash of all three is in the name of its folder, so a change makes a new folder and overwrites nothing.
"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ralf_jax.cli.main import main
from ralf_jax.errors import InputError
from ralf_jax.files.cache import code_digest, digest

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Stage:
    home: Path
    name: str
    words: Sequence["str | Path | Stage"]  # a Path is an input; the stage's own folder follows the last word
    code: Sequence[str]  # files or folders; what they import from ralf_jax counts too

    @cached_property
    def path(self) -> Path:
        inputs = [word.path.name if isinstance(word, Stage) else _state(word) for word in self.words]
        code = [path for name in self.code for path in (ROOT / name, Path(name)) if path.exists()]
        return self.home / f"{self.name}-{digest((inputs, code_digest(*code)))[:10]}"

    @property
    def done(self) -> bool:
        return self._mark.exists() and self.path.exists()

    @property
    def command(self) -> str:
        return shlex.join(["ralf", *self._argv])

    def with_needs(self) -> Iterator["Stage"]:
        for word in self.words:
            if isinstance(word, Stage):
                yield from word.with_needs()
        yield self

    def run(self, only_show: bool = False) -> None:
        print(f"[{'done' if self.done else 'to do'}] {self.command}", flush=True)
        if self.done or only_show:
            return
        self._mark.unlink(missing_ok=True)
        if main(self._argv):
            raise InputError(f"{self.name} did not finish; the same command picks up from there")
        self._mark.touch()

    @property
    def _mark(self) -> Path:
        return self.home / f".{self.path.name}.done"

    @property
    def _argv(self) -> list[str]:
        return [str(word.path if isinstance(word, Stage) else word) for word in (*self.words, self)]


def _state(word: str | Path) -> object:
    if isinstance(word, str):
        return word
    files = sorted(path for path in (word, *word.rglob("*")) if path.is_file())
    return [(str(file.relative_to(word)), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
