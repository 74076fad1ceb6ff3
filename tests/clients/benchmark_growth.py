"""Shows how time and peak memory grow at ten times the files, the streams and the length of a run."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import program

TRACKS = 1000


def peak_mb(pid):
    """0 once the process has ended."""
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) / 1024 if peak else 0


def run_together(commands):
    """Returns the seconds until the last has ended, and the largest peak among them."""
    start = time.perf_counter()
    running = [
        subprocess.Popen([program.PROGRAM, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for words in commands
    ]
    peak = 0
    while alive := [process for process in running if process.poll() is None]:
        peak = max(peak, *(peak_mb(process.pid) for process in alive))
        time.sleep(0.02)
    assert all(process.returncode == 0 for process in running)
    return time.perf_counter() - start, peak


def find_files(files, folder):
    events = folder / "events"
    program.simulate(events, "--tracks", TRACKS, "--events", files)
    return run_together([["find", events, "--detector", "toy", "--device", "cpu", "--out", folder / "out"]])


def serve(streams, repeat, folder):
    (file,) = program.simulate(folder / "events", "--tracks", TRACKS, "--events", 1)
    with program.private_endpoint() as endpoint, program.serving(endpoint):
        feed = ["feed", file, "--detector", "toy", "--to", endpoint, "--repeat", repeat]
        seconds, _ = run_together([[*feed, "--out", folder / str(stream)] for stream in range(streams)])
        return seconds, peak_mb(json.loads(program.run(program.PROGRAM, "status", "--to", endpoint, "--json"))["pid"])


def main():
    jobs = {
        "files for `find`": (200, find_files),
        "streams to `serve`, of 300 events": (4, lambda streams, folder: serve(streams, 300, folder)),
        "events in one stream": (2000, lambda repeat, folder: serve(1, repeat, folder)),
    }
    print(f"| events of {TRACKS} tracks | usual | s | MB | ten times: s | MB |\n{'| --- ' * 6}|")
    for name, (usual, measure) in jobs.items():
        cells = []
        for size in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                seconds, megabytes = measure(size, Path(folder))
            cells += [f"{seconds:.2f}", f"{megabytes:.0f}"]
        print(f"| {name} | {usual} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
