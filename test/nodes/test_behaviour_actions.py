"""The hardware node's actions, and its services that run a behaviour."""

import math

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Vector3
from neural_actuator_ros.srv import SetScene
from running_graph import Action
from std_srvs.srv import SetBool

from neural_actuator_ros import action
from neural_actuator_ros.nodes import topics

DOWN = Vector3(z=-1.0)


def start(graph, scene):
    estimator = graph.start_node("estimator")
    hardware = graph.start_node("hardware", scene=scene, estimate_timeout=1.0)
    graph.next(topics.FORCE_ESTIMATE, skip=30)
    return estimator, hardware


def assert_holds(graph):
    goal = graph.next(topics.TELEMETRY, skip=5).goal
    np.testing.assert_array_equal(graph.next(topics.TELEMETRY, skip=20).goal, goal)


def slow_touch(graph):
    touch = Action(graph, action.Touch, "hardware/touch")
    outcome = touch.send(action.Touch.Goal(direction=DOWN, speed=0.002))
    graph.until(lambda: touch.feedback)
    return touch, outcome


def test_each_action_runs_with_feedback_and_gives_its_result(graph):
    start(graph, "table 0.07, object 0.025 0.2")
    touch = Action(graph, action.Touch, "hardware/touch")
    touched = touch.result(action.Touch.Goal(direction=DOWN))
    assert touched.success and touched.position.z == pytest.approx(0.07, abs=0.006)
    assert touch.feedback[0].position.z > touch.feedback[-1].position.z + 0.01
    press = Action(graph, action.Press, "hardware/press")
    assert press.result(action.Press.Goal(direction=DOWN, force=3.0, duration=0.5)).force.z > 1.5
    assert graph.call(SetScene, "hardware/set_scene", things="table off").success
    gripped = Action(graph, action.Grip, "hardware/grip").result(action.Grip.Goal(force=4.0))
    assert gripped.success and gripped.width == pytest.approx(0.025, abs=0.004)
    weight = Action(graph, action.Weigh, "hardware/weigh").result(action.Weigh.Goal())
    assert weight.success and weight.mass == pytest.approx(0.2, abs=0.04) and weight.sigma > 0


def test_a_cancel_a_stop_a_lost_estimator_and_an_exit_each_end_a_goal(graph):
    estimator, hardware = start(graph, "table 0")
    touch, outcome = slow_touch(graph)
    assert "`touch` has the arm" in touch.result(action.Touch.Goal(direction=DOWN)).message
    assert not graph.call(SetBool, "hardware/guide", data=True).success
    touch.cancel_first()
    assert graph.until(outcome.result).status == GoalStatus.STATUS_CANCELED
    assert math.isnan(outcome.result().result.position.z)
    assert_holds(graph)

    _, outcome = slow_touch(graph)
    graph.call(SetBool, "hardware/stop", data=True)
    assert "stopped" in graph.until(outcome.result).result.message
    graph.call(SetBool, "hardware/stop", data=False)
    assert "direction is zero" in touch.result(action.Touch.Goal()).message

    _, outcome = slow_touch(graph)
    estimator.interrupt()
    assert "stale" in graph.until(outcome.result).result.message
    assert_holds(graph)

    graph.start_node("estimator")
    graph.next(topics.FORCE_ESTIMATE, skip=60)
    _, outcome = slow_touch(graph)
    hardware.interrupt()
    assert "closed" in graph.until(outcome.result).result.message


def test_guide_and_probe_are_switched_on_and_off(graph):
    start(graph, "table 0")
    assert graph.call(SetBool, "hardware/guide", data=True).success
    assert graph.call(SetScene, "hardware/set_scene", things="hand 0.25 0.1 0.12").success
    graph.until(lambda: graph.next(topics.TELEMETRY).goal[0] < -0.25)
    assert "wall AXIS" in graph.call(SetScene, "hardware/set_scene", things="wall").message
    assert graph.call(SetScene, "hardware/set_scene", things="hand off").success
    assert graph.call(SetBool, "hardware/guide", data=False).success
    assert_holds(graph)

    probed = []
    topics.PROBED_FORCE.subscribe(graph.node, lambda message: probed.append(message.force.z))
    assert graph.call(SetScene, "hardware/set_scene", things="payload 0.2").success
    assert graph.call(SetBool, "hardware/probe", data=True).success
    graph.until(lambda: probed and abs(probed[-1] + 1.96) < 0.6)
    assert graph.call(SetBool, "hardware/probe", data=False).success
    graph.next(topics.TELEMETRY, skip=30)
    assert_holds(graph)
