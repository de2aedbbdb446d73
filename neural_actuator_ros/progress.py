"""Progress with an estimate of the time left, as log lines that also read well in a file."""

import logging
import time

_log = logging.getLogger(__name__)


class Progress:
    """Counts work in any unit that is proportional to time, from `done` up to `total`."""

    def __init__(self, total: float, done: float = 0.0, interval: float = 15.0) -> None:
        self._total, self._first, self._interval = total, done, interval
        self._started = self._reported = time.monotonic()

    def report(self, done: float, status: str) -> None:
        """Log a line, if `interval` seconds have passed since the last or the work is finished."""
        now = time.monotonic()
        if done <= self._first or (now - self._reported < self._interval and done < self._total):
            return
        self._reported, spent = now, now - self._started
        left = spent * (self._total - done) / (done - self._first)
        share = 100 * done / self._total
        _log.info("%3.0f%%  %s  elapsed %s, ETA %s", share, status, _clock(spent), _clock(left))


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
