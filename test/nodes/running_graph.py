"""Starts nodes and commands as separate processes, and talks to them over DDS."""

import os
import signal
import subprocess
import sys
import time

from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from rclpy.parameter import parameter_value_to_python
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.client import open_client
from neural_actuator_ros.nodes.node_process import NodeProcess

PATIENCE = 120.0  # s; only a failing test waits this long
SUCCEEDED = 4


class Command:
    """A process whose output can be read while it runs."""

    def __init__(self, arguments, log, env=None):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [str(argument) for argument in arguments],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                text=True,
                env=env,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def ended(self):
        return self.process.poll() is not None

    def type(self, keys):
        self.process.stdin.write(keys)
        self.process.stdin.flush()

    def stop(self):
        if not self.ended:
            os.killpg(self.process.pid, signal.SIGINT)  # As Ctrl-C does.
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdin.close()


class Action:
    def __init__(self, graph, kind, name):
        self._graph, self._client = graph, ActionClient(graph.node, kind, name)
        self.feedback, self._accepted = [], []
        graph.until(self._client.server_is_ready)
        graph.client.wait(lambda: False, 0.2)  # For the server to discover the way back.

    def send(self, goal):
        """Return the future of the goal's outcome, or None if it is rejected."""
        sent = self._client.send_goal_async(goal, lambda it: self.feedback.append(it.feedback))
        self._graph.until(sent.done)
        self._accepted.append(sent.result())
        return sent.result().get_result_async() if sent.result().accepted else None

    def result(self, goal):
        return self._graph.until(self.send(goal).result).result

    def cancel_first(self):
        self._accepted[0].cancel_goal_async()

    def succeeds(self, goal):
        outcome = self.send(goal)
        return bool(outcome) and self._graph.until(outcome.result).status == SUCCEEDED

    def insist(self, goal):
        """On a busy machine the arm can fall outside the tolerances, and gets another try."""
        self._graph.until(
            lambda: self.succeeds(goal) or self._graph.client.wait(lambda: False, 0.2)
        )


class Graph:
    def __init__(self, stack, namespace, folder):
        self.namespace, self._stack, self._folder = namespace, stack, folder
        self.client = stack.enter_context(open_client("test", namespace, topics.RECORDED))
        self.node = self.client.node
        self.log = []
        self._commands, self._publishers = [], {}
        self._heard = {topic: [] for topic in topics.RECORDED}
        self.client.sink = lambda topic, data: self._heard[topic].append(data)

    def start_node(self, node, **parameters):
        process = NodeProcess(node, parameters, self.log.append, self.namespace)
        self._stack.callback(process.finish)
        return process

    def run(self, *arguments, env=None):
        command = Command(arguments, self._folder / f"output{len(self._commands)}.txt", env)
        self._commands.append(command)
        self._stack.callback(command.stop)
        return command

    def cli(self, name, *arguments, env=None):
        place = [] if name == "emulate" else ["--namespace", self.namespace]
        return self.run(
            sys.executable, "-m", "neural_actuator_ros", name, *arguments, *place, env=env
        )

    def launch(self, *arguments, robot="so101", env=None):
        file, place = f"{robot}.launch.py", f"namespace:={self.namespace}"
        return self.run(
            "ros2", "launch", "neural_actuator_ros", file, "rviz:=0", place, *arguments, env=env
        )

    def parameter(self, node, name):
        values = self.call(GetParameters, f"{node}/get_parameters", names=[name]).values
        return parameter_value_to_python(values[0])

    def emulate(self, name, *arguments):
        link = self._folder / name
        emulator = self.cli("emulate", "--link", link, *arguments)
        self.until(lambda: "Emulating" in emulator.output)
        return str(link), emulator

    def until(self, condition):
        """Wait until `condition` gives something true, and return that."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline or self.client.interrupted:
                said = [*self.log, *(command.output[-3000:] for command in self._commands)]
                raise AssertionError("\n".join(["It never happened. The processes said:", *said]))
            self.client.spin()
            self.client.catch_up(topics.TELEMETRY)
        return result

    def finished(self, command):
        self.until(lambda: command.ended)
        return command.process.returncode

    def heard(self, topic):
        return [deserialize_message(data, topic.type) for data in self._heard[topic]]

    def next(self, topic, skip=0):
        """Return a message that comes after this call, and after `skip` others."""
        self.client.catch_up(topic)
        seen = self.client.counts[topic]
        self.until(lambda: self.client.counts[topic] > seen + skip)
        return self.client.latest(topic)

    def status(self, node, component, level, text=""):
        """Wait for a diagnostic with a level and with some text in its message."""

        def found():
            status = self.client.statuses(node).get(component)
            return status if status and status.level == level and text in status.message else None

        return self.until(found)

    def publisher(self, topic, subscribers=1):
        """Return a publisher, once this many nodes beside the test's own hear it."""
        if topic not in self._publishers:
            self._publishers[topic] = topic.publisher(self.node)
        publisher = self._publishers[topic]
        self.until(
            lambda: publisher.get_subscription_count() >= subscribers + (topic in self._heard)
        )
        return publisher

    def command(self, **positions):
        message = JointState(name=list(positions), position=list(positions.values()))
        self.publisher(topics.JOINT_COMMANDS).publish(message)

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        # The server may discover the way back a moment later, and drops a reply sent before that.
        self.client.wait(lambda: False, 0.2)
        future = client.call_async(kind.Request(**request))
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()
