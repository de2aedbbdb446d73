"""The browser view's controls on an arm in ROS, through the page's own websocket."""

import json
import re
import signal
import sys
from time import monotonic

import pytest
from websockets.sync.client import connect


def open_tab(graph, command):
    graph.until(lambda: "http://" in command.output)
    url = re.search(r"http(://\S+)", command.output)
    return connect(f"ws{url[1]}/socket", origin=url[0], proxy=None)


@pytest.fixture
def talk(graph):
    """Return the ways to wait for a state, and to give an order and wait for its answer."""

    def until(socket, condition):
        def met():
            socket.send("next")
            state = json.loads(socket.recv(60))
            return "position" in state and condition(state)

        graph.until(met)

    def order(socket, do, answer, value=0):
        socket.send(json.dumps({"do": do, "value": value, "confirmed": True}))
        until(socket, lambda state: re.search(answer, state["message"] + state["doing"]))

    return until, order


def test_the_view_works_the_nodes_and_a_closed_tab_ends_its_guiding(graph, talk):
    up, (until, order) = graph.cli("up", "--view", "--scenario", "still"), talk
    with open_tab(graph, up) as first:
        until(first, lambda state: "estimate" in state)
        order(first, "tare", "reads zero")
        order(first, "stop", "Stopped")
        order(first, "guide", "The arm is stopped")
        order(first, "enable", "Torque is switched on")
        order(first, "weight", "", 0.3)
        order(first, "weigh", r"It weighs (2[5-9]|3[0-4])\d ±")
        order(first, "guide", "Following")
    with open_tab(graph, up) as second:
        until(second, lambda state: "is gone" in state["message"])
        order(second, "weigh", "Weighing")  # The node would refuse this during a guiding.
        until(second, lambda state: not state["doing"])
        until(second, lambda state: "It weighs" in state["message"])


def test_a_stop_is_confirmed_and_a_killed_view_ends_its_guiding(graph, talk):
    port, _ = graph.emulate("tty")
    hardware = graph.run(
        *(sys.executable, "-m", "neural_actuator_ros.nodes.hardware", "--ros-args"),
        *("-p", f"port:={port}", "-r", f"__ns:=/{graph.namespace}"),
    )
    graph.start_node("estimator")
    view, (until, order) = graph.cli("view"), talk
    with open_tab(graph, view) as tab:
        until(tab, lambda state: "estimate" in state)
        hardware.process.send_signal(signal.SIGSTOP)
        try:
            order(tab, "stop", "NOT confirmed")
        finally:
            hardware.process.send_signal(signal.SIGCONT)
        order(tab, "stop", "Stopped")
        order(tab, "enable", "Torque is switched on")
        until(tab, lambda state: "estimate" in state)
        order(tab, "guide", "Following")

        def guided():
            status = graph.client.statuses("hardware").get("commands")
            return status and status.values["source"] == "behaviour"

        until(tab, lambda _: graph.client.wait(guided, 0.2))
        start = monotonic()
        until(tab, lambda _: monotonic() > start + 3)
        assert "has ended" not in hardware.output
        view.process.kill()
    graph.until(lambda: "has gone, so the arm holds" in hardware.output and not guided())
