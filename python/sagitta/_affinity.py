"""With OMP_PROC_BIND and its kin, OpenMP binds the thread that loads it to one core. Importing sagitta must not."""

import os

_BEFORE_LOADING = os.sched_getaffinity(0)


def restore() -> None:
    if os.sched_getaffinity(0) != _BEFORE_LOADING:
        os.sched_setaffinity(0, _BEFORE_LOADING)
