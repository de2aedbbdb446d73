"""The life of a process that runs one node: start, signals, errors and exit status."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes.settings import READY
from neural_actuator_ros.signals import Interruption, deferred_signals


class Restart(Exception):
    """The process must begin again in another environment, which DDS reads only once."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment


@contextmanager
def ros_context(arguments: Sequence[str]) -> Iterator[Interruption]:
    with deferred_signals() as interruption:
        try:
            rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"ROS cannot start: {error}") from error
        try:
            yield interruption
        finally:
            rclpy.try_shutdown()


def run_node(create: Callable[[], Any]) -> int:
    """Spin a node until it is `finished` or a signal comes, `close` it, and return the status."""
    try:
        with ros_context(sys.argv) as interruption:
            node = create()
            _forward_logging(node.get_logger())
            executor = SingleThreadedExecutor()
            executor.add_node(node)
            try:
                if not interruption.requested:
                    node.start()
                if "--say-ready" in sys.argv:
                    print(READY, flush=True)
                while not (interruption.requested or node.finished):
                    _spin_once(executor, node)
            finally:
                node.close(executor)
                node.destroy_node()
    except Restart as restart:
        if not interruption.requested:
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], restart.environment)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def catch_up(executor: Executor, count: Callable[[], int]) -> None:
    """Spin without waiting until `count` stops growing, which a queue that is empty makes it do."""
    idle, deadline = 0, time.monotonic() + 10.0
    # Other callbacks take their turns between two messages of one topic.
    while idle < 4 and time.monotonic() < deadline:
        before = count()
        executor.spin_once(timeout_sec=0)
        idle = idle + 1 if count() == before else 0


def _spin_once(executor: SingleThreadedExecutor, node: Any) -> None:
    try:
        executor.spin_once()  # The diagnostics timer bounds the wait.
    except rclpy_implementation.RCLError as error:
        # rclpy raises this when anyone asks for a lifecycle transition that does not apply.
        if "ransition" not in str(error):
            raise
        node.get_logger().warning("Ignored a lifecycle transition that this state does not have.")


def _forward_logging(logger: Any) -> None:
    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # Two calls, because rclpy ties a severity to each call site.
            if record.levelno >= logging.WARNING:
                logger.warning(record.getMessage())
            else:
                logger.info(record.getMessage())

    package = logging.getLogger("neural_actuator_ros")
    package.setLevel(logging.INFO)
    package.addHandler(Forwarder())
