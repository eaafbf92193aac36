"""One photo and one brief, made in every size."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ralf_jax.errors import InputError, unknown
from ralf_jax.files.orders import Made
from ralf_jax.poster.brief import Brief
from ralf_jax.poster.brief.resolve import check_model
from ralf_jax.poster.campaign.page import Proof
from ralf_jax.poster.design import FORMATS, file_names, to_files
from ralf_jax.poster.designer import Designer, check_counts
from ralf_jax.poster.framing.sizes import Size, parse_size
from ralf_jax.poster.review import doubts


@dataclass(frozen=True)
class Settings:
    """What is the same for every photo of a run."""

    formats: Sequence[str] = ("json", "png", "svg")
    sizes: Sequence[Size] = ()
    n: int = 4
    candidates: int = 32
    seed: int = 0
    max_kb: int | None = None
    dpi: int | None = None  # with `bleed`, for a canvas that `sizes` does not give
    bleed: str | None = None

    def __post_init__(self) -> None:
        for name in self.formats:
            if name not in FORMATS:
                raise InputError(f"format: {unknown('format', name, FORMATS)}")
        check_counts(self.n, self.candidates, self.seed)
        parse_size("square", self.dpi, self.bleed)  # a fault in either would fail every photo
        if self.max_kb is not None and self.max_kb < 1:
            raise InputError(f"max-kb: must be at least 1, not {self.max_kb}")
        if self.max_kb and not {"jpg", "webp"} & set(self.formats):
            raise InputError("max-kb: limits jpg and webp files, so add one of them to --format")

    def stems(self, name: str) -> dict[str, Size | None]:
        return {f"{name}-{size}": size for size in self.sizes} or {name: None}

    def file_names(self, stem: str) -> list[str]:
        return file_names(stem, self.n, self.formats)

    @property
    def options(self) -> str:
        """What decides a file's bytes: every field but those that only say which files there are."""
        return repr(replace(self, formats=FORMATS, sizes=()))

    def check(self, designer: Designer, brief: Brief) -> None:
        """Raises InputError for a brief that no photo could meet."""
        if not self.sizes:
            check_model(brief, designer.model.labels, designer.model.config.slots)
        for size in self.sizes:
            designer.problem(designer.spec(brief, size))


def make(
    designer: Designer, photo: Path, brief: Brief, settings: Settings, stems: dict[str, Size | None]
) -> Iterator[Made]:
    whole = designer.look(photo)
    for stem, size in stems.items():
        view = designer.fit(whole, size, brief)
        if not size and (settings.dpi or settings.bleed):
            view = replace(view, size=parse_size(view.size, settings.dpi, settings.bleed))
        designs = designer.lay_out(view, brief, settings.n, settings.seed, settings.candidates)
        files = to_files(photo.name, stem, designs, settings.formats, settings.max_kb)
        yield Made(stem, files, asdict(Proof(*view.image.size, designs[0].score, doubts(view, designs[0]))))
