"""Flags that spread one command over several hosts."""

import argparse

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
        jax.distributed.initialize()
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
