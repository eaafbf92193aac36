"""The authors' archive as ordinary folders: models, data sets with their neighbours, and FID networks."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from ralf_jax.data.builder import find_builder
from ralf_jax.data.dataset import Split
from ralf_jax.data.neighbours import LISTS
from ralf_jax.data.plan import Options
from ralf_jax.errors import InputError, naming
from ralf_jax.evaluation.fid_network import FID_FILE, FidNetwork, FidOrigin
from ralf_jax.files.folders import (
    WriteError,
    clear_drafts,
    holding,
    needing_room,
    read_manifest,
    write_folder,
)
from ralf_jax.generators.layout_features import LayoutFeatures
from ralf_jax.generators.model import LIBRARY, STARTER, Model
from ralf_jax.generators.released import (
    Release,
    encoder_weights,
    generator_weights,
    released_encoder,
)
from ralf_jax.generators.trained_on import TrainedOn
from ralf_jax.retrieval.library import Library
from ralf_jax.sources.benchmarks import released
from ralf_jax.sources.benchmarks.published import SET_NAMES, STEMS, download_lists, read_text
from ralf_jax.sources.benchmarks.torch_files import read_tensors, require_torch
from ralf_jax.vision.perception import Perception


@dataclass(frozen=True)
class ImportSettings:
    perception: Perception  # for new photos, which come with no neighbours and no saliency map
    pku: Path | None = None  # a copy of PKU, whose posters the archive lacks
    splits: Path | None = None  # PKU's published lists; by default they are downloaded
    neighbour_lists: Path | None = None


def import_archive(source: Path, out: Path, settings: ImportSettings) -> int:
    """Prints each folder that it writes. Returns how many parts were faulty: none stops the rest."""
    require_torch()
    with needing_room(out), holding(out, out / ".lock"), released.open_archive(source, out) as found:
        importer = _Importer(found, out, settings)
        for path in sorted(found.unplaced):
            _tell(f"{path} is left out: only a folder's name tells its data set, so put it in pku10/ or cgl/")
        for name in SET_NAMES:
            importer.fid_network(name)
            importer.dataset(name)
        for checkpoint in found.checkpoints:
            importer.model(checkpoint)
    if not importer.written:
        raise InputError(
            f"{source}: nothing was imported; name the authors' cache.zip, or a part of it with "
            f"{released.CHECKPOINT}, an FID network or parquet files"
        )
    return importer.faults


class _Importer:
    def __init__(self, found: released.Holdings, out: Path, settings: ImportSettings) -> None:
        self._found, self._out, self._settings = found, out, settings
        self._libraries: dict[str, Library | None] = {}
        self._sources: dict[Release, Path] = {}
        self.written = self.faults = 0

    def fid_network(self, name: str) -> None:
        if not (file := self._found.fid_networks.get(name)):
            return
        with self._part():
            labels, tensors = released.LABELS[name], read_tensors(file)
            with naming(file):
                features = LayoutFeatures(
                    released_encoder(len(labels)), encoder_weights(tensors, len(labels))
                )
            FidNetwork(features, FidOrigin(labels=labels, published=True)).save(self._fid_file(name))
            self._done(self._fid_file(name), "the authors' FID network")

    def dataset(self, name: str) -> None:
        source, out = self._found.data.get(name), self._out / "data" / name
        own_copy = self._settings.pku if name == "pku" else None
        if not (source := own_copy or source):
            if self._found.tables[name]:
                _tell(f"the retrieval tables of {name} are left out: they count rows of its parquet files")
            return
        # What an earlier import attached stays, unless this part of the archive has it too.
        files = [*out.glob(f"{LISTS}/*.yaml"), *out.glob(FID_FILE)]
        attached = {file.relative_to(out).as_posix(): file.read_bytes() for file in files}
        if self._fid_file(name).exists():
            attached[FID_FILE] = self._fid_file(name).read_bytes()
        with self._part():
            lists = self._published_lists() if own_copy else self._tables(name, source)
            attached |= {f"{LISTS}/{stem}.yaml": text.encode() for stem, text in lists.items()}
            splits = self._settings.splits if own_copy else None
            options = Options((source,), self._settings.perception, splits=splits, attached=attached)
            manifest = find_builder(name).build(options, out)
            counts = [f"{count} {split}" for split, count in manifest["splits"].items()]
            counts += [f"dropped {count} {cause}" for cause, count in manifest["dropped"].items()]
            counts += [
                f"no neighbours for {s}"
                for s in manifest["splits"]
                if f"{LISTS}/{STEMS[s]}.yaml" not in attached
            ]
            self._done(out, ", ".join(counts + ([] if FID_FILE in attached else ["no FID network"])))

    def model(self, checkpoint: Path) -> None:
        with self._part():
            release = _release(checkpoint.with_name(released.SETTINGS_FILE))
            if release is None:
                _tell(f"{checkpoint.parent} is left out: only RALF and Autoreg can be imported")
                return
            if release in self._sources:
                raise InputError(f"{checkpoint}: is {release.name}, as {self._sources[release]} is")
            labels, tensors = released.LABELS[release.dataset], read_tensors(checkpoint)
            with naming(checkpoint):
                weights = generator_weights(tensors, release.config, len(labels))
            library, note = self._library(release)
            perception = self._settings.perception
            if library is not None:
                perception = replace(perception, embedder=library.perception.embedder)
            taught = TrainedOn(
                (release.task,), True, saw_lengths=False, listed_neighbours=library is not None
            )
            model = Model(release.generator, release.config, labels, perception, taught, *weights)
            out = self._out / "models" / release.name
            clear_drafts(out)
            with write_folder(out, "model", {**model.manifest, "step": None, "origin": note}) as draft:
                model.write_weights(draft)
                if library is not None:
                    library.save(draft / LIBRARY)
            self._sources[release] = checkpoint
            self._done(out, note)

    def _library(self, release: Release) -> tuple[Library | None, str]:
        """What a model retrieves from for a new photo, and a line that says so."""
        name, note = release.dataset, f"the authors' {release.generator} for the task {release.task}"
        if not release.config.neighbours:
            return None, note
        if name not in self._libraries:
            data = self._out / "data" / name
            has_train = (data / "dataset.json").exists() and "train" in read_manifest(data, "dataset")[
                "splits"
            ]
            self._libraries[name] = Split(data, "train").library() if has_train else None
        if (library := self._libraries[name]) is None:
            note += f"; with no posters of {name} here, a new photo retrieves the starter's layouts"
            return Library.load(STARTER / LIBRARY), note
        return library, f"{note}; a new photo retrieves layouts of {name} by {library.perception.embedder}"

    def _tables(self, name: str, source: Path) -> dict[str, str]:
        """As JSON, which is YAML too and much quicker to write."""
        lists, ids = {}, released.train_ids(source)
        for split, file in self._found.tables[name].items() if ids else ():
            with self._part():
                lists[STEMS[split]] = json.dumps(released.read_table(file, ids), indent=0)
        return lists

    def _published_lists(self) -> dict[str, str]:
        folder = self._settings.neighbour_lists or download_lists("pku", "retrieval")
        return {stem: read_text(folder / f"{stem}.yaml") for stem in STEMS.values()}

    def _fid_file(self, name: str) -> Path:
        return self._out / "fid" / f"{SET_NAMES[name]}.safetensors"

    def _done(self, path: Path, note: str) -> None:
        self.written += 1
        print(f"{path}: {note}", flush=True)

    @contextmanager
    def _part(self) -> Iterator[None]:
        try:
            yield
        except WriteError:
            raise
        except InputError as error:
            self.faults += 1
            _tell(str(error))


def _release(file: Path) -> Release | None:
    try:
        settings = yaml.safe_load(read_text(file))
    except yaml.YAMLError as error:
        raise InputError(f"{file}: is not valid YAML: {' '.join(str(error).split())}") from error
    with naming(file):
        return Release.of(settings if isinstance(settings, dict) else {})


def _tell(line: str) -> None:
    print(f"ralf: {line}", file=sys.stderr)
