"""Work that waits in a queue for another thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Jobs:
    """Any thread submits; one thread runs them, in order."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Future[Any], Callable[..., Any], Any]] = SimpleQueue()

    def __len__(self) -> int:
        return self._queue.qsize()

    def submit(self, function: Callable[..., T], *arguments: Any) -> "Future[T]":
        future: Future[T] = Future()
        self._queue.put((future, function, arguments))
        return future

    def run_next(self) -> None:
        future, function, arguments = self._queue.get()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)


class Worker(Jobs):
    """Has a thread of its own. Unlike an executor's, one that hangs lets the program end."""

    def __init__(self) -> None:
        super().__init__()
        self._open = True
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> "Future[None]":
        """End the thread once it has done all that waits."""
        return self.submit(setattr, self, "_open", False)

    def _run(self) -> None:
        while self._open:
            self.run_next()
