"""Scores `label` on real SO-101 recordings, cut to positions at 30 Hz and packed as datasets.

    python benchmarks/label_accuracy.py [payloads] [other_arm]

Each NAD file is labelled with a profile fitted on the other files, from datasheet values. Then all
are labelled with no profile given, and again three times over, which is enough for `label` to fit
its own. For SAGE's arm it fits one on six motions, which is scored on the first 20 s of others.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from packing import at_camera_rate, pack_recordings
from reference_data import clear_of_table, nad, sage

from neural_actuator_ros.arm.profile import load_profile, nominal_profile, save_profile
from neural_actuator_ros.evaluation.phases import contact_frames
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.lerobot.first import CONTACT
from neural_actuator_ros.lerobot.label import Options, label_dataset


def labelled(recordings, scratch, **options):
    """Return each frame's force and contact, and the path of the profile that was used."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    pack_recordings(folder / "in", recordings)
    label_dataset(folder / "in", folder / "out", Options(units="degrees", workers=1, **options))
    table = pq.read_table(folder / "out/data/chunk-000/file-000.parquet")
    force = np.array(table["observation.force"].to_pylist())
    contact = table["contact_phase"].to_numpy() == CONTACT
    return force, contact, folder / "out/meta/force_profile_arm.yaml"


def still_jaw(recording):
    position, goal = recording.position.copy(), recording.goal.copy()
    position[:, -1] = goal[:, -1] = 0.3
    return replace(recording, position=position, goal=goal)


def score(title, recordings, force, contact):
    truth = np.concatenate([contact_frames(r) for r in recordings])
    error = np.abs(force - np.vstack([r.force_or_zero() for r in recordings])).mean()
    hits = (truth & contact).sum()
    print(
        f"{title:<58} F1 {2 * hits / (truth.sum() + contact.sum()):.3f}  precision "
        f"{hits / contact.sum():.3f}  recall {hits / truth.sum():.3f}  force MAE {error:.2f} N",
        flush=True,
    )


def payloads(scratch):
    whole = nad("so101")
    arm, profiles = whole[0].arm, [scratch / f"{n}.yaml" for n in range(len(whole))]
    for place, path in enumerate(profiles):
        others = whole[:place] + whole[place + 1 :]
        save_profile(identify(others, nominal_profile(arm)).profile, path)
    for jaw, change in (("jaw as recorded", lambda r: r), ("jaw constant", still_jaw)):
        cut = [change(at_camera_rate(recording)) for recording in whole]
        runs = [
            labelled([recording], scratch, profile=[path])[:2]
            for recording, path in zip(cut, profiles, strict=True)
        ]
        joined = map(np.concatenate, zip(*runs, strict=True))
        score(f"{jaw}, profile of the other files", cut, *joined)
        for times in (1, 3):
            force, contact, path = labelled(cut * times, scratch)
            kind = "own" if load_profile(arm, path).identified else "default"
            score(f"{jaw}, {times} times over, {kind} profile", cut * times, force, contact)


def other_arm(scratch):
    *_, own = labelled([at_camera_rate(recording) for recording in sage("identify")], scratch)
    cut = [at_camera_rate(recording)[:600] for recording in sage("score")]
    print(load_profile(cut[0].arm, own).source)
    clear = np.concatenate([clear_of_table(recording) for recording in cut])
    for title, profile in (("default profile", "default"), ("own profile", own)):
        force, contact, _ = labelled(cut, scratch, profile=[profile])
        print(
            f"other arm, {clear.sum()} left-out frames clear of the table, {title}: "
            f"{contact[clear].mean():.1%} false contact, mean false force "
            f"{np.nanmean(np.linalg.norm(force[clear], axis=1)):.2f} N",
            flush=True,
        )


if __name__ == "__main__":
    parts = {"payloads": payloads, "other_arm": other_arm}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
