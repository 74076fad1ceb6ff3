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


class _Places(NamedTuple):
    """Where among a table's columns those are that are read."""

    hit: int | None
    x: int | None
    y: int | None
    z: int | None
    may_share_ids: bool
    are_measurements: bool
    events: list[int]
    optional: "tuple[_core.OptionalPlaces, list[int | None], list[int | None]] | None"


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


def core_event(hits: Hits, wanted: "_core.Wanted") -> "_core.Columns | bytes":
    """Raises EventError."""
    if isinstance(hits, np.ndarray):
        if names := hits.dtype.names:
            return _columns_by_name(names, wanted, lambda place: hits[names[place]])
        if hits.ndim != 2:
            raise EventError(f"the hits have the shape {hits.shape}; it must be (n, 3), or (n, 2) without z")
        return _columns_by_position(hits.T)
    if isinstance(hits, tuple):
        return _columns_by_position(hits)
    if isinstance(hits, str | os.PathLike):
        return os.fsencode(hits)
    if hasattr(hits, "iloc") and hasattr(hits, "columns"):
        return _columns_of_frame(hits, wanted)
    if not hasattr(hits, "keys"):
        raise EventError(f"an event is a table, an array, a tuple of columns or a path, not a {type(hits).__name__}")
    keys = tuple(hits.keys())
    return _columns_by_name(keys, wanted, lambda place: hits[keys[place]])


def _columns_of_frame(frame: Any, wanted: "_core.Wanted") -> "_core.Columns":
    names = tuple(frame.columns.tolist())
    # Through pandas' public interface each column becomes a Series, which takes as long as finding dozens of tracks.
    column_at = getattr(frame, "_get_column_array", None) or (lambda place: frame.iloc[:, place])
    index = frame.index
    if index.name is None and index.nlevels == 1:
        return _columns_by_name(names, wanted, column_at)
    levels = tuple(name for name in index.names if name is not None and name not in names)
    return _columns_by_name(
        names + levels,
        wanted,
        lambda place: column_at(place) if place < len(names) else index.get_level_values(levels[place - len(names)]),
    )


def _columns_by_position(columns: NDArray[Any] | tuple[ArrayLike, ...]) -> "_core.Columns":
    if len(columns) not in (2, 3):
        raise EventError(f"the hits have {len(columns)} columns without names; they must be x, y and z, or x and y")
    return None, columns[0], columns[1], columns[2] if len(columns) == 3 else None, False, None


def _columns_by_name(names: tuple[Any, ...], wanted: "_core.Wanted", column: Callable[[int], Any]) -> "_core.Columns":
    hit, x, y, z, may_share_ids, are_measurements, events, optional = _places_of(names, wanted)
    for place in events:
        numbers = np.ravel(column(place))
        if np.any(numbers != numbers[:1]):
            raise EventError(f"{names[place]} changes within the table; a table holds one event, so split it")

    def given(place: int | None) -> Any:
        return None if place is None else column(place)

    if are_measurements and _is_without_position(given(x), given(y)):
        raise EventError(_core.no_global_positions)
    more = None if optional is None else (optional[0], list(map(given, optional[1])), list(map(given, optional[2])))
    return given(hit), given(x), given(y), given(z), may_share_ids, more


def _is_without_position(x: Any, y: Any) -> bool:
    """In place of a position ACTS writes NaN, or leaves zeros."""
    first = np.concatenate([np.ravel(x)[:1], np.ravel(y)[:1]])
    return first.size > 0 and first.dtype.kind in "if" and not np.nan_to_num(first).any()


@functools.lru_cache
def _places_of(names: tuple[Any, ...], wanted: "_core.Wanted") -> _Places:
    return _Places(*_core.places_of([str(name).encode(errors="replace") for name in names], *wanted))
