from dataclasses import replace

import numpy as np
import pytest
from demonstrations import ARM
from packing import at_camera_rate

from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.evaluation.phases import contact_frames
from neural_actuator_ros.lerobot.own_profile import fit_own_profile
from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.sensing.estimator import estimate_episodes


def test_fitting_on_the_dataset_does_not_explain_its_payloads_away(shared):
    """Half the frames carry 200 to 500 g, and the jaw gives no hint."""
    episodes = []
    for path in find_recordings([shared / "data/nad/so101"]):
        cut = at_camera_rate(load_recording(path))
        jaw = np.arange(6) == 5
        position, goal = np.where(jaw, 0.3, [cut.position, cut.goal])
        episodes.append(replace(cut, position=position, goal=goal))
    own = fit_own_profile([replace(episode, force=None) for episode in episodes] * 3)
    assert own.fitted
    assert all("load" in doubt for doubt in own.doubts if "two arms" in doubt)
    assert own.profile.tool_mass == pytest.approx(load_profile(ARM).tool_mass, abs=0.035)
    found = np.concatenate([e.in_contact for e in estimate_episodes(episodes, own.profile)])
    truth = np.concatenate([contact_frames(episode) for episode in episodes])
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) >= 0.9
