"""One of this package's nodes as a child process, for machines without `launch`."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


class NodeProcess:
    """Runs a node in a session of its own, so that the parent decides the order of stopping."""

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Any],
        show: Callable[[str], None],
        namespace: str = "",
        params_file: Path | None = None,
    ) -> None:
        command = [sys.executable, "-m", f"neural_actuator_ros.nodes.{name}"]
        command += ["--given", json.dumps(dict(parameters)), "--ros-args"]
        command += ["--disable-external-lib-logs", "-r", f"__ns:=/{namespace.strip('/')}"]
        if params_file:
            command += ["--params-file", str(params_file)]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={"RCUTILS_CONSOLE_OUTPUT_FORMAT": "{name}: {message}", **os.environ},
            text=True,
            errors="replace",
            start_new_session=True,
            # A parent that is killed must not leave a driver that nobody sees.
            preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
        )
        self._reader = threading.Thread(target=self._relay, args=(name, show), daemon=True)
        self._reader.start()

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def interrupt(self) -> None:
        # Not SIGINT, which a node that is still loading would answer with a traceback.
        self.process.terminate()

    def finish(self, timeout: float = 30.0) -> int:
        """Stop the node, by force after `timeout` [s], and return its exit status."""
        self.interrupt()
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self._reader.join(timeout)
        status = self.process.wait()
        return 0 if status == -signal.SIGTERM else status

    def _relay(self, name: str, show: Callable[[str], None]) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as lines:
            for line in lines:
                show(line.rstrip())
        # A node that is killed has no chance to say so itself.
        if (number := -self.process.wait()) > 0 and number != signal.SIGTERM:
            show(f"{name}: Ended by signal {number} ({signal.strsignal(number)}). Start again.")
