import os
import subprocess
import sys

import pytest

MASKS_OF_A_STREAM = """
import os
{first}
import sagitta
before = set(os.listdir("/proc/self/task"))
results = sagitta.stream(iter(lambda: {{"x": [], "y": [], "z": []}}, None), detector="toy", device="cpu")
next(results)
threads = set(os.listdir("/proc/self/task")) - before
print(sorted(set().union(*(os.sched_getaffinity(int(thread)) for thread in threads))), {also})
"""


def masks(variables, first="", also="sorted(os.sched_getaffinity(0))"):
    script = MASKS_OF_A_STREAM.format(first=first, also=also)
    return subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables, text=True, timeout=60)


FIRST_CORE = min(os.sched_getaffinity(0))
BINDINGS = [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}, {"GOMP_CPU_AFFINITY": str(FIRST_CORE)}]


@pytest.mark.parametrize("variables", BINDINGS)
def test_openmp_variables_bind_neither_the_interpreter_nor_a_stream(variables):
    assert masks(variables) == masks({})


@pytest.mark.parametrize("variables", BINDINGS[:2])
def test_a_stream_uses_all_cores_when_openmp_has_bound_the_caller_before(variables):
    assert masks(variables, "import ctypes; ctypes.CDLL('libgomp.so.1')", also="") == masks({}, also="")
