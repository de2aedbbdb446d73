import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.evaluation.cases import load_cases
from neural_actuator_ros.evaluation.methods import Model
from neural_actuator_ros.learning.next.data import Motion, read_motion
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.estimator import Estimator, estimate_trajectory
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.sensing.networks.next import signals
from neural_actuator_ros.sensing.networks.next.inputs import GoalInputs
from neural_actuator_ros.simulation.scenarios import Scenario, Track, record
from neural_actuator_ros.simulation.simulator import Simulator

torch = pytest.importorskip("torch")

ARM = load_arm_type("so101")
PROFILE = load_profile(ARM)
PUSH = np.array([0.0, 4.0, -4.0])


def swinging(duration, push=None, period=0.02):
    """One motion over and over, which little training can learn."""
    swing = np.array([0.4, 0.3, -0.3, 0.3, 0.3, 0.0])
    goal = Track([(0, ARM.home), *((n + 1.0, ARM.home + swing * (-1) ** n) for n in range(30))])
    pulse = (
        None
        if push is None
        else Track([(2.5, 0 * push), (2.7, push), (4.5, push), (4.7, 0 * push)])
    )
    return record(Scenario(duration, goal, pulse), Simulator(ARM), period=period)


@pytest.fixture(scope="module")
def free():
    return swinging(14.0)


@pytest.fixture(scope="module")
def pushed():
    return swinging(6.5, PUSH)


@pytest.fixture(scope="module")
def model(free, tmp_path_factory):
    folder = tmp_path_factory.mktemp("next")
    write_nad(free, folder / "free.csv")
    assert train(folder / "free.csv", "--out", folder / "model", "--updates", 80) == 0
    return folder / "model"


def train(*arguments):
    return main(["train", "next", *map(str, arguments)])


def edited(model, tmp_path, **settings):
    copy = shutil.copytree(model, tmp_path / "edited")
    document = yaml.safe_load((copy / "model.yaml").read_text())
    document["settings"].update(settings)
    (copy / "model.yaml").write_text(yaml.safe_dump(document))
    return copy


def test_a_push_shows_with_its_sign_and_ends(model, pushed):
    estimates, time = estimate_trajectory(pushed, model=model), pushed.time
    assert (estimates.problem != "").sum() == signals.WINDOW - 1
    assert np.isnan(estimates.external_torque[0]).all()
    during, outside = (time > 3) & (time < 4.5), (time > 1.5) & (time < 2.5) | (time > 6)
    assert estimates.in_contact[during].mean() > 0.9
    assert not estimates.in_contact[outside].any()
    assert np.linalg.norm(estimates.force[during].mean(axis=0) - PUSH) < 0.6 * np.linalg.norm(PUSH)


def test_contact_has_hysteresis(model, pushed, tmp_path):
    estimates = estimate_trajectory(
        pushed, model=edited(model, tmp_path, contact_on=1.2, contact_off=0.3)
    )
    size, state = np.abs(estimates.external_torque[50:, :5]).sum(axis=1), estimates.in_contact[50:]
    between = (size[1:] > 0.3) & (size[1:] < 1.2)
    assert set(state[1:][between]) == {False, True}
    np.testing.assert_array_equal(state[1:], np.where(between, state[:-1], size[1:] > 1.2))
    np.testing.assert_array_equal(state, estimates.contact_probability[50:] > 0.5)


def test_the_runner_gives_the_trainers_numbers(model, free):
    from neural_actuator_ros.learning.next.network import WIDTHS, Next, Windows

    folder, network = read_model_folder(model), Next(30, 5, WIDTHS["small"], by_joint=True)
    network.load_state_dict({name: torch.tensor(w) for name, w in folder.weights().items()})
    windows = Windows(
        read_motion([free[:80]], PROFILE, GoalInputs()), statistics := folder.normalization()
    )
    scale = statistics["effort_std"] * signals.torque_per_effort(ARM, PROFILE.servos)
    residuals = windows.residuals(network, windows.ends) * scale
    live = estimate_trajectory(free[:80], model=model).external_torque[windows.ends, :5]
    np.testing.assert_allclose(live[0], residuals[0], atol=1e-4)
    np.testing.assert_allclose(live[1:], 0.8 * live[:-1] + 0.2 * residuals[1:], atol=1e-4)


def test_positions_alone_at_another_rate(model):
    log = swinging(4.5, PUSH, period=1 / 30).positions_only()
    estimates = estimate_trajectory(log, model=model)
    assert estimates.in_contact[log.time > 3].mean() > 0.9
    assert not estimates.in_contact[(log.time > 1.5) & (log.time < 2.5)].any()


def test_effort_rebuilt_from_positions_is_the_measured_one(free):
    measured, rebuilt = (
        read_motion([r], PROFILE, GoalInputs()).effort
        for r in (free[:200], free[:200].positions_only())
    )
    assert np.abs(rebuilt - measured).mean() < 0.1 * np.abs(measured).mean()


def test_the_target_does_not_drift_while_the_arm_would_be_learned(free):
    weak = replace(free, voltage=1.4 * free.voltage)
    efforts = [
        read_motion([weak], replace(PROFILE, identified=known), GoalInputs()).effort
        for known in (False, True)
    ]
    np.testing.assert_array_equal(*efforts)


def test_telemetry_without_goals_feels_the_same_push(model, pushed):
    during = (pushed.time > 3) & (pushed.time < 4.5)
    given, implied = (
        estimate_trajectory(r, model=model).force[during].mean(axis=0)
        for r in (pushed, replace(pushed, goal=None))
    )
    assert np.linalg.norm(implied - given) < 0.2 * np.linalg.norm(given)


def test_it_remembers_from_which_side_a_joint_came_to_rest(tmp_path):
    away = np.array([0.3, 0.3, -0.3, 0.3, 0.3, 0.0])
    poses = [(0.5, 1), (1.1, 0), (3.5, 0), (4.0, -1), (4.6, 0), (7.0, 0)]
    goal = Track([(0, ARM.home), *((time, ARM.home + side * away) for time, side in poses)])
    rests = record(Scenario(7.0, goal), Simulator(ARM), duration=35.0, period=0.02)
    write_nad(rests, file := tmp_path / "rests.csv")
    resting, false_torque = rests.time[:700] % 3.5 > 2.7, []
    for out, options in ((tmp_path / "goals", ()), (tmp_path / "motion", ("--no-goals",))):
        assert train(file, "--out", out, "--updates", 80, *options) == 0
        torque = estimate_trajectory(rests[:700], model=out).external_torque
        false_torque.append(np.abs(torque[resting]).mean())
    assert false_torque[0] < 0.4 * false_torque[1]


def test_a_tare_nulls_the_force_on_a_still_arm(model):
    goal = Track([(0, ARM.home), (1.0, ARM.home + 0.3)])
    push = Track([(1.5, 0 * PUSH), (1.7, 2 * PUSH)])
    held = record(Scenario(5.0, goal, push), Simulator(ARM), period=0.02)
    estimator = Estimator(ARM, model=model)
    before = np.linalg.norm(estimator.run(held[:180]).force[-1])
    estimator.zero()
    assert np.linalg.norm(estimator.run(held[180:]).force[-1]) < 0.03 * before


def test_a_new_profile_only_scales_the_torques(model, free):
    servos = replace(PROFILE.servos, stall_torque=2 * PROFILE.servos.stall_torque)
    plain, doubled = (
        estimate_trajectory(free[:120], profile, model).external_torque[-1, :5]
        for profile in (PROFILE, replace(PROFILE, servos=servos))
    )
    np.testing.assert_allclose(doubled, 2 * plain)


def test_tare_and_payload_are_left_out(model, free):
    plain = estimate_trajectory(free[:120], model=model).force[-1]
    estimator = Estimator(ARM, model=model)
    estimator.set_payload(0.5)
    loaded = estimator.run(free[:120])
    np.testing.assert_allclose(loaded.force[-1], plain + np.array([0, 0, 4.905]))
    assert loaded.in_contact[-1]
    estimator.zero()
    estimator.reset()
    np.testing.assert_allclose(estimator.run(free[:120]).force[-1], 0, atol=1e-9)


def test_labelled_contact_and_gaps_are_not_trained_on(free, pushed):
    assert len(read_motion([pushed], PROFILE, GoalInputs()).age) == pytest.approx(50 * 3.3, abs=8)
    broken = free[np.r_[0:100, 200:300]]
    assert (read_motion([broken], PROFILE, GoalInputs()).age == 0).sum() == 2


def test_no_window_crosses_into_validation():
    rows = np.arange(3000)
    parts = Motion(rows[:, None], rows[:, None], rows % 1100).split()
    assert [len(part.age) for part in parts] == [2500, 500]
    for part in parts:
        spans = part.features[part.ends] - part.features[part.ends - signals.WINDOW + 1]
        assert set(spans.ravel()) == {signals.WINDOW - 1}


def test_evaluate_knows_what_it_has_seen(model, pushed, tmp_path):
    write_nad(pushed[:80], tmp_path / "other.csv")
    cases = load_cases([model.parent / "free.csv", tmp_path / "other.csv"])
    profile = replace(PROFILE, trained_on=("another",))
    assert [next(Model(str(model), ARM).run(case, profile)).seen for case in cases] == [True, False]


def test_the_published_size_with_tracking_error(model, free, tmp_path):
    out = tmp_path / "paper"
    options = ("--size", "paper", "--tracking-error", "--updates", 1)
    assert train(model.parent / "free.csv", "--out", out, *options) == 0
    weights = read_model_folder(out).weights()
    assert weights["memory.weight_ih_l0"].shape == (4 * 128, 15)
    assert weights["head.0.weight"].shape == (256, 128)
    assert np.isfinite(estimate_trajectory(free[:51], model=out).external_torque[-1]).all()
    with pytest.raises(InputError, match="reads the goals"):
        Estimator(ARM, model=out).step(Frame(0.0, ARM.home, duty=np.zeros(6)))


def test_it_runs_without_torch(model, pushed, tmp_path):
    write_nad(pushed[:60], tmp_path / "in.csv")
    code = "import sys, neural_actuator_ros.cli.main as m; exit(m.main() or 'torch' in sys.modules)"
    options = ["estimate", tmp_path / "in.csv", "--model", model, "--out", tmp_path / "out.csv"]
    subprocess.run([sys.executable, "-c", code, *options], check=True, timeout=300)
    assert np.isfinite(np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[-1, 8:14]).all()


def test_bad_input_is_named(model, free, tmp_path, capsys):
    write_nad(free[:120], tmp_path / "short.csv")
    assert train(tmp_path / "short.csv", "--out", tmp_path / "model") == 1
    assert "too little" in capsys.readouterr().err
    assert train(tmp_path / "short.csv", "--out", tmp_path, "--force") == 1
    assert (tmp_path / "short.csv").exists()
    with pytest.raises(InputError, match="contact_off <= contact_on"):
        Estimator(ARM, model=edited(model, tmp_path, contact_off=99.0))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")
def test_a_model_trained_on_a_gpu_runs_on_the_cpu(model, free, tmp_path):
    options = "--out", tmp_path / "model", "--updates", 80, "--device", "cuda"
    assert train(model.parent / "free.csv", *options) == 0
    on_gpu, on_cpu = (
        np.abs(estimate_trajectory(free, model=m).external_torque[60:, :5]).mean()
        for m in (tmp_path / "model", model)
    )
    assert on_gpu < 1.5 * on_cpu
