"""sagitta.find gives what the program writes."""

import os
import pickle

import numpy as np
import pandas as pd
import program
import pytest
from tables import assert_as_files

import sagitta

MENU = 'format = 1\n[[line]]\nname = "{}"\nobject = "track"\ncount = {}\n'


def positions(table):
    return table[["x", "y", "z"]].to_numpy()


FORMS = {
    "pandas": lambda table: table,
    "shuffled": lambda table: table.sample(frac=1, random_state=1),
    "ids as the index": lambda table: table.sample(frac=1, random_state=1).set_index("hit_id"),
    "capitals": lambda table: table.rename(columns=str.upper),
    "floating ids": lambda table: table.astype({"hit_id": float}),
    "nullable types": lambda table: table.convert_dtypes(),
    "acts space points": lambda table: table.rename(columns={"hit_id": "measurement_id"})[::-1],
    "acts simulated hits": lambda table: table[["x", "y", "z"]].add_prefix("t"),
    "dict of lists": lambda table: table.to_dict("list"),
    "structured": lambda table: table.to_records(index=False),
    "rows": positions,
    "rows of float32": lambda table: np.ascontiguousarray(positions(table), np.float32),
    "big-endian rows": lambda table: positions(table).astype(">f4"),
    "columns": lambda table: (table.x, table.y, table.z),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_hits_gives_the_programs_result(form, files, expected):
    result = sagitta.find(FORMS[form](pd.read_csv(files[0])), detector="toy")
    assert len(result.tracks) > 50
    assert_as_files(result, expected[0])


def test_a_file_may_be_named_or_read(files, expected):
    assert_as_files(sagitta.find(files[1], detector="toy"), expected[1])
    assert_as_files(sagitta.find(sagitta.read_hits(str(files[1])), detector="toy"), expected[1])


@pytest.mark.parametrize("column", ["hit_id", "measurement_id"])
def test_ids_keep_all_64_bits_and_space_points_may_share_one(column, files, tmp_path):
    table = pd.read_csv(files[0]).sample(frac=1, random_state=2)
    ids = table.pop("hit_id") // (1 if column == "hit_id" else 2)
    table[column] = 2**62 + 1_000_003 * ids
    table.to_csv(file := tmp_path / "event1-hits.csv", index=False)
    (event,) = program.find([file], tmp_path / "out", detector="toy")
    assert_as_files(sagitta.find(table, detector="toy"), event)
    assert_as_files(sagitta.find(sagitta.read_hits(file), detector="toy"), event)


@pytest.mark.parametrize("threads", [0, 1])
def test_a_large_event_gives_the_programs_result(threads, large_file, tmp_path):
    (event,) = program.find([large_file], tmp_path, detector="toy")
    assert_as_files(sagitta.find(pd.read_csv(large_file), detector="toy", threads=threads), event)


@pytest.mark.parametrize(
    "settings",
    [
        {"min_pt": 0.6},
        {"displaced": True},
        {"displaced": True, "displaced_radius": 40, "displaced_d0": 5},
        {"field": -3.5},
        {"field": 0, "check": False},
        {"field": "map.csv"},
        {"menu": "menu.toml"},
        {"menu": "menu.toml", "keep": "accepted"},
        {"keep": "decisions"},
        {"detector": "toy-2d"},
        {"detector": "mine.toml"},
    ],
    ids=str,
)
def test_each_setting_does_what_the_option_does(settings, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map.csv").write_text("r,z,br,bz\n0,0,0,3\n2000,0,0,3\n0,4000,0,2.9\n2000,4000,0,2.9\n")
    (tmp_path / "menu.toml").write_text(MENU.format("crowd", 1000))
    (tmp_path / "mine.toml").write_text((program.ROOT / "detectors/toy-2d.toml").read_text())
    settings = {"detector": "toy"} | settings
    (event,) = program.find(files[:1], tmp_path / "out", **settings)
    result = sagitta.find(files[0], **settings)
    assert_as_files(result, event)
    assert pickle.dumps(result) != pickle.dumps(sagitta.find(files[0], detector="toy"))


def test_two_columns_suit_a_detector_in_two_dimensions(files, tmp_path):
    (event,) = program.find(files[:1], tmp_path, detector="toy-2d")
    assert_as_files(sagitta.find(positions(pd.read_csv(files[0]))[:, :2], detector="toy-2d"), event)


def test_an_empty_event_has_empty_tables():
    result = sagitta.find(np.empty((0, 3)), detector="toy")
    assert (len(result.tracks["pt"]), len(result.assignment["hit_id"]), len(result.vertices["z"])) == (0, 0, 0)


def test_hits_on_no_layer_are_counted(files):
    hits = np.vstack([positions(pd.read_csv(files[0])), [[1, 1, 1], [2, 2, 2]]])
    assert sagitta.find(hits, detector="toy").hits_outside == 2


def test_repeated_and_noisy_hits_are_counted_and_cost_no_track(files):
    clean = positions(pd.read_csv(files[0]))
    module = np.column_stack([np.full(900, 351), np.linspace(1, 2, 900), np.linspace(1, 2, 900)])
    found = sagitta.find(np.vstack([clean, clean[:30], module]), detector="toy")
    assert found.hits_repeated == 30
    assert 900 <= found.hits_noisy < 905
    assert len(found.tracks) == len(sagitta.find(clean, detector="toy").tracks)


def test_the_plan_is_made_once_for_the_same_settings(files, monkeypatch):
    made = []
    make = sagitta._core.Finder
    monkeypatch.setattr(sagitta._core, "Finder", lambda *arguments: made.append(arguments) or make(*arguments))
    for min_pt in (1.25, 1.75, 1.25, 1.75):
        sagitta.find(files[0], detector=program.ROOT / "detectors/toy.toml", min_pt=min_pt)
    assert len(made) == 2


def test_a_file_that_has_changed_is_read_again(files, tmp_path):
    menu = tmp_path / "menu.toml"
    for name in "abcdef":
        menu.write_text(MENU.format(name, 1))
        assert sagitta.find(files[0], detector="toy", menu=menu).trigger == {name: True}


@pytest.mark.parametrize(
    ("hits", "message"),
    [
        ({"a": [1], "b": [2]}, "columns x and y.*a, b"),
        ({"x": [1, 2], "y": [1], "z": [1, 2]}, "2 x, 1 y"),
        ({"hit_id": [3, 2, 1], "x": [1], "y": [1], "z": [1]}, "3 ids, 1 x"),
        ({"x": ["one"], "y": [1], "z": [1]}, "x is not a column of numbers"),
        ({"x": [1], "y": [[1]], "z": [1]}, "y is not a column of numbers"),
        ({"x": [np.nan], "y": [1], "z": [1]}, "not a finite number"),
        ({"hit_id": [7, 8, 7], "x": [1, 2, 3], "y": [1, 2, 3]}, "hit_id 7 is there twice"),
        ({"hit_id": [1.5], "x": [1], "y": [1]}, "1.5, not a whole number"),
        ({"event_id": [1, 2], "x": [1, 2], "y": [1, 2]}, "event_id changes"),
        (np.ones((3, 100)), "100 columns"),
        (np.ones(3), "shape"),
        (None, "not a NoneType"),
        ("missing-hits.csv", "missing-hits.csv"),
        (os.fsdecode(b"\xff-hits.csv"), "-hits.csv"),
    ],
)
def test_bad_hits_get_a_clear_error(hits, message):
    with pytest.raises(sagitta.EventError, match=message):
        sagitta.find(hits, detector="toy")


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"detector": "trakml"}, sagitta.SettingsError, "did you mean 'trackml'"),
        ({"detector": None}, TypeError, "give detector"),
        ({"minpt": 1}, TypeError, "did you mean 'min_pt'"),
        ({"min_pt": 0}, sagitta.SettingsError, "between 0.05"),
        ({"min_pt": "soft"}, sagitta.SettingsError, "min_pt cannot be 'soft'"),
        ({"field": 1e3}, sagitta.SettingsError, "field"),
        ({"field": float("nan")}, sagitta.SettingsError, "field"),
        ({"field": "missing.csv"}, sagitta.SettingsError, "missing.csv"),
        ({"keep": "some"}, sagitta.SettingsError, "all, accepted or decisions"),
        ({"device": "gpu"}, sagitta.SettingsError, "auto, cpu, cuda"),
        ({"threads": -1}, sagitta.SettingsError, "threads is -1"),
    ],
)
def test_bad_settings_get_a_clear_error(settings, error, message):
    with pytest.raises(error, match=message):
        sagitta.find(np.empty((0, 3)), **{"detector": "toy"} | settings)
