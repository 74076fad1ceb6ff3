"""Times each kind of search through each interface, and the other commands, on fresh events of two sizes."""

import json
import random
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import program

import sagitta

SECONDS = 0.4  # of each run


@dataclass(frozen=True)
class Search:
    name: str
    detector: str
    large: int  # tracks; the small event has a fiftieth
    simulate: str = ""
    settings: dict = field(default_factory=dict)

    def options(self):
        flags = [f"--{name.replace('_', '-')}" + ("" if on is True else f"={on}") for name, on in self.settings.items()]
        return ["--detector", self.detector, *flags]


PILE_UP = "--collisions 200 --min-pt 0.15 --max-eta 4 --hit-efficiency 0.98 --noise 0.15"
SEARCHES = (
    Search("2-D", "toy-2d", 1000),
    Search("prompt", "toy", 5000),
    Search("pile-up", "trackml", 10_000, PILE_UP),
    Search("soft", "trackml", 10_000, PILE_UP, {"min_pt": 0.3}),
    Search("displaced", "toy", 2000, "--displaced-jets 4 --noise 0.05", {"displaced": True}),
    Search("fixed target", "fixed-target", 1000, "--collisions 1 --min-pt 0.15", {"min_pt": 0.05}),
    Search("half-planes", "half-planes", 2000, "--collisions 30 --min-pt 0.15"),
    Search("velo", "velo", 2000, "--collisions 30 --min-pt 0.15", {"min_pt": 0.2}),
)


def wall_ms(*words):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([program.PROGRAM, *map(str, words)], capture_output=True, check=True)
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def command_ms(words, repeat, out):
    program.run(program.PROGRAM, *words, "--repeat", repeat, "--out", out, "--force")
    return 1e3 / json.loads((out / "summary.json").read_text())["events_per_second"]


def stream_ms(stream, hits, repeat):
    list(stream([hits]))
    start = time.perf_counter()
    for result in stream([hits] * repeat):
        _ = result.tracks, result.assignment, result.vertices
    return 1e3 * (time.perf_counter() - start) / repeat


def measure(search, tracks, folder, endpoint):
    events, out = folder / "events", folder / "out"
    simulate = ["simulate", "--detector", search.detector, "--tracks", tracks, *search.simulate.split()]
    simulated = wall_ms(*simulate, "--events", 1, "--seed", random.randrange(10**9), "--out", events, "--force")
    (file,) = events.glob("*-hits.csv")
    hits = sagitta.read_hits(file)
    find = ["find", file, *search.options(), "--device", "cpu", "--threads", 1]
    repeat = max(round(1e3 * SECONDS / command_ms(find, 3, out)), 3)
    settings = {"detector": search.detector, **search.settings}
    library = [program.BUILD / "sagitta-benchmark", "library", file, *search.options(), "--repeat", repeat]
    times = (
        command_ms(find, repeat, out),
        command_ms(["feed", file, *search.options(), "--to", endpoint], repeat, out),
        float(program.run(*library)),
        stream_ms(lambda many: (sagitta.find(one, **settings, device="cpu", threads=1) for one in many), hits, repeat),
        stream_ms(lambda many: sagitta.Client(endpoint).stream(many, **settings), hits, repeat),
    )
    commands = (
        wall_ms(*find, "--out", out, "--force"),
        simulated,
        wall_ms("score", events, out),
        wall_ms("display", events, out, "--out", folder / "page.html", "--force"),
    )
    cells = [f"{ms:.3g}" for ms in times] + [f"{ms:.0f}" for ms in commands]
    print(f"| {search.name} | {len(hits):,} | {' | '.join(cells)} |", flush=True)


def main():
    print("ms for an event on one thread; the last four are whole commands, from start to end\n")
    interfaces = "`find` | `feed` | C++ | Python | `Client`"
    print(f"| search | hits | {interfaces} | all of `find` | `simulate` | `score` | `display` |")
    print("| --- " * 11 + "|")
    with program.private_endpoint() as endpoint, program.serving(endpoint, "--threads", 1):
        for search in SEARCHES:
            for tracks in (search.large // 50, search.large):
                with tempfile.TemporaryDirectory() as folder:
                    measure(search, tracks, Path(folder), endpoint)


if __name__ == "__main__":
    main()
