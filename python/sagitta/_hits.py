"""The forms in which an event may be given."""

import functools
import os
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sagitta import _core
from sagitta._errors import EventError
from sagitta._settings import Path


class Table(Protocol):
    """Named columns, such as a pandas DataFrame or a dict of arrays."""

    def keys(self) -> Iterable[Any]: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Hits: TypeAlias = Table | NDArray[Any] | tuple[ArrayLike, ...] | Path
"""A table or structured array with a hits file's columns, an array of rows or a tuple of columns, or a hits file."""

_ID_NAMES = ("hit_id", "measurement_id", "measurement_id_1")


class _Names(NamedTuple):
    """What a table calls the columns that are read."""

    hit: str | None
    x: str
    y: str
    z: str | None
    event: str | None
    ids_are_distinct: bool


def read_hits(path: Path) -> NDArray[np.void]:
    """Reads a hits file as the command line does, into a structured array of `hit_id,x,y,z` in the order of the ids.

    If ACTS space points share an id, the first column is called `measurement_id`. Raises EventError.
    """
    columns: tuple[NDArray[Any], ...] = _core.read_columns(os.fsencode(path))
    ids = columns[0]
    names = ("measurement_id" if np.any(ids[1:] == ids[:-1]) else "hit_id", "x", "y", "z")
    hits = np.empty(len(ids), [(name, column.dtype) for name, column in zip(names, columns, strict=True)])
    for name, column in zip(names, columns, strict=True):
        hits[name] = column
    return hits


def core_event(hits: Hits) -> "_core.Columns | bytes":
    """Raises EventError."""
    if isinstance(hits, np.ndarray):
        if names := hits.dtype.names:
            return _columns_by_name(hits, names)
        if hits.ndim != 2:
            raise EventError(f"the hits have the shape {hits.shape}; it must be (n, 3), or (n, 2) without z")
        return _columns_by_position(hits.T)
    if isinstance(hits, tuple):
        return _columns_by_position(hits)
    if isinstance(hits, str | os.PathLike):
        return os.fsencode(hits)
    if hasattr(hits, "iloc") and hasattr(hits, "columns"):
        hits = _arrays_of_frame(hits)
    if not hasattr(hits, "keys"):
        raise EventError(f"an event is a table, an array, a tuple of columns or a path, not a {type(hits).__name__}")
    return _columns_by_name(hits, tuple(hits.keys()))


def _arrays_of_frame(frame: Any) -> dict[str, Any]:
    names = np.asarray(frame.columns.array).tolist()
    # Through pandas' public interface each column becomes a Series, which takes as long as finding dozens of tracks.
    array_at = getattr(frame, "_get_column_array", None) or (lambda place: frame.iloc[:, place])
    arrays = {name: array_at(names.index(name)) for name in _choose(tuple(names))[:-1] if name is not None}
    if frame.index.name in _ID_NAMES:
        arrays.setdefault(frame.index.name, frame.index)
    return arrays


def _columns_by_position(columns: NDArray[Any] | tuple[ArrayLike, ...]) -> "_core.Columns":
    if len(columns) not in (2, 3):
        raise EventError(f"the hits have {len(columns)} columns without names; they must be x, y and z, or x and y")
    return None, columns[0], columns[1], columns[2] if len(columns) == 3 else None, False


def _columns_by_name(table: Table | NDArray[Any], all_names: tuple[str, ...]) -> "_core.Columns":
    hit, x, y, z, event, ids_are_distinct = _choose(all_names)
    if event is not None:
        events = np.ravel(table[event])
        if np.any(events != events[:1]):
            raise EventError("event_id changes within the table; a table holds one event")
    return None if hit is None else table[hit], table[x], table[y], None if z is None else table[z], ids_are_distinct


@functools.lru_cache
def _choose(all_names: tuple[str, ...]) -> _Names:
    names = {str(name).strip().lower(): name for name in all_names}
    hit = next((names[name] for name in _ID_NAMES if name in names), None)
    for x, y, z in (("x", "y", "z"), ("tx", "ty", "tz")):
        if x in names and y in names:
            # Two space points may be built on one strip and so have one measurement.
            return _Names(hit, names[x], names[y], names.get(z), names.get("event_id"), "hit_id" in names)
    raise EventError(f"the hits need the columns x and y, or tx and ty, and have: {', '.join(names)}")
