"""ros2_control on top of the hardware node, where it is installed."""

import os

import numpy as np
import pytest
from geometry_msgs.msg import Vector3
from rclpy.duration import Duration
from running_graph import SUCCEEDED, Action
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from neural_actuator_ros import action
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.nodes import topics

pytest.importorskip("controller_manager_msgs", reason="no ros2_control is sourced")
actions = pytest.importorskip("control_msgs.action", reason="no ros2_control is sourced")

STARTS = int(os.environ.get("NEURAL_ACTUATOR_STARTS", "1"))


def trajectories(graph):
    return Action(graph, actions.FollowJointTrajectory, "arm_controller/follow_joint_trajectory")


def grips(graph):
    return Action(graph, actions.GripperCommand, "gripper_controller/gripper_cmd")


def trajectory(names, *points):
    from trajectory_msgs.msg import JointTrajectoryPoint

    goal = actions.FollowJointTrajectory.Goal()
    goal.trajectory.joint_names = list(names)
    for seconds, positions in points:
        time = Duration(seconds=seconds).to_msg()
        goal.trajectory.points.append(
            JointTrajectoryPoint(positions=list(positions), time_from_start=time)
        )
    return goal


def pan(angle, seconds=0.5):
    return trajectory(["shoulder_pan"], (seconds, [angle]))


def grip(position):
    goal = actions.GripperCommand.Goal()
    goal.command.position = float(position)
    return goal


def goals(graph):
    return np.array([message.goal for message in graph.heard(topics.TELEMETRY)])


def assert_only_the_pan_moves(graph):
    trajectories(graph).insist(pan(0.3))
    graph.until(lambda: abs(graph.next(topics.TELEMETRY).goal[0] - 0.3) < 0.005)
    graph.next(topics.TELEMETRY, skip=30)
    others = goals(graph)[:, 1:]
    assert np.nanmax(abs(others - others[-1])) < 0.005


@pytest.mark.parametrize("start", range(STARTS))
def test_a_start_moves_no_joint_that_was_not_commanded(graph, start):
    graph.launch("ros2_control:=true", f"port:={graph.emulate('arm')[0]}")
    assert_only_the_pan_moves(graph)


def test_nor_does_a_bus_that_falls_silent_as_the_controller_manager_starts(graph):
    port, emulator = graph.emulate("arm")
    launched = graph.launch("ros2_control:=true", f"port:={port}")
    graph.until(lambda: "ros2_control_node" in launched.output)
    emulator.type("silence 6\n")
    graph.status("hardware", "elbow_flex", Level.STALE)
    assert_only_the_pan_moves(graph)


def test_the_limit_check_that_is_the_default_from_kilted_is_off(graph, tmp_path):
    parent = tmp_path / "kilted.launch.xml"
    parent.write_text(
        """<launch>
          <set_parameter name="enforce_command_limits" value="true"/>
          <include file="$(find-pkg-share neural_actuator_ros)/launch/so101.launch.py"/>
        </launch>"""
    )
    arguments = [f"namespace:={graph.namespace}", "ros2_control:=true", "rviz:=false"]
    graph.run("ros2", "launch", parent, *arguments)
    graph.status("hardware", "commands", Level.OK, "Following the controller")
    assert graph.parameter("controller_manager", "enforce_command_limits") is False


def test_nor_do_controllers_that_are_activated_before_the_plugin_has_a_state(graph, tmp_path):
    # Someone else's launch: it waits for nothing, and its plugin hears the arm through this test.
    (tmp_path / "hasty.launch.py").write_text(
        "from launch.actions import ExecuteProcess\n"
        "from neural_actuator_ros.nodes import launch_control, launching\n"
        "launch_control._STATES = 'relayed'\n"
        "launch_control._wait_for_state = lambda *_: ExecuteProcess(cmd=['true'])\n"
        "def generate_launch_description(): return launching.launch_description('so101')\n"
    )
    arguments = [f"namespace:={graph.namespace}", f"port:={graph.emulate('arm')[0]}", "rviz:=false"]
    launched = graph.run(
        "ros2", "launch", tmp_path / "hasty.launch.py", "ros2_control:=true", *arguments
    )
    graph.until(lambda: launched.output.count("Configured and activated") == 3)
    graph.until(lambda: "started without the arm's position" in launched.output)
    relayed, source = (topics.Topic(n, JointState) for n in ("relayed", "hardware/joint_states"))
    source.subscribe(graph.node, relayed.publisher(graph.node).publish)
    assert_only_the_pan_moves(graph)


@pytest.mark.parametrize("hindrance", ["stop", "torque off", "outage", "power cut"])
def test_goals_fail_while_the_arm_is_hindered_and_do_not_run_later(graph, hindrance):
    port, emulator = graph.emulate("arm")
    graph.launch("ros2_control:=true", f"port:={port}")
    arm, gripper = trajectories(graph), grips(graph)
    arm.insist(pan(0.05))
    running = arm.send(pan(0.15, seconds=8))
    service = "hardware/stop" if hindrance == "stop" else "hardware/set_torque"
    if hindrance in ("stop", "torque off"):
        assert graph.call(SetBool, service, data=hindrance == "stop").success
    else:
        emulator.type("silence 5\n" if hindrance == "outage" else "blackout 1\n")
    assert graph.until(running.result).status != SUCCEEDED
    # Within the goal's tolerance, where the controller cannot see that the arm stays behind.
    assert not arm.succeeds(pan(0.17, seconds=0.1))
    assert not gripper.succeeds(grip(1.2))
    if hindrance != "outage":
        graph.until(lambda: graph.call(SetBool, service, data=hindrance != "stop").success)
    graph.status("hardware", "commands", Level.OK)
    resumed = len(goals(graph))
    graph.next(topics.TELEMETRY, skip=90)
    assert np.ptp(goals(graph)[resumed:], axis=0).max() < 0.005
    assert goals(graph)[-1, 0] < 0.12
    assert goals(graph)[-1, -1] < 1.0

    arm.insist(pan(-0.2))
    graph.until(lambda: abs(graph.next(topics.TELEMETRY).goal[0] + 0.2) < 0.005)
    assert gripper.succeeds(grip(1.2))
    graph.until(lambda: abs(graph.next(topics.TELEMETRY).goal[-1] - 1.2) < 0.005)


def test_a_goal_right_after_a_stop_is_cleared_runs(graph):
    graph.launch("ros2_control:=true")
    arm = trajectories(graph)
    arm.insist(pan(0.1))
    for stopped in (True, False):
        assert graph.call(SetBool, "hardware/stop", data=stopped).success
        assert arm.succeeds(pan(0.2)) is not stopped
    assert_only_the_pan_moves(graph)


@pytest.mark.parametrize("hardware", ["sim", "serial"])
@pytest.mark.parametrize("robot", ["so101", "omx"])
def test_a_trajectory_goal_moves_the_arm_and_a_second_estimator_follows_it(graph, robot, hardware):
    arm = load_arm_type(robot)
    port = [f"port:={graph.emulate('arm', '--robot', robot)[0]}"] if hardware == "serial" else []
    graph.launch("ros2_control:=true", *port, robot=robot)
    graph.status("hardware", "commands", Level.OK, "Following the controller")
    graph.next(topics.TELEMETRY, skip=120)
    assert np.ptp(goals(graph), axis=0).max() < 0.005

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

    joints = arm.arm_joints
    there, target = ((arm.home + shift)[joints] for shift in (0.3, -0.3))
    trajectories(graph).insist(trajectory(arm.joint_names[joints], (2, there), (5, target)))
    assert abs(np.median(weights)) < 1.5, "goals matched to the wrong joints read as a large force"
    graph.until(lambda: abs(graph.next(topics.TELEMETRY).goal[joints] - target).max() < 0.005)

    outcome = grips(graph).send(grip(arm.to_urdf(arm.home + 0.6)[-1]))
    reached = graph.until(outcome.result).result.position
    assert reached > arm.to_urdf(arm.home + 0.5)[-1], "the goal ended before the jaw was there"


def test_a_behaviour_borrows_the_arm_and_gives_it_back_without_a_jump(graph):
    graph.launch("ros2_control:=true", "scene:=table 0.07, object 0.025", "estimate_timeout:=1")
    arm, gripper = trajectories(graph), grips(graph)
    arm.insist(pan(0.1))
    gripper.insist(grip(0.8))
    touch = Action(graph, action.Touch, "hardware/touch")
    graph.next(topics.FORCE_ESTIMATE, skip=30)
    assert touch.result(action.Touch.Goal(direction=Vector3(z=-1.0))).message == "Touched."
    assert Action(graph, action.Grip, "hardware/grip").succeeds(action.Grip.Goal(force=3.0))
    graph.status("hardware", "commands", Level.OK, "Following the controller")
    returned = len(goals(graph))
    graph.next(topics.TELEMETRY, skip=90)
    assert np.ptp(goals(graph)[returned:, :-1], axis=0).max() < 0.005
    assert goals(graph)[returned:, -1].max() < 0.5, "the controller's old goal opened the jaw"
    assert gripper.succeeds(grip(0.8))  # The very goal that it had before.
    graph.until(lambda: abs(graph.next(topics.TELEMETRY).goal[-1] - 0.8) < 0.005)

    running = arm.send(pan(0.3, seconds=20))
    assert graph.call(SetBool, "hardware/guide", data=True).success
    assert graph.until(running.result).status != SUCCEEDED
    assert graph.call(SetBool, "hardware/guide", data=False).success
    assert arm.succeeds(trajectory(["shoulder_lift"], (1, [-0.3])))
