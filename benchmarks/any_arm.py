"""The default estimator on arms that it was not fitted on: the first tables of docs/results.md.

    python benchmarks/any_arm.py [--tune] [SECTION...]

`--tune` takes the recordings and seeds that settings may be tuned on. Without it, it takes others.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
from reference_data import clear_of_table, demonstrations, harder, sage, sage_profile

from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.lerobot.own_profile import fit_own_profile
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.estimator import Estimator, estimate_episodes
from neural_actuator_ros.simulation.scenarios import make_scenario

RAISED = 0.03  # m
SIGMAS_FOR_90 = 1.6449
LINKS = ("upper_arm_link", "lower_arm_link", "gripper_link")


@cache
def own_profile(side):
    return fit_own_profile(demonstrations()[side]).profile


def direction(random):
    vector = random.normal(size=3)
    return vector / np.linalg.norm(vector)


def pushed(episode, profile, force):
    """Move the goals as far as they must lead for the arm to go the same way against a force."""
    servos, jacobian = profile.servos, RigidBody(episode.arm).at(episode.position).jacobian
    lead = -(force @ jacobian) / (servos.stall_torque * servos.position_gain)
    return replace(episode, goal=episode.goal + lead)


def datasets(tune, model):
    side = 0 if tune else 1
    episodes, profile = demonstrations()[side], own_profile(side)
    arm, position = episodes[0].arm, np.vstack([episode.position for episode in episodes])
    parked = ((position > arm.folded[0]) & (position < arm.folded[1])).all(axis=1)
    raised = (RigidBody(arm).at(position).tool_position[:, 2] > RAISED) & ~parked

    def joined(recordings, profile, field="in_contact"):
        estimates = estimate_episodes(recordings, profile, model)
        return np.concatenate([getattr(estimate, field) for estimate in estimates])

    contact, random = joined(episodes, profile), np.random.default_rng(0)
    down = [pushed(episode, profile, np.array([0.0, 0.0, -3.0])) for episode in episodes]
    anyhow = [pushed(episode, profile, 3 * direction(random)) for episode in episodes]
    return {
        "contact, raised and unfolded (%)": contact[raised].mean(),
        "contact, parked (%)": contact[parked].mean(),
        "3 N down is felt, raised (%)": joined(down, profile)[raised].mean(),
        "3 N in any direction is felt, raised (%)": joined(anyhow, profile)[raised].mean(),
        "frames without an estimate (%)": np.mean(joined(episodes, profile, "problem") != ""),
        "contact, raised, no profile (%)": joined(episodes, None)[raised].mean(),
    }


def second_arm(tune, model):
    motions, figures = sage("tune" if tune else "score"), {}
    for name, profile, after in (("no profile", None, 20.0), ("identified", sage_profile(), 0.0)):
        estimates = estimate_episodes(motions, profile, model)
        rows = np.concatenate([clear_of_table(m) & (m.time - m.time[0] >= after) for m in motions])
        size = np.concatenate([np.linalg.norm(e.force, axis=1) for e in estimates])
        contact = np.concatenate([e.in_contact for e in estimates])
        figures[f"{name}: mean force (N)"] = np.nanmean(size[rows])
        figures[f"{name}: contact (%)"] = contact[rows].mean()
        figures[f"{name}: frames without an estimate (%)"] = np.isnan(size).mean()
    return figures


def seeds(tune):
    return range(8) if tune else range(1000, 1012)


@cache
def pulses(seed, moving, size, on_links=False):
    """Record pushes of 2.5 s, some sudden. Return the touched links, and the time in each cycle."""
    drawn, random = harder("so101", seed)[0], np.random.default_rng([seed, moving, on_links])
    simulator, arm = drawn.simulator(), drawn.arm
    path, frames, forces, links = make_scenario("pushes", arm, seed), [], [], []
    rest, cycle = round(4.5 / arm.period), round(7.0 / arm.period)
    for row in range(9 * cycle + rest):
        turn, within = divmod(row, cycle)
        if within == 0:
            force, link = direction(random) * random.uniform(*size), LINKS[turn % 3]
            point = middle(simulator, link, random)
            rise = random.choice([1e-3, 0.25]) if size[0] < size[1] else 1e-3
        pushing = force * np.clip(min(within + 1 - rest, cycle - within) * arm.period / rise, 0, 1)
        if on_links:
            simulator.touch = link, point, pushing
        else:
            simulator.force_in_base = pushing
        # A still arm goes to another pose in the third and fourth second after each release.
        clock = row * arm.period if moving else 2 * turn + np.clip(within * arm.period - 2, 0, 2)
        simulator.goal = path.goal_at(arm, clock)
        frames.append(simulator.frame())
        forces.append(pushing)
        links.append(link if within >= rest + 0.5 / arm.period else "")
        simulator.advance(arm.period)
    recording = Trajectory.from_frames(arm, frames, np.array(forces))
    return recording, np.array(links), np.arange(len(frames)) % cycle * arm.period


def middle(simulator, link, random):
    """Return a point between a link's joint and the next, in its frame."""
    model = simulator.model
    children = np.flatnonzero(model.body_parentid == model.body(link).id)
    end = max(model.body_pos[children], key=np.linalg.norm)
    return end * random.uniform(0.3, 0.9)


def run(seed, model, *case, identified=True):
    recording, links, clock = pulses(seed, *case)
    profile = harder("so101", seed)[1] if identified else None
    estimates = Estimator(recording.arm, profile, model, p_gain=None).run(recording)
    return estimates, estimates.force - recording.force, links, clock


def per_arm(figures, tune):
    each = [figures(seed) for seed in seeds(tune)]
    return {name: np.mean([arm[name] for arm in each]) for name in each[0]}


def still(tune, model):
    def figures(seed):
        e, error, links, clock = run(seed, model, False, (1.5, 4.0))
        held, released = links != "", (clock > 1) & (clock < 2)
        return {
            "felt (%)": e.in_contact[held].mean(),
            "vector error (N)": np.linalg.norm(error[held], axis=1).mean(),
            "contact a second after release (%)": e.in_contact[released].mean(),
            "90% intervals (%)": np.mean(np.abs(error[held]) < SIGMAS_FOR_90 * e.sigma[held]),
        }

    return per_arm(figures, tune)


def moving(tune, model):
    def figures(seed):
        found = {}
        for name, identified in (("identified", True), ("no profile", False)):
            e, error, links, clock = run(seed, model, True, (1.5, 6.0), identified=identified)
            held, free = (links != "") & (e.time > 20), (clock > 1) & (clock < 4.5) & (e.time > 20)
            covered = np.abs(error[held]) < SIGMAS_FOR_90 * e.sigma[held]
            found[f"{name}: vector error, pushed (N)"] = np.linalg.norm(error[held], axis=1).mean()
            found[f"{name}: vector error, all frames (N)"] = np.linalg.norm(error, axis=1).mean()
            found[f"{name}: false contact (%)"] = e.in_contact[free].mean()
            found[f"{name}: 90% intervals (%)"] = covered.mean()
        e, _, _, clock = run(seed, model, True, (3.0, 3.0))
        starts = np.flatnonzero((clock[1:] >= 4.5) & (clock[:-1] < 4.5)) + 1
        waits = [np.argmax([*e.in_contact[at : at + 150], True]) * clock[1] for at in starts]
        return found | {"a 3 N step shows after, median (s)": np.median(waits)}

    return per_arm(figures, tune)


def touched_link(tune, model):
    def figures(seed):
        found = {}
        for name, moves in (("moving", True), ("still", False)):
            e, _, links, _ = run(seed, model, moves, (4.0, 4.0), True)
            touched = links != ""
            found[f"{name}: felt (%)"] = e.in_contact[touched].mean()
            found[f"{name}: right, of all (%)"] = np.mean(e.link[touched] == links[touched])
            felt = touched & e.in_contact
            found[f"{name}: right, of those felt (%)"] = np.mean(e.link[felt] == links[felt])
        return found

    return per_arm(figures, tune)


SECTIONS = {f.__name__: f for f in (datasets, second_arm, still, moving, touched_link)}

if __name__ == "__main__":
    for section in [name for name in sys.argv[1:] if name != "--tune"] or SECTIONS:
        for title, value in SECTIONS[section]("--tune" in sys.argv, "default").items():
            shown = f"{value:.1%}" if title.endswith("(%)") else f"{value:.3f}"
            print(f"{section}: {title.removesuffix(' (%)')}: {shown}", flush=True)
