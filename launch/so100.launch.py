"""The SO-100 as a force sensor. With no argument: the simulated arm, in RViz."""

from launch import LaunchDescription

from neural_actuator_ros.nodes.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("so100")
