"""Keeps the step's scratch memory from going back to the system after every step."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """On a CPU, XLA asks for gigabytes anew at each step, and faulting them in takes a third of its time.

    This holds for the whole process, and works only before JAX has started its threads.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(setting, value)
