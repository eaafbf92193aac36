"""What a report does not hold: a run's size, its speed, and whether its output varies.

python -m scripts.probe WORKDIR... [--split val]
"""

import argparse
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Int

from ralf_jax.data.dataset import Split
from ralf_jax.decoding.rules import rules_of
from ralf_jax.decoding.sampler import Sampling
from ralf_jax.evaluation.canvas_metrics import rasterise
from ralf_jax.evaluation.sampling import conditions_for, to_layouts
from ralf_jax.layout.layouts import Layout, stack
from ralf_jax.models.inputs import Inputs
from ralf_jax.retrieval.library import Library
from ralf_jax.training.remote import local_copy
from ralf_jax.training.workdir import Workdir
from scripts.benchmarks.network import timed

CANVASES = 64


class Probe:
    def __init__(self, workdir: Path, split: str) -> None:
        run = Workdir(workdir)
        self.model, self.step = run.model()
        self.library = Library.load(run.library)
        self.split = Split(local_copy(run.config.data.path), split, embedder=self.model.perception.embedder)

    def parameters(self) -> dict[str, float]:
        """Millions, by module."""
        sizes: dict[str, float] = {}
        for path, leaf in jax.tree.leaves_with_path(self.model.weights):
            names = [part.key for part in path]
            if "params" in names:
                module = names[names.index("params") + 1]
                sizes[module] = sizes.get(module, 0) + leaf.size / 1e6
        return sizes

    def neighbours(self, record: int) -> Int[np.ndarray, "1 k"]:
        split = self.split
        return self.library.search(split.keys[[record]], self.model.config.neighbours, [split.groups[record]])

    def seconds(self) -> float:
        """For one unconstrained layout, from the network's inputs."""
        arguments = self._arguments(0, 0)
        return timed(lambda: self.model.sample(*arguments)).seconds

    def variation(self) -> tuple[float, float]:
        """1 - IoU of the area covered: with another seed on one canvas, and with one seed on another."""
        count = min(CANVASES, len(self.split))
        first = self._covered([(record, record) for record in range(count)])
        reseeded = self._covered([(record, record + count) for record in range(count)])
        moved = self._covered([((record + 1) % count, record) for record in range(count)])
        shares = [
            (first ^ other).sum((1, 2)) / (first | other).sum((1, 2)).clip(1) for other in (reseeded, moved)
        ]
        return float(shares[0].mean()), float(shares[1].mean())

    def layout(self, record: int, seed: int) -> Layout:
        samples = self.model.sample(*self._arguments(record, seed))
        return to_layouts(samples.labels[0, 0], samples.boxes[0, 0])

    def _covered(self, cases: list[tuple[int, int]]) -> np.ndarray:
        layouts = stack([self.layout(*case) for case in cases])
        return rasterise(layouts, layouts.present, (350, 240))

    def _arguments(self, record: int, seed: int) -> tuple:
        model, rows = self.model, self.neighbours(record)
        condition = conditions_for(model, self.split, record + 1, "unconstrained", seed)[-1]
        images = self.split.images_of(np.array([record]), model.config.image)
        inputs = Inputs(images, model.neighbours(self.library.layouts, rows), rows >= 0, stack([condition]))
        return (
            inputs,
            stack([rules_of(condition)]),
            jax.random.split(jax.random.key(seed), (1, 1)),
            Sampling(),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path, metavar="WORKDIR")
    parser.add_argument("--split", default="val")
    args = parser.parse_args()
    print("| Run | Steps | Parameters, M | ms a layout | Change with the seed | With the image |")
    print("|---" * 6 + "|")
    for run in args.runs:
        probe = Probe(run, args.split)
        sizes = f"{probe.step} | {sum(probe.parameters().values()):.2f} | {1000 * probe.seconds():.1f}"
        print(f"| {run.name} | {sizes} | {' | '.join(f'{share:.2f}' for share in probe.variation())} |")


if __name__ == "__main__":
    main()
