"""A folder as ACTS writes it is found, scored and drawn by its measurements."""

import json
import shutil
import subprocess

import pandas as pd
import program
import pytest


@pytest.fixture
def native(tmp_path):
    """The measurements count from 0, and the simulated hits are in the opposite order."""
    (file,) = program.simulate(tmp_path / "events", "--events", 1, "--tracks", 30)
    hits = pd.read_csv(file).merge(pd.read_csv(str(file).replace("-hits", "-truth")))
    hits["geometry_id"] = hits.layer_id * 2**36
    particles = pd.read_csv(str(file).replace("-hits", "-particles"))
    ids = {"measurement_id": hits.index}
    tables = {
        "measurements": hits[["x", "y", "z"]].add_prefix("global_").assign(**ids, geometry_id=hits.geometry_id),
        "hits": hits[["x", "y", "z"]].add_prefix("t").join(hits[["particle_id", "geometry_id"]])[::-1],
        "measurement-simhit-map": pd.DataFrame(ids | {"hit_id": hits.index[::-1]}),
        "particles": particles[:10],
        "particles_simulated": particles,
    }
    (folder := tmp_path / "native").mkdir()
    for name, table in tables.items():
        table.to_csv(folder / f"event0-{name}.csv", index=False)
    return folder


def expect_all_found(native, out):
    score = json.loads(program.run(program.PROGRAM, "score", native, out, "--json", "--min-pt", 0, "--min-layers", 1))
    assert score["particles"] == 30
    assert score["efficiency"] > 0.9
    program.run(program.PROGRAM, "display", native, out, "--out", out / "event.html")
    assert (out / "event.html").read_text().count('"kind":"found"') > 27


def test_a_folder_stands_for_its_measurements(native, tmp_path):
    program.find([native], tmp_path / "all", detector="toy")
    program.find([native / "event0-measurements.csv"], tmp_path / "one", detector="toy")
    assert len({(tmp_path / out / "event0-assignment.csv").read_text() for out in ("all", "one")}) == 1
    expect_all_found(native, tmp_path / "all")


def test_a_run_says_once_that_it_takes_the_unsmeared_hits(native, tmp_path):
    def remarks(out):
        words = [program.PROGRAM, "find", native, "--detector", "toy", "--device", "cpu", "--out", tmp_path / out]
        return subprocess.run(words, capture_output=True, text=True, check=True).stderr

    assert "unsmeared" not in remarks("measured")
    for event in ("event1", "event2"):
        shutil.copy(native / "event0-hits.csv", native / f"{event}-hits.csv")
        (native / f"{event}-measurements.csv").write_text("measurement_id,local0,local1\n0,1,2\n")
    assert remarks("simulated").count("unsmeared simulated hits are taken for 2 of 3 events") == 1


@pytest.mark.parametrize(
    "unrecorded_summary",
    [None, {"settings_fingerprint": "0"}, {"settings_fingerprint": "0", "complete": False, "events_without_record": 1}],
    ids=["recorded", "of 0.1", "of 0.1 and partly resumed"],
)
def test_a_result_of_the_simulated_hits_is_compared_with_those(native, tmp_path, unrecorded_summary):
    program.find([native / "event0-hits.csv"], out := tmp_path / "out", detector="toy")
    if unrecorded_summary:
        (out / ".sagitta-records").unlink()
        (out / "summary.json").write_text(json.dumps(unrecorded_summary))
    expect_all_found(native, out)
