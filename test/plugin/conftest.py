import json

import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type


@pytest.fixture
def calibration(tmp_path):
    """A calibration file as LeRobot writes it, for the ID `arm`."""
    ranges = [(800, 3300), (850, 3240), (900, 3150), (900, 3200), (0, 4095), (2000, 3400)]
    entries = {
        joint.name: {
            "id": joint.servo_id,
            "drive_mode": 0,
            "homing_offset": 100 * joint.servo_id,
            "range_min": low,
            "range_max": high,
        }
        for joint, (low, high) in zip(load_arm_type("so101").joints, ranges, strict=True)
    }
    path = tmp_path / "arm.json"
    path.write_text(json.dumps(entries))
    return path
