"""Flags that spread one command over several hosts."""

import argparse
import os
from collections.abc import Mapping

from ralf_jax.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("several hosts", "Run the same command on each.")
    group.add_argument(
        "--cluster", action="store_true", help="find the others as on a TPU pod or under Slurm"
    )
    group.add_argument("--coordinator", metavar="ADDRESS:PORT", help="or name host 0, with the next two")
    group.add_argument("--hosts", type=int, metavar="N")
    group.add_argument("--host", type=int, metavar="I", help="this one's number, from 0")


def join(args: argparse.Namespace) -> None:
    import jax

    if "cluster" not in args:
        return
    if args.cluster:
        jax.distributed.initialize(local_device_ids=_own_gpus(os.environ))
    elif (args.coordinator, args.hosts, args.host) != (None, None, None):
        if not args.coordinator or args.host not in range(args.hosts or 0):
            raise InputError("--coordinator: give it with --hosts N and a --host from 0 to N - 1")
        jax.distributed.initialize(
            args.coordinator,
            args.hosts,
            args.host,
            cluster_detection_method="deactivate",
            coordinator_bind_address=args.coordinator,  # or it would listen on every interface
        )


def _own_gpus(environment: Mapping[str, str]) -> list[int] | None:
    """Slurm's tasks share a node's GPUs evenly. Empty for all that this one sees; None leaves it to JAX.

    JAX gives each task the one GPU of its own number, however many there are.
    """
    if "SLURM_STEP_NUM_NODES" not in environment or "JAX_LOCAL_DEVICE_IDS" in environment:
        return None
    tasks = -(-int(environment["SLURM_NTASKS"]) // int(environment["SLURM_STEP_NUM_NODES"]))
    if tasks == 1:
        return []
    share = int(environment.get("SLURM_GPUS_ON_NODE", 0)) // tasks
    if not share:
        return None
    seen = environment.get("CUDA_VISIBLE_DEVICES")
    if seen and len(seen.split(",")) < share * tasks:  # Slurm has bound each task to its own
        return []
    first = share * int(environment["SLURM_LOCALID"])
    return list(range(first, first + share))
