"""Compares the package's results with the program's files."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import sagitta


def read_table(event: Path, table: str) -> tuple[list[str], list[list[str]]]:
    with open(f"{event}-{table}.csv") as file:
        header, *rows = csv.reader(file)
    return header, rows


def assert_as_files(result: sagitta.Result, event: Path) -> None:
    """Every column, bit for bit."""
    assert result.trigger == {line: fired == "1" for line, fired in read_table(event, "trigger")[1]}
    assert result.kept == Path(f"{event}-tracks.csv").exists()
    for name in ("tracks", "assignment", "vertices"):
        array = getattr(result, name)
        if not result.kept:
            assert len(array) == 0
            continue
        header, rows = read_table(event, name)
        assert list(array.dtype.names) == header
        for place, column in enumerate(header):
            expected = np.array([row[place] or "nan" for row in rows], dtype=str).astype(array.dtype[column])
            np.testing.assert_array_equal(array[column], expected, f"{name}: {column}", strict=True)


def assert_all_as_files(results: Iterable[sagitta.Result], events: list[Path]) -> None:
    for result, event in zip(results, events, strict=True):
        assert_as_files(result, event)
