"""Reconstruction through a service."""

import logging
import os
from collections.abc import Generator, Iterable, Sequence
from typing import Unpack

from sagitta import _core
from sagitta._hits import Hits
from sagitta._result import Result
from sagitta._settings import Path, Settings, core_settings
from sagitta._streaming import results_of

_DEFAULTS = _core.ServiceOptions()


class Client:
    """The way to a service, or to several, over which the load is spread and fails over.

    Without an endpoint it is tcp://127.0.0.1:5555. `name` and `priority` (1 to 100) are those of its streams,
    `timeout` is how many seconds they go on without any service, and the keys are files from `sagitta keygen`.
    """

    def __init__(
        self,
        endpoint: str | Sequence[str] = (),
        *,
        name: str = "",
        priority: int = _DEFAULTS.priority,
        timeout: float = _DEFAULTS.timeout,
        key: Path | None = None,
        server_key: Path | None = None,
    ) -> None:
        self._service = service = _core.ServiceOptions()
        service.endpoints = [endpoint] if isinstance(endpoint, str) else list(endpoint)
        service.name = name
        service.priority = priority
        service.timeout = timeout
        service.key = os.fsencode(key or "")
        service.server_key = os.fsencode(server_key or "")
        service.notify = logging.getLogger("sagitta").warning

    def stream(
        self, events: Iterable[Hits], *, live: bool = False, **settings: Unpack[Settings]
    ) -> Generator[Result, None, None]:
        """Yields one result for each event, in their order, as `sagitta.stream` does.

        Each event is kept until its result comes, and sent again if a service is lost.
        Raises SettingsError, and ServiceError once no service has taken events for the timeout.
        """
        return results_of(events, _core.connect(core_settings(settings), self._service), live)
