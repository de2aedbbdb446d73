"""The launch files, where a full ROS 2 is sourced."""

import shutil

import numpy as np
import pytest
from rclpy.action import ActionClient

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad import write_nad
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="the rclpy wheels have no launch")


def launch(graph, robot, *arguments):
    file = f"{robot}.launch.py"
    return graph.run(
        "ros2",
        "launch",
        "neural_actuator_ros",
        file,
        "rviz:=false",
        f"namespace:={graph.namespace}",
        *arguments,
    )


@pytest.fixture
def file(tmp_path):
    arm, path = load_arm_type("so101"), tmp_path / "take.csv"
    write_nad(record(make_scenario("demo", arm), Simulator(arm), duration=6), path)
    return path


def test_a_launched_replay_ends_by_itself_and_tf_has_the_wrenchs_frame(graph, file):
    from tf2_msgs.msg import TFMessage

    links = set()
    for tf in (topics.Topic("/tf", TFMessage), topics.Topic("/tf_static", TFMessage, latched=True)):
        tf.subscribe(graph.node, lambda m: links.update(t.child_frame_id for t in m.transforms))
    launched = launch(graph, "so101", f"file:={file}", "frame_prefix:=left_")
    assert graph.finished(launched) == 0, launched.output
    assert "process has died" not in launched.output
    assert graph.client.latest(topics.WRENCH).header.frame_id == "left_gripper_frame_link"
    assert {"left_gripper_link", "left_gripper_frame_link"} <= links


def test_a_launched_replay_has_every_row_in_rosbag2s_bag(graph, file, tmp_path):
    pytest.importorskip("rosbag2_py")
    launched = launch(graph, "so101", f"file:={file}", f"record:={tmp_path / 'bag'}")
    assert graph.finished(launched) == 0, launched.output
    before, after = load_recording(file), load_recording(tmp_path / "bag")
    np.testing.assert_allclose(after.time, before.time, rtol=0, atol=1e-9)  # Stamps are whole ns.
    for name in ("duty", "force"):
        np.testing.assert_array_equal(getattr(after, name), getattr(before, name))


@pytest.mark.parametrize("hardware", ["sim", "serial"])
@pytest.mark.parametrize("robot", ["so101", "omx"])
def test_a_trajectory_goal_moves_the_arm_and_a_second_estimator_follows_it(graph, robot, hardware):
    pytest.importorskip("controller_manager_msgs")
    from control_msgs.action import FollowJointTrajectory, GripperCommand
    from rclpy.duration import Duration
    from trajectory_msgs.msg import JointTrajectoryPoint

    def send(kind, name, goal):
        client = ActionClient(graph.node, kind, name)
        graph.until(client.server_is_ready)
        handle = None
        while not (handle and handle.accepted):  # A controller refuses goals until it is active.
            graph.client.wait(lambda: False, 0.5)
            sent = client.send_goal_async(goal)
            graph.until(sent.done)
            handle = sent.result()
        result = handle.get_result_async()
        graph.until(result.done)
        client.destroy()
        return result.result().result

    arm = load_arm_type(robot)
    port = [f"port:={graph.emulate('arm', '--robot', robot)[0]}"] if hardware == "serial" else []
    launch(graph, robot, "ros2_control:=true", *port)
    graph.status("hardware", "commands", Level.OK, "Following the controller")
    graph.next(topics.TELEMETRY, skip=120)
    goals = np.array([message.goal for message in graph.heard(topics.TELEMETRY)])
    assert abs(goals - goals[0]).max() < 0.05, "the arm followed the plugin's first zeros"

    # This one knows nothing but joint_states and the controller, as beside another driver.
    beside = [
        "-r",
        "__node:=beside",
        "-r",
        f"__ns:=/{graph.namespace}",
        "-p",
        "source:=joint_states",
        "-p",
        f"robot:={robot}",
        "-r",
        "force_estimate:=beside/force_estimate",
    ]
    graph.run("ros2", "run", "neural_actuator_ros", "estimator", "--ros-args", *beside)
    weights = []
    second = topics.Topic("beside/force_estimate", topics.FORCE_ESTIMATE.type)
    second.subscribe(graph.node, lambda message: weights.append(message.force.z))
    graph.until(lambda: weights)
    weights.clear()

    goal, joints = FollowJointTrajectory.Goal(), arm.arm_joints
    goal.trajectory.joint_names = list(arm.joint_names[joints])
    for seconds, shift in ((2, 0.3), (5, -0.3)):
        target = (arm.home + shift)[joints]
        point = JointTrajectoryPoint(positions=target.tolist())
        point.time_from_start = Duration(seconds=seconds).to_msg()
        goal.trajectory.points.append(point)
    # On a busy machine the arm can fall outside the controller's tolerances, and gets another try.
    action = "arm_controller/follow_joint_trajectory"
    graph.until(lambda: send(FollowJointTrajectory, action, goal).error_code == 0)
    assert abs(np.median(weights)) < 1.5, "goals matched to the wrong joints read as a large force"
    graph.until(lambda: abs(graph.next(topics.TELEMETRY).goal[joints] - target).max() < 0.005)

    grip = GripperCommand.Goal()
    grip.command.position = float(arm.to_urdf(arm.home + 0.6)[-1])
    reached = send(GripperCommand, "gripper_controller/gripper_cmd", grip).position
    assert reached > arm.to_urdf(arm.home + 0.5)[-1], "the goal ended before the jaw was there"
