"""The `demo` command."""

from pathlib import Path
from typing import Any

from neural_actuator_ros.cli import bag_to_csv
from neural_actuator_ros.cli.ros_environment import prepare_ros
from neural_actuator_ros.cli.up import run_nodes
from neural_actuator_ros.outputs import check_output


def main(out: Path = Path("out/demo"), namespace: str = "", force: bool = False) -> None:
    """Have a simulated SO-101 find the table, grip, weigh and follow a hand, through ROS.

    Args:
        out: The folder for the bag, the NAD file and the plot.
        namespace: The simulated arm's ROS namespace.
        force: Replace those of an earlier run.
    """
    prepare_ros(network=False)

    from neural_actuator_ros.nodes.tour import Tour
    from neural_actuator_ros.recordings.bags.writer import check_bag_output
    from neural_actuator_ros.views.demo_plot import Step, plot_demo

    bag, table, picture = out / "bag", out / "demo.csv", out / "demo.png"
    check_bag_output(bag, overwrite=force)
    for file in (table, picture):
        check_output(file, overwrite=force)
    steps: list[Step] = []
    options: dict[str, Any] = {"scenario": "still", "use_sim_time": False, "network": False}
    options["estimate_timeout"] = 1.0  # A busy computer must not end it; nothing real moves.
    run_nodes(options, bag, force, namespace, script=lambda *it: steps.extend(Tour(*it).run()))
    bag_to_csv.main(bag, out=table, force=force)
    print(f"Drew {picture}. Simulated force error: {plot_demo(table, picture, steps):.2f} N MAE.")
