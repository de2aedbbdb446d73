"""The health monitor's share of an estimator step, on a simulated arm that never rests.

    python benchmarks/health_speed.py

Each frame's processor time is the least of three runs.
"""

import time
from dataclasses import replace

import numpy as np
from reference_data import simulated

from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.sensing.estimator import Estimator
from neural_actuator_ros.sensing.health.monitor import HealthMonitor
from neural_actuator_ros.sensing.health.playback import play


def run(recording, profile):
    monitor, estimator = HealthMonitor(recording.arm, profile), Estimator(recording.arm, profile)
    times = []
    for frame, mechanics, _ in play([recording], profile):
        start = time.thread_time()
        monitor.watch(frame)
        monitor.update(frame, mechanics)
        middle = time.thread_time()
        estimator.step(frame)
        times.append((middle - start, time.thread_time() - middle))
    return times


if __name__ == "__main__":
    pushes = simulated("so101", "pushes", 0)
    own = replace(load_profile(pushes.arm), identified=True)
    health, step = 1e6 * np.min([run(pushes, own) for _ in range(3)], axis=0).T
    for title, micros in (("health monitor", health), ("whole step", step)):
        print(f"{title}: mean {micros.mean():.0f} µs, slowest frame {micros.max():.0f} µs")
