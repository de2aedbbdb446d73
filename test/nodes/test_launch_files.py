"""The launch files, where a full ROS 2 is sourced."""

import http.client
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="the rclpy wheels have no launch")


def tf_links(graph):
    from tf2_msgs.msg import TFMessage

    links = set()
    for tf in (topics.Topic("/tf", TFMessage), topics.Topic("/tf_static", TFMessage, latched=True)):
        tf.subscribe(graph.node, lambda m: links.update(t.child_frame_id for t in m.transforms))
    return links


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.fixture
def file(tmp_path):
    arm, path = load_arm_type("so101"), tmp_path / "take.csv"
    write_nad(record(make_scenario("demo", arm), Simulator(arm), duration=6), path)
    return path


def test_the_graph_is_described_by_an_interpreter_without_pips_packages(tmp_path):
    own = Path(sysconfig.get_path("platlib"))
    for package in own.iterdir():
        if not package.name.startswith(("msgspec", "mujoco", "numba")):
            (tmp_path / package.name).symlink_to(package)
    path = [str(tmp_path if Path(folder) == own else folder) for folder in sys.path]
    program = (
        f"import sys; sys.path[:] = {path}; "
        "from neural_actuator_ros.nodes.launching import load_arm_type; load_arm_type('so101')"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_launched_replay_ends_by_itself_and_tf_has_the_wrenchs_frame(graph, file):
    links = tf_links(graph)
    launched = graph.launch(f"file:={file}", "frame_prefix:=left_")
    assert graph.finished(launched) == 0, launched.output
    assert "process has died" not in launched.output
    assert graph.client.latest(topics.WRENCH).header.frame_id == "left_gripper_frame_link"
    assert {"left_gripper_link", "left_gripper_frame_link"} <= links


def test_a_launched_replay_has_every_row_in_rosbag2s_bag(graph, file, tmp_path):
    pytest.importorskip("rosbag2_py")
    launched = graph.launch(f"file:={file}", f"record:={tmp_path / 'bag'}")
    assert graph.finished(launched) == 0, launched.output
    before, after = load_recording(file), load_recording(tmp_path / "bag")
    np.testing.assert_allclose(after.time, before.time, rtol=0, atol=1e-9)  # Stamps are whole ns.
    for name in ("duty", "force"):
        np.testing.assert_array_equal(getattr(after, name), getattr(before, name))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_the_nodes_end_with_a_launch_that_is_killed(graph, number):
    launched = graph.launch()
    graph.next(topics.WRENCH)
    pid = launched.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    assert len(children) == 3
    launched.process.send_signal(number)
    try:
        graph.until(lambda: not any(map(running, children)))
    finally:
        for child in filter(running, children):
            os.kill(int(child), signal.SIGKILL)


def test_without_rviz_the_launch_runs_and_says_so(graph):
    from ament_index_python import get_packages_with_prefixes

    if "rviz2" in get_packages_with_prefixes():
        pytest.skip("RViz is installed")
    launched = graph.launch("rviz:=1")
    graph.next(topics.WRENCH)
    graph.until(lambda: "Running without rviz2" in launched.output)
    assert launched.stop() == 0, launched.output


@pytest.mark.parametrize(
    ("argument", "cause"), [("port:=/no/such/port", "/no/such/port"), ("model:=nope", "nope")]
)
def test_a_launch_that_cannot_start_fails_without_running_the_arm(graph, argument, cause):
    launched = graph.launch(argument)
    assert graph.finished(launched) == 1
    assert any("error: " in line and cause in line for line in launched.output.splitlines())
    assert not graph.client.counts[topics.TELEMETRY]


def test_arguments_outrank_the_parameter_file_whose_frame_prefix_reaches_tf(graph, tmp_path):
    links, port = tf_links(graph), graph.emulate("arm")[0]
    (tmp_path / "params.yaml").write_text(
        f"/{graph.namespace}/hardware: {{ros__parameters: {{port: ~/{Path(port).name}}}}}\n"
        "/**/hardware:\n  ros__parameters:\n"
        "    {release_on_exit: true, max_speed: 1.5, frame_prefix: from_file_}\n"
    )
    arguments = ("params_file:=~/params.yaml", "release_on_exit:=false", "hardware:=serial")
    graph.launch(*arguments, env=os.environ | {"HOME": str(tmp_path)})
    assert graph.next(topics.WRENCH).header.frame_id == "from_file_gripper_frame_link"
    graph.until(lambda: "from_file_gripper_frame_link" in links)
    assert graph.parameter("hardware", "release_on_exit") is False
    assert graph.parameter("hardware", "max_speed") == 1.5


def test_an_include_keeps_the_namespace_and_parameters_of_its_group(graph, tmp_path):
    parent = tmp_path / "parent.launch.xml"
    parent.write_text(
        f"""<launch><group>
          <push-ros-namespace namespace="{graph.namespace}"/>
          <set_parameter name="max_speed" value="1.5"/>
          <include file="$(find-pkg-share neural_actuator_ros)/launch/so101.launch.py">
            <arg name="rviz" value="False"/>
          </include>
        </group></launch>"""
    )
    graph.run("ros2", "launch", parent)
    graph.next(topics.WRENCH)
    assert graph.parameter("hardware", "max_speed") == 1.5
    assert graph.parameter("robot_state_publisher", "robot_description")


def test_two_arms_and_their_forces_share_one_tf_tree(graph):
    from ament_index_python import get_package_share_directory
    from rclpy.time import Time
    from tf2_ros import Buffer, TransformListener

    cell = Path(get_package_share_directory("neural_actuator_ros"), "urdf/two_arms.urdf.xacro")
    arm, buffer = load_arm_type("so101"), Buffer()
    TransformListener(buffer, graph.node)
    heard = {}
    for side, scenario in (("left", "still"), ("right", "free")):
        place = f"namespace:={graph.namespace}/{side}", f"frame_prefix:={side}/"
        graph.launch(*place, f"description:={cell}", f"scenario:={scenario}")
        for topic in (topics.WRENCH, topics.FORCE_ESTIMATE, topics.CONTACT, topics.JOINT_STATES):
            own = replace(topic, name=f"{side}/{topic.name}")
            own.subscribe(graph.node, partial(heard.__setitem__, (side, topic)))
    graph.until(
        lambda: len(heard) == 8 and abs(heard["right", topics.JOINT_STATES].position[0]) > 0.2
    )

    def place(frame, stamp=None):
        time = Time.from_msg(stamp) if stamp else Time()
        graph.until(lambda: buffer.can_transform("world", frame, time))
        found = buffer.lookup_transform("world", frame, time).transform.translation
        return [found.x, found.y, found.z]

    for side, y in (("left", 0.15), ("right", -0.15)):
        for topic in (topics.FORCE_ESTIMATE, topics.CONTACT):
            assert place(heard[side, topic].header.frame_id) == pytest.approx([0, y, 0])
        place(heard[side, topics.WRENCH].header.frame_id)
        graph.client.wait(lambda: False, 0.2)  # Until TF has been heard for longer than this state.
        state = heard[side, topics.JOINT_STATES]
        tool = RigidBody(arm).at(np.array(state.position))
        found = place(heard[side, topics.WRENCH].header.frame_id, state.header.stamp)
        assert found == pytest.approx(np.add(tool.tool_position, [0, y, 0]), abs=0.003)


def test_moveit_gets_prefixed_links_and_is_asked_for_where_it_is_missing(graph):
    from ament_index_python import get_packages_with_prefixes

    from neural_actuator_ros.nodes.launch_moveit import parameters

    found = parameters(load_arm_type("omx"), Element("robot"), "a/")
    links = re.findall(r'link\d?="(.*?)"', found["robot_description_semantic"])
    assert links and all(link.startswith("a/") for link in links)
    if "moveit_ros_move_group" not in get_packages_with_prefixes():
        launched = graph.launch("moveit:=true")
        assert graph.finished(launched) == 1 and "needs MoveIt" in launched.output


def test_the_launch_serves_the_browser_view(graph):
    launched = graph.launch("view:=true")
    address = graph.until(lambda: re.search(r"The view is at http://(\S+)", launched.output))[1]
    page = http.client.HTTPConnection(address)
    page.request("GET", "/")
    assert b"STOP" in page.getresponse().read()


def test_a_namespace_keeps_the_frame_names_and_a_second_arm_cannot_share_them(graph):
    graph.launch()
    assert graph.next(topics.WRENCH).header.frame_id == "gripper_frame_link"
    second = graph.launch(f"namespace:={graph.namespace}/right")
    assert graph.finished(second) == 1 and "frame_prefix:=right/" in second.output
