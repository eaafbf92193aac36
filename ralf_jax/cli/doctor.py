"""ralf doctor"""

import argparse
import tempfile
import time
from pathlib import Path

PRECISIONS = "bfloat16", "float32"


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("doctor", help="check and time training and sampling on this machine")
    parser.add_argument("--config", choices=("paper", "tiny"), default="paper", help="default: paper")
    parser.add_argument("--precision", choices=PRECISIONS, help="default: one after the other")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    import jax

    from ralf_jax.training.config import load_config
    from ralf_jax.training.doctor import examine

    start, failed = time.monotonic(), []
    print(f"JAX {jax.__version__} on {jax.device_count()} x {jax.devices()[0].device_kind}", flush=True)
    for dtype in [args.precision] if args.precision else PRECISIONS:
        with tempfile.TemporaryDirectory() as home:
            for check, passed, measured in examine(load_config(args.config), dtype, Path(home)):
                verdict, seconds = "ok" if passed else "FAILED", time.monotonic() - start
                print(f"{seconds:4.0f} s  {dtype:8}  {check:7}  {verdict}: {measured}", flush=True)
                if not passed:
                    failed.append(f"{check} in {dtype}")
    print(f"failed: {', '.join(failed)}" if failed else "all checks passed")
    return 1 if failed else 0
