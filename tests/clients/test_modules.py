"""Geometries in the formats of ACTS, TrackML and detray import, and their events pass through every interface."""

import json
import subprocess
import tomllib

import numpy as np
import pandas as pd
import program
import pytest
from geometries import GEOMETRIES, acts_table, import_words
from tables import assert_all_as_files, assert_as_files

import sagitta


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    folder = tmp_path_factory.mktemp("geometry")
    program.run(*import_words(folder, "detectors.csv", GEOMETRIES["detectors.csv"]()))
    return folder / "detector.toml"


@pytest.fixture(scope="module")
def events(detector, tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    program.simulate(folder, "--detector", detector, "--events", 3, "--tracks", 300, "--max-eta", 1, "--cells")
    return folder


def find_cells(events, out, **settings):
    files = sorted(events.glob("*-cells.csv"))
    program.find(files, out, **settings)
    return files, [out / file.name.removesuffix("-cells.csv") for file in files]


@pytest.mark.parametrize("name", GEOMETRIES)
def test_each_format_gives_the_same_modules(name, detector, events, tmp_path):
    program.run(*import_words(tmp_path, name, GEOMETRIES[name]()))
    cells = min(events.glob("*-cells.csv"))
    result, expected = (sagitta.find(cells, detector=path) for path in (tmp_path / "detector.toml", detector))
    assert len(result.tracks) >= 297
    np.testing.assert_array_equal(result.clusters, expected.clusters)


def test_import_measures_the_material_of_events(detector, tmp_path):
    (tmp_path / "thick.toml").write_text(detector.read_text().replace("material = 0.0166", "material = 0.05"))
    assert "material = 0.05" in (tmp_path / "thick.toml").read_text()
    program.simulate(tmp_path / "events", "--detector", tmp_path / "thick.toml", "--tracks", 500, "--events", 4)
    program.run(*import_words(tmp_path, "detectors.csv", GEOMETRIES["detectors.csv"](), tmp_path / "events"))
    hits = min((tmp_path / "events").glob("*-hits.csv"))
    tracks = sagitta.find(hits, detector=tmp_path / "detector.toml").tracks
    assert tracks["chi2"].sum() / tracks["ndf"].sum() == pytest.approx(1, abs=0.1)


def test_import_measures_a_telescopes_resolution(tmp_path):
    mask = {"shape": 5, "boundaries": [100, 100]}
    planes = [
        {"type": 1, "barcode": plane, "mask": mask, "transform": {"translation": [0, 0, 50 * plane]}}
        for plane in range(1, 7)
    ]
    (tmp_path / "geometry.json").write_text(json.dumps({"data": {"volumes": [{"index": 0, "surfaces": planes}]}}))
    words = [program.PROGRAM, "detector", "import", tmp_path / "geometry.json", "--field", 0, "--out"]
    program.run(*words, tmp_path / "guess.toml")
    (tmp_path / "true.toml").write_text((tmp_path / "guess.toml").read_text().replace("0.01443", "0.05"))
    program.simulate(tmp_path / "events", "--detector", tmp_path / "true.toml", "--tracks", 50, "--events", 40)
    program.run(*words, tmp_path / "measured.toml", tmp_path / "events")
    (sensor,) = tomllib.loads((tmp_path / "measured.toml").read_text())["sensor"]
    assert sensor["resolution"]["u"] + sensor["resolution"]["v"] == pytest.approx([0.05, 0.05], rel=0.15)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("geometry_id", 8 << 56 | 2 << 36 | 1 << 8, "is there twice"),
        ("rot_xw", 0.0, "not a rotation"),
        ("bounds_type", 11, "bounds of type 11"),
        ("bound_param2", -50, "no outline"),
    ],
)
def test_a_bad_geometry_is_refused_by_name(column, value, cause, tmp_path):
    rows = acts_table()
    rows.loc[1, column] = value
    words = import_words(tmp_path, "detectors.csv", rows.to_csv(index=False))
    done = subprocess.run(words, capture_output=True, text=True, timeout=program.TIMEOUT)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "(volume 8, layer 2)" in done.stderr
    assert not (tmp_path / "detector.toml").exists()


def test_cells_give_the_same_results_through_every_interface(detector, events, service, tmp_path):
    files, expected = find_cells(events, tmp_path / "found", detector=detector)
    tables = [pd.read_csv(file).sample(frac=1, random_state=1) for file in files]
    result = sagitta.find(tables[0], detector=detector)
    assert_as_files(result, expected[0])
    assert np.isfinite(result.tracks["t"]).all()
    assert len(result.clusters) == len(pd.read_csv(f"{expected[0]}-clusters.csv"))
    assert_all_as_files(sagitta.Client(service).stream(tables, detector=detector), expected)
    program.run(program.PROGRAM, "feed", *files, "--detector", detector, "--to", service, "--out", tmp_path / "fed")
    for file in (tmp_path / "found").glob("*.csv"):
        assert (tmp_path / "fed" / file.name).read_bytes() == file.read_bytes()


def test_a_mask_takes_noisy_channels_out(detector, events, tmp_path):
    files, expected = find_cells(events, tmp_path / "clean", detector=detector)
    cells = pd.read_csv(files[0])
    noisy = cells.drop_duplicates("geometry_id").assign(channel0=0, channel1=0)
    noisy[["geometry_id", "channel0", "channel1"]].to_csv(tmp_path / "mask.csv", index=False)
    with_noise = pd.concat([cells, noisy])
    masked = sagitta.find(with_noise, detector=detector, mask=tmp_path / "mask.csv")
    assert_as_files(masked, expected[0])
    assert len(sagitta.find(with_noise, detector=detector).clusters) == len(masked.clusters) + len(noisy)
    with pytest.raises(sagitta.EventError, match="a mask applies to cells"):
        sagitta.find(min(events.glob("*-hits.csv")), detector=detector, mask=tmp_path / "mask.csv")


def test_score_and_display_know_cells_and_modules(detector, events, tmp_path):
    find_cells(events, tmp_path / "found", detector=detector)
    score = json.loads(program.run(program.PROGRAM, "score", events, tmp_path / "found", "--json", "--min-layers", 4))
    assert score["efficiency"] > 0.99
    page = tmp_path / "event.html"
    program.run(program.PROGRAM, "display", events, tmp_path / "found", "--detector", detector, "--out", page)
    assert "modules" in page.read_text()
