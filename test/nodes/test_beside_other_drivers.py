"""The estimator node beside publishers that are shaped as the public drivers."""

import numpy as np
import pytest
from other_drivers import DRIVERS, WEIGHT, published
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header

from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.nodes import topics


def ros_message(said, time):
    header = Header(stamp=Time(nanoseconds=round((1000 + time) * 1e9)).to_msg())
    position = said.position.tolist()
    if said.kind == "list":
        return Float64MultiArray(data=position)
    if said.kind == "state":
        effort = said.effort.tolist()
        return JointState(header=header, name=said.names, position=position, effort=effort)
    kinds = pytest.importorskip("control_msgs.msg", reason="no ros2_control is sourced")
    message = kinds.JointTrajectoryControllerState(header=header, joint_names=said.names)
    message.reference.positions = position
    return message


class Player:
    def __init__(self, graph, driver, change=lambda said: said, **parameters):
        take, cycles = published(driver)
        self.graph, self.publishers = graph, {}
        self.cycles = [[(s.topic, ros_message(s, t)) for s in map(change, c)] for t, c in cycles]
        for subscription in list(graph.node.subscriptions):
            if subscription.topic_name.endswith(
                "/joint_commands"
            ):  # Theirs may be of another type.
                graph.node.destroy_subscription(subscription)
        for topic, message in self.cycles[0]:
            self.publishers[topic] = topics.Topic(topic, type(message)).publisher(graph.node)
        graph.start_node(
            "estimator", source="joint_states", **{"robot": take.arm.name} | parameters
        )

    def play(self, cycle):
        for topic, message in reversed(cycle):  # The loop reads, and then commands.
            self.publishers[topic].publish(message)
        self.graph.client.wait(lambda: False, 0.01)

    def repeat_until(self, condition):
        self.graph.until(lambda: self.play(self.cycles[50]) or condition())

    def says(self, text):
        self.repeat_until(lambda: text in "\n".join(self.graph.log))

    def refuses(self, text):
        def refused():
            status = self.graph.client.statuses("estimator").get("force")
            return status and status.level == Level.ERROR and text in status.message

        self.repeat_until(refused)

    def weight(self):
        counts = self.graph.client.counts
        self.says("with goals from")
        for cycle in self.cycles[51:180]:
            before = counts[topics.FORCE_ESTIMATE]
            self.play(cycle)
            self.graph.client.wait(
                lambda before=before: counts[topics.FORCE_ESTIMATE] > before, 0.3
            )
            self.graph.client.wait(lambda: False, 0.01)
        return -np.median([m.force.z for m in self.graph.heard(topics.FORCE_ESTIMATE)[-40:]])


@pytest.mark.parametrize("driver", DRIVERS)
def test_beside_a_public_driver_it_feels_the_weight(graph, driver):
    player = Player(graph, driver)
    assert player.weight() == pytest.approx(WEIGHT, abs=0.6)
    player.says(f"by the mapping '{driver}'")


def test_it_names_the_arm_type_that_the_joints_are_of(graph):
    Player(graph, "so-100-arm", robot="").refuses("Set `robot` to so100")


def test_it_lists_the_joint_states_of_other_namespaces(graph):
    player = Player(graph, "so101_ros2", lambda said: said._replace(topic=f"follower/{said.topic}"))
    player.says(f"/{graph.namespace}/follower/joint_states")
    player.says("-r __ns:=")


def test_a_list_in_another_order_gives_no_force(graph):
    def turned(said):
        return said._replace(position=said.position[::-1]) if said.kind == "list" else said

    Player(graph, "so101-ros-physical-ai", turned).refuses("in another order")
    assert not graph.client.counts[topics.FORCE_ESTIMATE]


def test_a_mapping_file_serves_the_node(graph, tmp_path):
    def other(said):
        names = [name.replace("elbow_flex", "knee") for name in said.names]
        topic = "goals" if said.kind == "list" else "angles"
        return said._replace(topic=topic, names=names, position=said.position + 1)

    joints = published("so101_ros2")[0].arm.joint_names
    lines = [f"  {n}: {{name: {n.replace('elbow_flex', 'knee')}, offset: -1}}" for n in joints]
    head = "format_version: 1\nstates: [angles]\ncommand_topics: [goals]\njoints:"
    file = tmp_path / "mine.yaml"
    file.write_text("\n".join([head, *lines, f"command_joints: [{', '.join(joints)}]"]))
    player = Player(graph, "so101-ros-physical-ai", other, mapping=str(file))
    assert player.weight() == pytest.approx(WEIGHT, abs=0.6)
