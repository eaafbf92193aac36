"""Rebuilds the starter. Run it again after a stop, and it picks up.

    python -m scripts.build_starter PHOTOS CUTOUTS... REAL_LAYOUTS.jsonl... --work runs/starter

The data takes about 40 minutes of one core, spread over all that there are. Training takes minutes on a GPU.
"""

import argparse
import json
from pathlib import Path

from ralf_jax.generators.model import STARTER
from ralf_jax.sources.photos import find_photos
from ralf_jax.training.export import export
from scripts.stages import Stage

HELD_OUT = Path(__file__).with_name("starter") / "held_out.json"
CANVASES, LAYOUTS = 16_000, 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--workers", default="0", help="input processes while training")
    args = parser.parse_args()

    held_out = {name for names in json.loads(HELD_OUT.read_bytes()).values() for name in names}
    files = [file for each in args.sources for file in (find_photos(each) if each.is_dir() else [each])]
    words = ["data", "build", "synthetic", "--from", *(file for file in files if file.name not in held_out)]
    words += ["--canvases", str(CANVASES), "--layouts", str(LAYOUTS), "--out"]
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
    print(f"{STARTER}: the model at step {export(str(run.path), STARTER, stablehlo=False)}")


if __name__ == "__main__":
    main()
