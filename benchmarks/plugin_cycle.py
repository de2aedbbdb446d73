"""What the plugin adds to a LeRobot cycle, on the emulator. Run it in LeRobot's environment.

python benchmarks/plugin_cycle.py CALIBRATION_FILE
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tyro
from lerobot.robots.so_follower import SOFollower, SOFollowerRobotConfig

from lerobot_robot_so101_force import SO101Force, SO101ForceConfig


def cycles(robot, count):
    """Return the process's CPU time [ms] from each cycle to the next, in all of its threads."""
    marks = []
    with robot:
        start = {key: robot.get_observation()[key] for key in robot.action_features}
        for step in range(count):
            marks.append(time.process_time())
            robot.get_observation()
            robot.send_action({key: at + 5 * math.sin(step / 15) for key, at in start.items()})
            time.sleep(0.028)
    return 1000 * np.diff(marks)[30:]


def main(calibration: Path, /, count: int = 300, rounds: int = 2) -> None:
    with tempfile.TemporaryDirectory() as folder:
        port = f"{folder}/tty"
        emulate = ["-m", "neural_actuator_ros", "emulate", "--link", port, "--calibration"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, *emulate, calibration], **pipes) as emulator:
            try:
                emulator.stdout.readline()
                arm = {"id": calibration.stem, "calibration_dir": calibration.parent}
                arm |= {"num_read_retries": 10, "disable_torque_on_disconnect": False}
                stock, ours = [], []
                for _ in range(rounds):
                    stock.extend(cycles(SOFollower(SOFollowerRobotConfig(port, **arm)), count))
                    ours.extend(cycles(SO101Force(SO101ForceConfig(port, **arm)), count))
            finally:
                emulator.terminate()
    for name, figure in (("median", np.median), ("mean", np.mean)):
        a, b = figure(stock), figure(ours)
        print(f"{name} [ms]: so101_follower {a:.2f}, so101_force {b:.2f}, added {b - a:.2f}; bar 1")


if __name__ == "__main__":
    tyro.cli(main)
