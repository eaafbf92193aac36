"""Rebuilds the starter, in about an hour on two cores. Run it again after a stop, and it picks up.

python -m scripts.build_starter PHOTOS CUTOUTS --work runs/starter
"""

import argparse
from pathlib import Path

from ralf_jax.generators.model import STARTER
from ralf_jax.training.export import export
from ralf_jax.vision.perception import COMPONENTS_FILE
from ralf_jax.vision.saliency import SUBJECT_FILE
from scripts.stages import Stage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("cutouts", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    args = parser.parse_args()

    words = ["data", "build", "synthetic", "--from", args.photos, args.cutouts, "--canvases", "5000"]
    code = ["data_builders/synthetic.py", str(COMPONENTS_FILE), str(SUBJECT_FILE)]
    data = Stage(args.work, "data", [*words, "--layouts", "40", "--out"], code)
    words = ["train", "--config", "small", "--config.data.path", data, "--workdir"]
    run = Stage(args.work, "run", words, ["configs/small.py", "ralf_jax/training/loop.py"])
    for stage in run.with_needs():
        stage.run()
    print(f"{STARTER}: the model at step {export(str(run.path), STARTER, stablehlo=False)}")


if __name__ == "__main__":
    main()
