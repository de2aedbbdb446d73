"""The browser view's controls on an arm in ROS, through the page's own websocket."""

import json
import re

from websockets.sync.client import connect


def test_the_view_works_the_nodes_and_a_closed_tab_ends_its_guiding(graph):
    up = graph.cli("up", "--view", "--scenario", "still")
    graph.until(lambda: "http://" in up.output)
    url = re.search(r"http(://\S+)", up.output)

    def tab():
        return connect(f"ws{url[1]}/socket", origin=url[0], proxy=None)

    def until(socket, condition):
        def met():
            socket.send("next")
            state = json.loads(socket.recv(60))
            return "position" in state and condition(state)

        graph.until(met)

    def order(socket, do, answer, value=0):
        socket.send(json.dumps({"do": do, "value": value, "confirmed": True}))
        until(socket, lambda state: re.search(answer, state["message"] + state["doing"]))

    with tab() as first:
        until(first, lambda state: "estimate" in state)
        order(first, "tare", "reads zero")
        order(first, "stop", "Stopped")
        order(first, "guide", "The arm is stopped")
        order(first, "enable", "Torque is switched on")
        order(first, "weight", "", 0.3)
        order(first, "weigh", r"It weighs (2[5-9]|3[0-4])\d ±")
        order(first, "guide", "Following")
    with tab() as second:
        until(second, lambda state: "is gone" in state["message"])
        order(second, "weigh", "Weighing")  # The node would refuse this during a guiding.
        until(second, lambda state: not state["doing"])
        until(second, lambda state: "It weighs" in state["message"])
