"""How the launch files start a process."""

from collections.abc import Callable, Sequence
from typing import Any

from launch import Action, LaunchContext
from launch.actions import GroupAction, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

TIE = ["setpriv --pdeathsig TERM ", LaunchConfiguration("launch-prefix", default="")]
"""A prefix that has the kernel end a process with launch, which an error or a kill would not."""

Scope = Callable[[Sequence[Action]], Action]


def tied_node(package: str, executable: str, **settings: Any) -> Node:
    """Return a node that ends when launch does."""
    return Node(
        package=package, executable=executable, exec_name=executable, prefix=TIE, **settings
    )


def present_scope(context: LaunchContext, variables: dict[str, str]) -> Scope:
    """Return a way to run actions with these added variables, in the scope that is open now.

    By the time that an event starts an action, the group around an include has closed, and its
    namespace, parameters, remappings and environment are gone.
    """
    configurations, environment = dict(context.launch_configurations), dict(context.environment)

    def restore(later: LaunchContext) -> None:
        later.launch_configurations.clear()
        later.launch_configurations.update(configurations)
        later.environment.clear()
        later.environment.update(environment | variables)

    return lambda actions: GroupAction([OpaqueFunction(function=restore), *actions])
