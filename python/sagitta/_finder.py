"""Reconstruction in this process."""

import functools
import os
import time
from collections.abc import Generator, Hashable, Iterable, Mapping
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


def find(hits: Hits, *, device: Device = "auto", threads: int = 0, **settings: Unpack[Settings]) -> Result:
    """Reconstructs one event, with the result of `sagitta find`.

    `hits` is a pandas table, dict or structured array with the columns `x,y,z` and perhaps `hit_id`; an array of
    shape (n, 3); a tuple `(x, y, z)`; or the path of a hits file. Without ids, hits count from 1.
    The keywords are `detector` and the rest of `Settings`. A large event is split among `threads` cores; 0 is all.

    Raises SettingsError and EventError.
    """
    answer = _finder_for(settings, device, threads).find(core_event(hits))
    if isinstance(answer, str):
        raise EventError(answer)
    return Result(answer)


def stream(
    events: Iterable[Hits], *, device: Device = "auto", threads: int = 0, **settings: Unpack[Settings]
) -> Generator[Result, None, None]:
    """Reconstructs many events at once, and yields one result for each, in their order.

    It takes what `find` takes, and reads only a little ahead. An event that fails has a result with an `error`.
    """
    return results_of(events, _finder_for(settings, device, threads).stream())


def _finder_for(settings: Mapping[str, object], device: str, threads: int) -> _core.Finder:
    versions = tuple([_version_of(settings[name]) for name in FILE_SETTINGS if name in settings])
    return _cached_finder(tuple(settings.items()), versions, device, threads)


def _version_of(setting: object) -> Hashable:
    """Changes when the file does, if the setting names one."""
    if setting in DETECTORS or not isinstance(setting, str | bytes | os.PathLike):
        return None
    try:
        file = os.stat(setting)
    except OSError:
        return None
    if 0 <= time.time_ns() - file.st_ctime_ns < _FILE_CLOCK_TICK_NS:
        return object()
    return file.st_dev, file.st_ino, file.st_size, file.st_ctime_ns


@functools.lru_cache(maxsize=8)
def _cached_finder(
    settings: tuple[tuple[str, object], ...], _file_versions: Hashable, device: str, threads: int
) -> _core.Finder:
    if device not in _core.Device.__members__:
        raise SettingsError(f"device is {device!r}; it must be one of: {', '.join(_core.Device.__members__)}")
    return _core.Finder(core_settings(dict(settings)), _core.Device.__members__[device], threads)
