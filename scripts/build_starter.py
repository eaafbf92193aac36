"""Rebuilds the starter. Run it again after a stop, and it picks up.

    python -m scripts.build_starter DATA --work runs/starter

The data takes about an hour of one core, spread over all that there are. Training takes minutes on a GPU.
"""

import argparse
from pathlib import Path

from ralf_jax.generators.model import STARTER
from ralf_jax.training.export import export
from scripts.stages import Stage
from scripts.starter.pictures import training_pictures

REAL = "web_stories.jsonl", "crello.jsonl"
CANVASES, LAYOUTS = 16_000, 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="holds photos/, cutouts/, products/ and real_layouts/")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--workers", default="0", help="input processes while training")
    args = parser.parse_args()

    # The held-out photos are left out by name, so the rest are linked into a folder of their own.
    pictures = args.work / "pictures"
    pictures.mkdir(parents=True, exist_ok=True)
    for name, file in training_pictures(args.data).items():
        if not (link := pictures / f"{name}{file.suffix}").exists():
            link.symlink_to(file.resolve())
    words = ["data", "build", "synthetic", "--from", pictures]
    words += [*(args.data / "real_layouts" / name for name in REAL), "--canvases", str(CANVASES)]
    words += ["--layouts", str(LAYOUTS), "--out"]
    data = Stage(args.work, "data", words, ["data_builders/synthetic.py"])
    words = [
        "train",
        "--config",
        "starter",
        "--config.data.workers",
        args.workers,
        "--config.data.path",
        data,
    ]
    run = Stage(args.work, "run", [*words, "--workdir"], ["configs/starter.py", "ralf_jax/training/loop.py"])
    for stage in run.with_needs():
        stage.run()
    print(f"{STARTER}: the model at step {export(str(run.path), STARTER, portable=False)}")


if __name__ == "__main__":
    main()
