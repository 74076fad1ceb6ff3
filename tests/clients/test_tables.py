"""Tables keep their ids, and hold one event."""

import numpy as np
import pandas as pd
import program
import pytest

import sagitta

ID_FORMS = {
    "uint64": (2**63 - 300, lambda ids: np.array(ids, np.uint64)),
    "the largest": (2**64 - 10**6, lambda ids: np.array(ids, np.uint64)),
    "negative": (-(2**63), lambda ids: np.array(ids, np.int64)),
    "float": (2**52, lambda ids: np.array(ids, float)),
    "object": (2**63 - 300, lambda ids: np.array(ids, object)),
    "list": (2**63 - 300, list),
    "text": (2**60, lambda ids: [str(one) for one in ids]),
    "nullable": (2**63, lambda ids: pd.array(ids, "UInt64")),
}
POINTS = {"x": [100, 200], "y": [0, 0], "z": [1, 2]}


@pytest.mark.parametrize("form", ID_FORMS)
def test_ids_come_out_as_they_went_in(form, files):
    offset, column_of = ID_FORMS[form]
    table = pd.read_csv(files[0]).to_dict("list")
    plain = sagitta.find(table, detector="toy").assignment["hit_id"].tolist()
    table["hit_id"] = column_of([offset + one for one in table["hit_id"]])
    assert sagitta.find(table, detector="toy").assignment["hit_id"].tolist() == [offset + one for one in plain]


def test_the_program_writes_ids_beyond_the_sign_bit_unchanged(files, tmp_path):
    table = pd.read_csv(files[0])
    table["hit_id"] = table.hit_id.astype(np.uint64) + np.uint64(2**63 - 300)
    table.to_csv(file := tmp_path / "event1-hits.csv", index=False)
    program.find([file], tmp_path / "out", detector="toy")
    written = pd.read_csv(tmp_path / "out/event1-assignment.csv").hit_id.tolist()
    assert max(written) > 2**63
    assert written == sagitta.find(table, detector="toy").assignment["hit_id"].tolist()
    assert sagitta.read_hits(file)["hit_id"].tolist() == sorted(table.hit_id.tolist())


def test_measurements_are_hits(files):
    table = pd.read_csv(files[0])
    measurements = table[["x", "y", "z"]].add_prefix("global_").assign(measurement_id=table.hit_id, tx=0, ty=0)
    measurements = measurements.assign(local0=0, var_local0=1, var_local1=table.layer_id < 8)  # the rest are strips
    found = [sagitta.find(hits, detector="toy").assignment.tolist() for hits in (table, measurements)]
    assert found[0] == found[1] != []


@pytest.mark.parametrize(
    ("hits", "message"),
    [
        (POINTS | {"hit_id": np.array([1, 2**53], float)}, "known exactly"),
        (POINTS | {"hit_id": np.array([1, 2**24], np.float32)}, "known exactly"),
        (POINTS | {"hit_id": [1, 2**64]}, "64 bits"),
        (POINTS | {"hit_id": [1, None]}, "None, not a whole number"),
        (POINTS | {"hit_id": [-1, 2**64 - 1]}, "some hit ids are negative"),
        (POINTS | {"eventID": [1, 2]}, "eventID changes"),
        (POINTS | {"event_id": [1, 1], "Event Nr": [1, 2]}, "Event Nr changes"),
        (pd.DataFrame(POINTS | {"event": [1, 2]}).set_index("event"), "event changes"),
        (pd.DataFrame(POINTS | {"event": [1, 2], "hit_id": [1, 2]}).set_index(["event", "hit_id"]), "event changes"),
        (pd.concat([pd.DataFrame(POINTS | {"measurement_id": [0, 1]})] * 2), "one event"),
        ({"x": [100], "y": [0]}, "column z is missing"),
        (np.array([[100.0, 0]]), "column z is missing"),
        ({"local0": [1], "global_x": [np.nan], "global_y": [np.nan], "global_z": [np.nan]}, "no global_x"),
        (pd.DataFrame(POINTS | {"entry": [1, 2], "subentry": 0}).set_index(["entry", "subentry"]), "entry changes"),
        ({"measurement_id": [0], "local0": [1], "local1": [1]}, "no global_x"),
    ],
)
def test_a_table_that_would_mislead_is_refused(hits, message):
    with pytest.raises(sagitta.EventError, match=message):
        sagitta.find(hits, detector="toy")


def test_an_array_read_from_a_file_without_z_still_lacks_it(tmp_path):
    file = tmp_path / "hits.csv"
    file.write_text("x,y\n100,0\n")
    hits = sagitta.read_hits(file)
    assert hits["z"].tolist() == [0]
    with pytest.raises(sagitta.EventError, match="column z is missing"):
        sagitta.find(hits, detector="toy")
