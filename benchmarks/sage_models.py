"""Models of SAGE's SO-101, made once and kept in a folder, and the maker's stock settings.

Of the 40 motions in name order, every fourth is left out of all fitting. Five of the other 30
choose GeAN's weights; `identify` is given all 30.
"""

import time
from dataclasses import dataclass, replace

import numpy as np
from reference_data import DATA

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import Profile, load_profile, save_profile
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.learning.gean.data import free_stretches
from neural_actuator_ros.learning.jobs import GeanJob
from neural_actuator_ros.recordings.load import find_recordings, load_recording

ARM = load_arm_type("so101")
SAGE = DATA / "sage"
TABLE_HEIGHT = -0.02  # m; below it, this arm's tool rests on its table


@dataclass(frozen=True)
class Stock:
    """A MuJoCo position actuator and its joint, in SI units.

    The figures are those of Simulation/SO101 in TheRobotStudio/SO-ARM100. The defaults are the
    gains of so101_new_calib.xml; joints_properties.xml beside it has `SOFT`'s.
    """

    kp: float = 998.22
    kv: float = 2.731
    torque_limit: float = 3.35
    damping: float = 0.6
    friction: float = 0.052
    armature: float = 0.028

    def profile(self):
        """Return the same in the servo laws, which add only a dead zone of one encoder step."""
        values = {
            "position_gain": self.kp / self.torque_limit,
            "velocity_gain": self.kv / self.torque_limit,
            "stall_torque": self.torque_limit,
            "max_duty": 1.0,
            "viscous": self.damping,
            "coulomb": self.friction,
            "armature": self.armature,
        }
        absent = ("startup_duty", "motor_friction", "load_friction", "stiction", "zero_offset")
        absent += ("delay", "ramp", "compliance", "play", "heat_loss")
        values |= dict.fromkeys(absent, 0.0)
        arrays = {name: np.full(len(ARM.joints), value) for name, value in values.items()}
        return Profile(ARM.name, ARM.joint_names, replace(load_profile(ARM).servos, **arrays))


SOFT = Stock(kp=17.8, kv=0.0)


def split(sage):
    """Return the training, validation and left-out files."""
    motions = find_recordings([sage])
    validation, left_out = motions[1::8], motions[3::4]
    return [path for path in motions if path not in validation + left_out], validation, left_out


def gean_model(sage, folder, loss="position"):
    if not (model := folder / f"gean-{loss}").exists():
        from neural_actuator_ros.learning.gean.training import train

        training, validation, _ = map(tuple, split(sage))
        started = time.process_time()
        train(GeanJob(training, model, validation, loss=loss, table_height=TABLE_HEIGHT))
        print(f"Trained {model.name} in {time.process_time() - started:.0f} s of CPU time.")
    return model


def identified_profile(sage, folder):
    if not (path := folder / "identified.yaml").exists():
        training, validation, _ = split(sage)
        recordings = map(load_recording, training + validation)
        stretches = [part for whole in recordings for part in free_stretches(whole, TABLE_HEIGHT)]
        save_profile(identify(stretches).profile, path)
    return load_profile(ARM, path)
