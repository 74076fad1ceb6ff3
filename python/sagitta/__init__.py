"""Turns the hits of collider events into tracks, vertices and a trigger decision.

    result = sagitta.find(hits, detector="trackml")
    print(result.tracks["pt"])

`find` does one event, `stream` many, and `Client` many through a service. Units are mm, GeV, T and radians.
"""

from sagitta import _affinity, _core
from sagitta._client import Client
from sagitta._errors import Error, EventError, ServiceError, SettingsError
from sagitta._finder import find, stream
from sagitta._hits import Hits, read_hits
from sagitta._result import Result
from sagitta._settings import DETECTORS, Settings

_affinity.restore()

__version__ = _core.version
__all__ = [
    "DETECTORS",
    "Client",
    "Error",
    "EventError",
    "Hits",
    "Result",
    "ServiceError",
    "Settings",
    "SettingsError",
    "find",
    "read_hits",
    "stream",
]
