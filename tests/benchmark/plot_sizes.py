"""Draws docs/time-tracks.svg from the output of `sagitta-benchmark sizes`, which it reads from standard input."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

rows = [line.split() for line in sys.stdin]
tracks, _, one_thread, _, two_threads, plain = zip(
    *([float(cell) for cell in row[:6]] for row in rows if row and row[0].isdigit()), strict=True
)
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sagitta"})
plt.figure(figsize=(6, 4), layout="constrained")
plt.loglog(tracks, plain, "s-", label="plain 2048 x 2048 transform, peaks only")
plt.loglog(tracks, one_thread, "o-", label="Sagitta, whole chain, one thread")
plt.loglog(tracks, two_threads, "^-", label="two threads")
plt.xlabel("tracks in the toy detector")
plt.ylabel("ms for an event")
plt.grid(alpha=0.3)
plt.legend()
plt.savefig(Path(__file__).parents[2] / "docs/time-tracks.svg", metadata={"Date": None})
