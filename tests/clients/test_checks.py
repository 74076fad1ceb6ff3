"""Settings that the events contradict fail the program and the package alike, whatever they keep."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import program
import pytest

import sagitta

KEEPS = ["all", "accepted", "decisions"]


@pytest.fixture(scope="module")
def uniform(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """Events in 2 T without the coil, each too small to show it."""
    options = ["--detector", "trackml", "--field", 2, "--max-eta", 2.5, "--events", 60, "--tracks", 10]
    return program.simulate(tmp_path_factory.mktemp("uniform"), *options)


def call(*words: object) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in (program.PROGRAM, *words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=program.TIMEOUT)


@pytest.mark.parametrize("keep", KEEPS)
def test_a_wrong_field_fails_find_and_feed_alike(keep, uniform, service, tmp_path):
    messages = set()
    ways = (["find", "--threads", 1], ["find", "--threads", 2], ["feed", "--to", service])
    for number, (name, *way) in enumerate(ways):
        out = tmp_path / str(number)
        done = call(name, *uniform, "--detector", "trackml", "--keep", keep, "--out", out, *way)
        assert done.returncode == 2
        messages |= {line for line in done.stderr.splitlines() if "the field has the wrong shape" in line}
        summary = json.loads((out / "summary.json").read_text())
        assert (summary["complete"], summary["events_done"], len(summary["events_failed"])) == (False, 0, 60)
    assert len(messages) == 1


def test_resume_does_not_undo_the_verdict_and_no_check_does(uniform, tmp_path):
    words = ["--detector", "trackml", "--out", tmp_path]
    assert call("find", *uniform, *words).returncode == 2
    for inputs in (uniform, uniform[:1]):
        again = call("find", *inputs, *words, "--resume")
        assert again.returncode == 2
        assert "field" in again.stderr
    assert call("score", uniform[0].parent, tmp_path).returncode != 0
    assert call("find", *uniform, *words, "--resume", "--no-check").returncode == 0
    assert json.loads((tmp_path / "summary.json").read_text())["complete"]
    assert call("find", *uniform, *words, "--force", "--field", 2).returncode == 0


def tables_in(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.glob("*.csv")}


@pytest.mark.parametrize("command", ["find", "feed"])
def test_a_wrong_field_replaces_no_result_and_leaves_none_of_its_own(command, uniform, service, tmp_path):
    words = ["--detector", "trackml", "--out", tmp_path, *(["--to", service] if command == "feed" else [])]
    assert call(command, *uniform[20:], *words, "--field", 2).returncode == 0
    good = tables_in(tmp_path)
    assert call(command, *uniform, *words, "--force").returncode == 2
    assert tables_in(tmp_path) == good
    assert call(command, *uniform, *words, "--field", 2, "--resume").returncode == 0
    assert json.loads((tmp_path / "summary.json").read_text())["events_done_before"] == 40


def test_a_slow_stream_replaces_its_results_without_a_full_sample(uniform, tmp_path):
    words = ["--detector", "trackml", "--field", 2, "--out", tmp_path / "results"]
    assert call("find", uniform[0], *words, "--min-pt", 3).returncode == 0
    [tracks] = (tmp_path / "results").glob("*-tracks.csv")
    before = tracks.read_bytes()
    os.mkfifo(pipe := tmp_path / "late-hits.csv")
    command = [str(word) for word in (program.PROGRAM, "find", uniform[0], pipe, *words, "--force")]
    with subprocess.Popen(command) as run:
        try:
            deadline = time.monotonic() + program.TIMEOUT
            while tracks.read_bytes() == before:
                assert time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            run.kill()


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("way", ["find", "stream", "service"])
def test_a_wrong_field_raises_and_the_right_one_or_no_check_does_not(way, keep, uniform, service):
    def results(**more):
        settings = {"detector": "trackml", "keep": keep} | more
        if way == "find":
            return [sagitta.find(file, **settings) for file in uniform]
        return list((sagitta if way == "stream" else sagitta.Client(service)).stream(uniform, **settings))

    with pytest.raises(sagitta.SettingsError, match="the field has the wrong shape"):
        results()
    assert len(results(check=False)) == len(uniform)
    for result in results(field=2):
        assert result.kept == (keep == "all" or (keep == "accepted" and any(result.trigger.values())))
        assert result.kept or len(result.tracks) == 0


def test_good_events_do_not_hide_a_bad_one_in_single_calls_nor_suffer_from_it(large_file):
    hits = pd.read_csv(large_file)[["x", "y", "z"]].to_numpy()
    radius, angle = np.hypot(hits[:, 0], hits[:, 1]), np.random.default_rng(1).uniform(0, 2 * np.pi, len(hits))
    scrambled = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), hits[:, 2]])[::12]
    for _ in range(2):
        for _ in range(3):
            assert len(sagitta.find(hits, detector="toy", min_pt=0.99).tracks) > 5900
        with pytest.raises(sagitta.SettingsError, match="hits make no track"):
            sagitta.find(scrambled, detector="toy", min_pt=0.99)
