"""The estimator node beside publishers that are shaped as the public drivers."""

from contextlib import suppress

import numpy as np
import pytest
from other_drivers import DRIVERS, WEIGHT, Said, published
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.settings import EstimatorSettings
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.joint_state_source import JointStateSource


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
        self.graph.until(lambda: self.play(self.cycles[0]) or condition())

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
        for cycle in self.cycles[1:180]:
            before = counts[topics.FORCE_ESTIMATE]
            self.play(cycle)
            self.graph.client.wait(
                lambda before=before: counts[topics.FORCE_ESTIMATE] > before, 0.3
            )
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


class Listener:
    """The node's source, in this process, which also stands in for its estimator."""

    def __init__(self, graph, robot):
        self.graph, self.arm, self.frames, self.revised = graph, load_arm_type(robot), [], []
        self.estimator, self.set_goal, self.restart = self, self.revised.append, self.revised.clear
        JointStateSource(graph.node, self.arm, EstimatorSettings(), self.take, self)
        self.states = topics.JOINT_STATES.publisher(graph.node)
        self.commands = topics.Topic("position_commands", JointState).publisher(graph.node)
        graph.until(lambda: self.send(self.commands) or self.send(self.states) or self.frames)

    def take(self, stamp, sequence, frame_at):
        with suppress(InputError):
            self.frames.append(frame_at(sequence))

    def send(self, publisher, first=0.0, pause=0.05, effort=0.0):
        position = np.r_[first, self.arm.to_urdf(self.arm.home)[1:]]
        said = Said("", "state", self.arm.joint_names, position, np.full(len(position), effort))
        publisher.publish(ros_message(said, 0.0))
        self.graph.client.wait(lambda: False, pause)


def test_a_goal_belongs_to_the_nearest_frame(graph):
    heard = Listener(graph, "so101")
    for goal, before, after in ((0.1, 0.05, 1.0), (0.2, 1.0, 0.05)):
        heard.send(heard.states, pause=before)
        heard.send(heard.commands, goal, pause=after)
    heard.send(heard.states)
    graph.until(lambda: heard.frames[-1].goal[0] == 0.2)
    assert heard.revised[-1][0] == 0.1


def test_robotis_is_recognised_once_its_servos_draw_current(graph):
    heard = Listener(graph, "omx")
    assert heard.frames[-1].current is None
    heard.send(heard.commands, pause=0.5)
    heard.send(heard.states, effort=100.0)
    graph.until(lambda: heard.frames[-1].current is not None)
    assert heard.frames[-1].current == pytest.approx(0.269)
