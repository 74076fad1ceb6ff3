from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

class OptionalPlaces: ...

# Whether the detector has a use for the columns of modules, and for times.
Wanted: TypeAlias = tuple[bool, bool]
# The optional columns of whole and of real numbers.
Optional: TypeAlias = tuple[OptionalPlaces, list[ArrayLike | None], list[ArrayLike | None]]
# Ids, x, y, z, whether hits may share an id, and the optional columns.
Columns: TypeAlias = tuple[
    ArrayLike | None, ArrayLike | None, ArrayLike | None, ArrayLike | None, bool, Optional | None
]
Table: TypeAlias = NDArray[np.void]
# Tracks, assignment, vertices, the trigger's lines, their bits, kept, saturated, and three counts of hits: on no
# layer, repeated and noisy. Last come the clusters.
Found: TypeAlias = tuple[Table, Table, Table, tuple[str, ...], int, bool, bool, int, int, int, Table | None]
Answer: TypeAlias = Found | str

default_event_budget: float
version: str
detectors: tuple[str, ...]
no_global_positions: str

class Settings: ...

class ServiceOptions:
    endpoints: list[str]
    name: str
    priority: int
    timeout: float
    key: str | bytes
    server_key: str | bytes
    notify: Callable[[str], None]

class Device:
    __members__: ClassVar[dict[str, Device]]

class Stream:
    wanted: Wanted
    def submit(self, event: Columns | bytes, /) -> None: ...
    def submit_failure(self, message: str, /) -> None: ...
    def has_room(self) -> bool: ...
    def pending(self) -> int: ...
    def collect(self, waits: bool, /) -> list[Answer]: ...
    def wake(self) -> None: ...
    def close(self) -> None: ...

class Finder:
    wanted: Wanted
    def __init__(self, settings: Settings, device: Device, threads: int, event_budget: float, /) -> None: ...
    def find(self, event: Columns | bytes, /) -> Answer: ...
    def stream(self) -> Stream: ...

def connect(settings: Settings, service: ServiceOptions, /) -> Stream: ...
def places_of(names: list[bytes], modules: bool, times: bool, /) -> tuple[Any, ...]: ...
def read_columns(
    path: bytes, /
) -> tuple[NDArray[np.int64 | np.uint64], NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]: ...
