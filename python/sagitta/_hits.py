"""The forms in which an event may be given."""

import functools
import os
from collections.abc import Callable, Iterable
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


class _Keys(NamedTuple):
    """The names or places of the columns that are read."""

    hit: str | int | None
    x: str | int
    y: str | int
    z: str | int | None
    event: str | int | None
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
            return _columns_by_key(hits.__getitem__, _choose(names))
        if hits.ndim != 2:
            raise EventError(f"the hits have the shape {hits.shape}; it must be (n, 3), or (n, 2) without z")
        return _columns_by_position(hits.T)
    if isinstance(hits, tuple):
        return _columns_by_position(hits)
    if isinstance(hits, str | os.PathLike):
        return os.fsencode(hits)
    if hasattr(hits, "iloc") and hasattr(hits, "columns"):
        return _columns_of_frame(hits)
    if not hasattr(hits, "keys"):
        raise EventError(f"an event is a table, an array, a tuple of columns or a path, not a {type(hits).__name__}")
    return _columns_by_key(hits.__getitem__, _choose(tuple(hits.keys())))


def _columns_of_frame(frame: Any) -> "_core.Columns":
    names = tuple(frame.columns.tolist())
    # Through pandas' public interface each column becomes a Series, which takes as long as finding dozens of tracks.
    column_at = getattr(frame, "_get_column_array", None) or (lambda place: frame.iloc[:, place])
    index = frame.index
    if index.name not in _core.id_columns or index.name in names:
        return _columns_by_key(column_at, _choose(names, True))
    return _columns_by_key(
        lambda place: column_at(place) if place < len(names) else index, _choose((*names, index.name), True)
    )


def _columns_by_position(columns: NDArray[Any] | tuple[ArrayLike, ...]) -> "_core.Columns":
    if len(columns) not in (2, 3):
        raise EventError(f"the hits have {len(columns)} columns without names; they must be x, y and z, or x and y")
    return None, columns[0], columns[1], columns[2] if len(columns) == 3 else None, False


def _columns_by_key(column: Callable[[Any], Any], keys: _Keys) -> "_core.Columns":
    hit, x, y, z, event, ids_are_distinct = keys
    if event is not None:
        events = np.ravel(column(event))
        if np.any(events != events[:1]):
            raise EventError("event_id changes within the table; a table holds one event")
    return (
        None if hit is None else column(hit),
        column(x),
        column(y),
        None if z is None else column(z),
        ids_are_distinct,
    )


@functools.lru_cache
def _choose(names: tuple[str, ...], as_places: bool = False) -> _Keys:
    keys = {str(name).strip().lower(): names.index(name) if as_places else name for name in names}
    hit = next((keys[name] for name in _core.id_columns if name in keys), None)
    for x, y, z in (("x", "y", "z"), ("tx", "ty", "tz")):
        if x in keys and y in keys:
            # Two space points may be built on one strip and so have one measurement.
            return _Keys(hit, keys[x], keys[y], keys.get(z), keys.get("event_id"), "hit_id" in keys)
    raise EventError(f"the hits need the columns x and y, or tx and ty, and have: {', '.join(keys)}")
