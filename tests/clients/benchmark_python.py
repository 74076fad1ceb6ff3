"""Prints the Python package's rate as a share of the command line's, on events that both have in memory.

PYTHONPATH=build/release/python build/venv/bin/python tests/clients/benchmark_python.py [DETECTOR HITS...]
"""

import itertools
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
import program

import sagitta

ROUNDS = 7
SECONDS = 0.3  # of each run


def program_rate(words: list[object], repeat: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        program.run(program.PROGRAM, *words, "--repeat", repeat, "--out", out)
        return json.loads(Path(out, "summary.json").read_text())["events_per_second"]


def package_rate(reconstruct: Callable[[Iterable], Iterable[sagitta.Result]], hits: object, repeat: int) -> float:
    start = time.perf_counter()
    for result in reconstruct(itertools.repeat(hits, repeat)):
        _ = result.tracks, result.assignment, result.vertices
    return repeat / (time.perf_counter() - start)


def compare(detector: str, file: Path, endpoint: str) -> None:
    def find_each(events: Iterable) -> Iterable[sagitta.Result]:
        return (sagitta.find(hits, detector=detector, device="cpu", threads=1) for hits in events)

    event = [file, "--detector", detector]
    ways = {
        "find, one thread": (["find", *event, "--device", "cpu", "--threads", 1], find_each),
        "stream": (
            ["find", *event, "--device", "cpu"],
            lambda events: sagitta.stream(events, detector=detector, device="cpu"),
        ),
        "Client": (
            ["feed", *event, "--to", endpoint],
            lambda events: sagitta.Client(endpoint).stream(events, detector=detector),
        ),
    }
    array = sagitta.read_hits(file)
    forms = (array, pd.DataFrame(array))
    for name, (words, reconstruct) in ways.items():
        repeat = max(round(SECONDS * program_rate(words, 20)), 20)
        # Taking turns, and the median of the ratios, keep a change in the machine's load out of the result.
        rounds = [
            (program_rate(words, repeat), *(package_rate(reconstruct, hits, repeat) for hits in forms))
            for _ in range(ROUNDS)
        ]
        rate = statistics.median(one[0] for one in rounds)
        numpy, pandas = (statistics.median(one[form] / one[0] for one in rounds) for form in (1, 2))
        print(f"| {len(array):,} | {name} | {rate:,.0f} | {numpy:.0%} | {pandas:.0%} |", flush=True)


def main() -> None:
    print("| hits | call | command line, events/s | NumPy | pandas |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, program.private_endpoint() as endpoint, program.serving(endpoint):
        detector, *files = sys.argv[1:] or [
            "toy",
            *(program.simulate(Path(folder, str(n)), "--events", 1, "--tracks", n)[0] for n in (50, 500, 5000)),
        ]
        for file in files:
            compare(str(detector), Path(file), endpoint)


if __name__ == "__main__":
    main()
