"""A source of events that may keep its reader waiting."""

import queue
import threading
from collections.abc import Callable, Iterator

from sagitta._hits import Hits


class LiveSource:
    """Waits for the source on a thread of its own, and calls `wake` when `next` would not wait.

    The source is asked only once the last event has been copied, so it may use its arrays again.
    """

    def __init__(self, source: Iterator[Hits], wake: Callable[[], None]) -> None:
        self._wanted: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._taken: queue.SimpleQueue[tuple[Hits] | BaseException] = queue.SimpleQueue()
        # A source that never answers must not keep the program from ending.
        threading.Thread(target=self._read, args=(source, wake), name="sagitta-source", daemon=True).start()

    def ask(self) -> None:
        self._wanted.put(True)

    def has_answered(self) -> bool:
        return not self._taken.empty()

    def __next__(self) -> Hits:
        answer = self._taken.get()
        if isinstance(answer, BaseException):
            raise answer
        return answer[0]

    def close(self) -> None:
        self._wanted.put(False)

    def _read(self, source: Iterator[Hits], wake: Callable[[], None]) -> None:
        while self._wanted.get():
            try:
                self._taken.put((next(source),))
            except BaseException as end:
                self._taken.put(end)
            wake()
