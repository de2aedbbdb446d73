"""Times `neural-actuator label` on simulated datasets of growing size, start-up included.

    python benchmarks/label_speed.py [--frames 100000 1000000] [--version v3.0] [--fit]

Episodes last 14 to 20 s. Without --fit the default profile is used; fitting one takes the same
time whatever the size. Memory is the peak of the largest process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def make_dataset(root, frames, version):
    import numpy as np
    from packing import pack_recordings

    from neural_actuator_ros.arm.arm_type import load_arm_type
    from neural_actuator_ros.simulation.scenarios import make_scenario, record
    from neural_actuator_ros.simulation.simulator import Simulator

    arm = load_arm_type("so101")
    take = record(make_scenario("demo", arm, 0), Simulator(arm), duration=20, period=1 / 30)
    lengths = np.random.default_rng(0).integers(420, 600, frames // 510)
    pack_recordings(root, [take[:length] for length in lengths], version)
    return int(lengths.sum())


def main(frames, version, fit):
    for size in frames:
        with tempfile.TemporaryDirectory() as scratch:
            root, out = Path(scratch, "in"), Path(scratch, "out")
            # Elsewhere, because a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                count = pool.submit(make_dataset, root, size, version).result()
            flags = ["--units", "degrees", *([] if fit else ["--profile", "default"])]
            command = [sys.executable, "-m", "neural_actuator_ros", "label", root, "--out", out]
            started = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen([*command, *flags]).pid, 0)
            wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
            if status:
                sys.exit("label failed")
        print(
            f"{count:,} frames: {count / wall:,.0f} a second ({wall:.1f} s on {cpu / wall:.2f} "
            f"cores), {count / cpu:,.0f} a CPU second, {usage.ru_maxrss / 1024:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--version", choices=["v2.1", "v3.0"], default="v3.0")
    parser.add_argument("--fit", action="store_true")
    main(**vars(parser.parse_args()))
