"""From an iterable of events to their results, through this process's devices or a service."""

import os
from collections.abc import Generator, Iterable

import numpy as np

from sagitta import _core
from sagitta._errors import EventError
from sagitta._hits import Hits, core_event
from sagitta._live_source import LiveSource
from sagitta._result import Result


def results_of(events: Iterable[Hits], stream: _core.Stream, live: bool) -> Generator[Result, None, None]:
    is_structured = isinstance(events, np.ndarray) and events.dtype.names is not None and events.ndim == 1
    if is_structured or isinstance(events, str | os.PathLike) or hasattr(events, "keys"):
        raise TypeError("give an iterable of events, such as a list, and not a single table, path or dict")
    return _pump(events, stream, live)


def _pump(events: Iterable[Hits], stream: _core.Stream, live: bool) -> Generator[Result, None, None]:
    reader = None
    try:
        source = iter(events)
        reader = LiveSource(source, stream.wake) if live else None
        while True:
            if reader:
                reader.ask()
                while not reader.has_answered():
                    yield from map(Result, stream.collect(True))
            try:
                hits = next(reader or source)
            except StopIteration:
                break
            except Exception:
                yield from _rest(stream)  # what the source gave before it broke is not lost
                raise
            try:
                stream.submit(core_event(hits, stream.wanted))
            except EventError as error:
                stream.submit_failure(str(error))
            yield from map(Result, stream.collect(False))
            while not stream.has_room():
                yield from map(Result, stream.collect(True))
        yield from _rest(stream)
    finally:
        if reader:
            reader.close()
        stream.close()


def _rest(stream: _core.Stream) -> Generator[Result, None, None]:
    while stream.pending() > 0:
        yield from map(Result, stream.collect(True))
