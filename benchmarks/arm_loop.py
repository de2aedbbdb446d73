"""The arm loop on the emulator, without ROS: time to the first estimate, CPU time and memory.

    .venv/bin/python benchmarks/arm_loop.py [--seconds 10] [--robot so101]

The emulator is a process of its own, and is not counted. Linux only.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tyro

_PROGRAM = """
import resource, sys, time
from neural_actuator_ros import Arm

robot, port, started, seconds = *sys.argv[1:3], *map(float, sys.argv[3:])
with Arm(robot, port) as arm:
    assert arm.estimate.valid, arm.estimate.problem
    print(f"first estimate: {time.time() - started:.2f} s after the start (bar: 2 s)")
    joint = arm.joint_names[0]
    for name, act in (
        ("holding", lambda: time.sleep(seconds)),
        ("moving", lambda: arm.move({joint: 1.0}, speed=1.6 / seconds)),
    ):
        cpu, start = time.process_time(), time.monotonic()
        act()
        share = (time.process_time() - cpu) / (time.monotonic() - start)
        print(f"{name}: {share:.1%} of a core (bar: 5%)")
print(f"memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 977:.0f} MB (bar: 250 MB)")
"""


def main(seconds: float = 10.0, robot: str = "so101") -> None:
    """Hold, then move, for some seconds each at 62.5 Hz."""
    with tempfile.TemporaryDirectory() as folder:
        port = str(Path(folder, "arm"))
        command = [sys.executable, "-m", "neural_actuator_ros", "emulate", "--robot", robot]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*command, "--link", port], **pipes) as emulator:
            try:
                emulator.stdout.readline()
                arguments = [robot, port, str(time.time()), str(seconds)]
                subprocess.run([sys.executable, "-c", _PROGRAM, *arguments], check=True)
            finally:
                emulator.terminate()


if __name__ == "__main__":
    tyro.cli(main)
