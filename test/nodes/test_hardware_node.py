import math

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.nodes import topics


def pan_goal(graph, skip=0):
    return graph.next(topics.TELEMETRY, skip).goal[0]


def move_pan(graph, angle):
    def arrived():
        graph.command(shoulder_pan=angle)
        return pan_goal(graph) == pytest.approx(angle, abs=0.002)

    graph.until(arrived)


def transition(graph, number):
    return graph.call(
        ChangeState, "hardware/change_state", transition=Transition(id=number)
    ).success


def test_commands_stop_and_torque(graph):
    graph.start_node("hardware", scenario="still", frame_prefix="left/", rate=50)
    telemetry = graph.next(topics.TELEMETRY)
    info = graph.until(lambda: graph.client.latest(topics.ARM_INFO))
    assert (info.arm_type, info.hardware, info.period) == ("so101", "sim", 0.02)
    assert telemetry.header.frame_id == info.base_frame == "left/base_link"
    move_pan(graph, 0.3)
    graph.until(lambda: abs(graph.next(topics.JOINT_STATES).position[0] - 0.3) < 0.03)

    graph.command(shoulder_pan=math.nan)
    graph.status("hardware", "commands", Level.WARN, "Send finite numbers")
    assert graph.call(SetBool, "hardware/stop", data=True).success
    graph.command(shoulder_pan=0.0)
    graph.status("hardware", "commands", Level.WARN, "The arm is stopped")
    assert pan_goal(graph, skip=10) == pytest.approx(0.3, abs=0.002)
    assert graph.call(SetBool, "hardware/stop", data=False).success
    assert pan_goal(graph, skip=10) == pytest.approx(0.3, abs=0.002)
    move_pan(graph, 0.1)

    assert graph.call(SetBool, "hardware/set_torque", data=False).success
    graph.until(lambda: not any(graph.next(topics.TELEMETRY).torque_enabled))
    sequences = [message.sequence for message in graph.heard(topics.TELEMETRY)]
    assert sequences == list(range(sequences[0], sequences[0] + len(sequences)))


def test_of_two_publishers_one_has_the_arm_and_the_other_is_told(graph):
    graph.start_node("hardware", scenario="still")
    first, second = (
        graph.publisher(topics.JOINT_COMMANDS),
        topics.JOINT_COMMANDS.publisher(graph.node),
    )

    def send(publisher, angle):
        publisher.publish(JointState(name=["shoulder_pan"], position=[angle]))

    def both():
        send(first, 0.3)
        send(second, -0.3)
        return pan_goal(graph) > 0.299 and any("Refused a command" in line for line in graph.log)

    graph.status("hardware", "commands", Level.OK)  # By now it knows the publishers' node.
    graph.until(lambda: send(first, 0.3) or pan_goal(graph) > 0.01)
    graph.until(both)
    goals = [message.goal[0] for message in graph.heard(topics.TELEMETRY)]
    assert np.diff(goals).min() >= 0
    graph.status("hardware", "commands", Level.WARN, f"/{graph.namespace}/test")
    graph.until(lambda: send(second, -0.3) or pan_goal(graph) < 0)  # Once the first is silent.
    statuses = graph.client.statuses
    graph.until(lambda: send(first, 0.3) or "A later" in statuses("hardware")["commands"].message)
    assert pan_goal(graph) < 0
    graph.node.destroy_publisher(second)
    graph.until(lambda: send(first, 0.3) or pan_goal(graph) > 0)


def test_the_clock_cannot_be_changed_under_a_running_arm(graph):
    graph.start_node("hardware", port=graph.emulate("arm")[0])
    change = [Parameter("use_sim_time", value=True).to_parameter_msg()]
    assert (
        not graph.call(SetParameters, "hardware/set_parameters", parameters=change)
        .results[0]
        .successful
    )
    assert graph.next(topics.TELEMETRY, skip=5).header.stamp.sec > 0


def test_a_flag_of_up_outranks_the_parameter_file_even_at_its_default(graph, tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text(
        "/**: {ros__parameters: {rate: 50.0}}\n"
        "/**/hardware: {ros__parameters: {max_speed: 9.0, max_jump: 5.0}}\n"
    )
    graph.cli("up", "--params-file", file, "--max-speed", "3", "--max-jump", "2")
    values = [graph.parameter("hardware", name) for name in ("rate", "max_speed", "max_jump")]
    assert values == [50, 3, 2]


def test_a_namespace_takes_one_arm_and_is_free_again_after_a_kill(graph):
    first = graph.start_node("hardware", scenario="still")
    graph.next(topics.TELEMETRY)
    second = graph.start_node("hardware")
    graph.until(lambda: not second.running)
    assert second.finish() == 1
    assert any("Another arm is publishing" in line for line in graph.log)
    assert first.running

    first.process.kill()
    first.finish()
    graph.start_node("hardware", autostart=False)
    graph.status("hardware", "bus", Level.STALE, "not active")


def test_lifecycle_and_parameter_descriptions(graph):
    hardware = graph.start_node("hardware", scenario="still", autostart=False)
    graph.status("hardware", "bus", Level.STALE, "not active")
    names = graph.call(ListParameters, "hardware/list_parameters").result.names
    ours = [n for n in names if n not in ("use_sim_time", "start_type_description_service")]
    described = graph.call(DescribeParameters, "hardware/describe_parameters", names=ours)
    assert all(d.description for d in described.descriptors)
    assert described.descriptors[ours.index("rate")].floating_point_range[0].to_value == 200
    assert not graph.call(SetBool, "hardware/set_torque", data=True).success

    # A transition that does not apply makes rclpy raise, which must not end the driver.
    wrong = graph.node.create_client(ChangeState, "hardware/change_state")
    graph.until(wrong.service_is_ready)
    answer = wrong.call_async(
        ChangeState.Request(transition=Transition(id=Transition.TRANSITION_ACTIVATE))
    )
    graph.until(lambda: answer.done() or any("Ignored" in line for line in graph.log))

    assert transition(graph, Transition.TRANSITION_CONFIGURE)
    assert not graph.client.counts[topics.TELEMETRY]
    assert graph.call(SetBool, "hardware/stop", data=True).success
    assert transition(graph, Transition.TRANSITION_ACTIVATE)
    graph.status("hardware", "commands", Level.WARN, "Stopped")
    assert transition(graph, Transition.TRANSITION_DEACTIVATE)
    graph.status("hardware", "bus", Level.STALE, "not active")
    assert transition(graph, Transition.TRANSITION_ACTIVATE)
    graph.next(topics.TELEMETRY, skip=5)
    assert hardware.finish() == 0


def test_a_command_sent_while_inactive_is_dropped(graph):
    graph.start_node("hardware", scenario="free", autostart=False)
    assert transition(graph, Transition.TRANSITION_CONFIGURE)
    graph.command(shoulder_pan=0.5)
    assert transition(graph, Transition.TRANSITION_ACTIVATE)
    values = graph.status("hardware", "commands", Level.OK).values
    assert (values["source"], values["refused"]) == ("none", "0")


def test_limits_and_speeds_change_while_the_arm_runs_and_nothing_else_does(graph):
    def change(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        service = "hardware/set_parameters"
        return graph.call(SetParameters, service, parameters=parameters).results[0]

    graph.start_node("hardware", scenario="still")
    move_pan(graph, 0.1)
    assert "Give a value" in change("max_speed", "fast").reason
    for name, value in [("max_speed", 99.0), ("force_limit", True), ("rate", 50.0), ("port", "x")]:
        assert not change(name, value).successful
    assert change("force_limit", 3).successful
    graph.status("hardware", "commands", Level.ERROR, "stale")
    assert change("force_limit", 0.0).successful
    move_pan(graph, 0.2)


def test_a_force_limit_holds_the_arm_whenever_the_estimator_is_gone(graph):
    graph.start_node("hardware", scenario="still", force_limit=20.0, estimate_timeout=1.0)
    graph.status("hardware", "commands", Level.ERROR, "stale")
    graph.command(shoulder_pan=0.2)
    assert pan_goal(graph, skip=20) == pytest.approx(0.0, abs=0.002)
    estimator = graph.start_node("estimator")
    move_pan(graph, 0.2)
    graph.status("hardware", "commands", Level.OK)
    estimator.process.kill()
    graph.status("hardware", "commands", Level.ERROR, "stale")
    graph.command(shoulder_pan=0.5)
    assert pan_goal(graph, skip=20) == pytest.approx(0.2, abs=0.002)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"rate": 1000.0}, "rate is out of range. Give a number from 10 to 200"),
        ({"release_on_exit": "no thanks"}, "Give true or false"),
        ({"port": "/no/such/port"}, "/no/such/port"),
        ({"port": "/no/such/port", "use_sim_time": True}, "cannot run on use_sim_time"),
    ],
)
def test_a_bad_parameter_ends_the_node_with_its_cause(graph, parameters, cause):
    hardware = graph.start_node("hardware", **parameters)
    graph.until(lambda: not hardware.running)
    assert hardware.finish() == 1
    assert cause in graph.log[-1]
    assert "Traceback" not in "".join(graph.log)


def test_a_misspelt_parameter_is_named(graph):
    given = {"force_limt": 3.0, "offset.wrist_rol": 0.1, "offset.gripper": 0.1, "model": "physics"}
    hardware = graph.start_node("hardware", scenario="still", **given)
    graph.next(topics.TELEMETRY)
    assert hardware.finish() == 0
    named = {name for name in given if any(f"parameter {name}." in line for line in graph.log)}
    assert named == {"force_limt", "offset.wrist_rol"}
