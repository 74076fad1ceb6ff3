"""Reconstruction in this process."""

import functools
import os
import time
from collections.abc import Callable, Generator, Iterable
from typing import Literal, TypeAlias, Unpack

from sagitta import _core
from sagitta._errors import EventError, SettingsError
from sagitta._hits import Hits, core_event
from sagitta._result import Result
from sagitta._settings import DETECTORS, FILE_SETTINGS, Settings, core_settings
from sagitta._streaming import results_of

Device: TypeAlias = Literal["auto", "cpu", "cuda"]

# A file's time moves in ticks, so one as young as this could be written again without a trace.
_FILE_CLOCK_TICK_NS = 20_000_000


def find(
    hits: Hits,
    *,
    device: Device = "auto",
    threads: int = 0,
    event_budget: float = _core.default_event_budget,
    **settings: Unpack[Settings],
) -> Result:
    """Reconstructs one event, with the result of `sagitta find`.

    `hits` is a pandas table, dict or structured array with the columns `x,y,z` and perhaps `hit_id`; an array of
    shape (n, 3); a tuple `(x, y, z)`; or the path of a hits file. Without ids, hits count from 1. For a detector
    with modules, a table or file may also hold ACTS's measurements or cells.
    The keywords are `detector` and the rest of `Settings`. A large event is split among `threads` cores; 0 is all.
    An event that takes more than `event_budget` seconds fails.

    Raises SettingsError and EventError.
    """
    finder = _kept_finder(device, threads, event_budget, **settings).current()
    answer = finder.find(core_event(hits, finder.wanted))
    if isinstance(answer, str):
        raise EventError(answer)
    return Result(answer)


def stream(
    events: Iterable[Hits],
    *,
    live: bool = False,
    device: Device = "auto",
    threads: int = 0,
    event_budget: float = _core.default_event_budget,
    **settings: Unpack[Settings],
) -> Generator[Result, None, None]:
    """Reconstructs many events at once, and yields one result for each, in their order.

    It takes what `find` takes, and reads only a little ahead. An event that fails has a result with an `error`.
    A `live` source, which waits for its events, is read on another thread, so that results come meanwhile.
    """
    return results_of(events, _kept_finder(device, threads, event_budget, **settings).current().stream(), live)


class _KeptFinder:
    """Makes the finder for some settings once, and again when one of their files changes."""

    def __init__(self, device: str, threads: int, event_budget: float, /, **settings: object) -> None:
        if device not in _core.Device.__members__:
            raise SettingsError(f"device is {device!r}; it must be one of: {', '.join(_core.Device.__members__)}")
        self._arguments = core_settings(settings), _core.Device.__members__[device], threads, event_budget
        files = [settings.get(name) for name in FILE_SETTINGS if settings.get(name) not in DETECTORS]
        self._files = [os.fsencode(file) for file in files if isinstance(file, str | bytes | os.PathLike)]
        self._made: tuple[object, _core.Finder] | None = None

    def current(self) -> _core.Finder:
        versions = [_version_of(file) for file in self._files] if self._files else None
        made = self._made
        if made is None or made[0] != versions:
            self._made = made = versions, _core.Finder(*self._arguments)
        return made[1]


_kept_finder: Callable[..., _KeptFinder] = functools.lru_cache(maxsize=8)(_KeptFinder)


def _version_of(path: bytes) -> object:
    try:
        file = os.stat(path)
    except OSError:
        return None
    if 0 <= time.time_ns() - file.st_ctime_ns < _FILE_CLOCK_TICK_NS:
        return object()
    return file.st_dev, file.st_ino, file.st_size, file.st_ctime_ns
