import math
from datetime import datetime, timedelta, timezone

import msgspec
import pytest

from neural_actuator_ros.arm import history
from neural_actuator_ros.arm.history import CheckUp, Measures, Replacement
from neural_actuator_ros.check_up.verdict import judge
from neural_actuator_ros.cli.main import main

JOINTS = ("pan", "lift", "elbow", "wrist", "roll")
SOUND = Measures(0.3, 7.0, 0.012, 0.02, 0.01, 0.0, 30.0, 0.01, 0.0003, 0.01)
START = datetime(2026, 1, 10, 12, tzinfo=timezone.utc)


def check_up(day, every=None, **worn):
    joints = {
        name: msgspec.structs.replace(SOUND, **(every or {}) | worn.get(name, {}))
        for name in JOINTS
    }
    return CheckUp("so101", "", 1, 12.0, 0.0, 0.0, joints, time=START + timedelta(day))


def flags(*entries):
    return {name: joint.flagged for name, joint in judge(entries).present.items() if joint.flagged}


def health(capsys, *arguments):
    return main(["health", *map(str, arguments)]), capsys.readouterr()


@pytest.mark.parametrize(
    ("kind", "value"), [("friction", 0.4), ("strength", 6.3), ("play", 0.018), ("bump", 0.15)]
)
def test_a_fault_is_named_and_stays_flagged(kind, value):
    worn = [check_up(day, elbow={kind: value}) for day in range(1, 5)]
    assert flags(check_up(0), worn[0]) == flags(check_up(0), *worn) == {"elbow": [kind]}
    assert flags(worn[0], check_up(9)) == {}


def test_warmth_explains_a_loss_in_all_joints_but_not_in_one():
    warm = {"temperature": 55.0, "strength": 7.0 * 0.87}
    assert flags(check_up(0), check_up(1, warm)) == {}
    assert flags(check_up(0), check_up(1, warm, roll={"strength": 5.4})) == {"roll": ["strength"]}
    assert len(flags(check_up(0), check_up(1, warm | {"temperature": 30.0}))) == len(JOINTS)


def test_steady_days_tighten_the_limit_of_friction_but_steady_minutes_do_not():
    worn = check_up(20, lift={"friction": 0.3 * 1.15})
    assert flags(*(check_up(day) for day in range(6)), worn) == {"lift": ["friction"]}
    assert flags(*(check_up(minute / 1440) for minute in range(6)), worn) == {}


def test_only_a_replacement_ends_a_baseline():
    worn = {"elbow": {"play": 0.02}, "lift": {"play": 0.02}}
    entries = [check_up(0), check_up(1, **worn), Replacement(("elbow",), time=START + timedelta(2))]
    for more in ([], [check_up(3, **worn)]):
        assert flags(*entries, *more) == {"lift": ["play"]}
        assert judge([*entries, *more]).present["elbow"].baseline is None
    later = judge([*entries, check_up(3, **worn), check_up(4, **worn)]).present
    assert (later["elbow"].baseline, later["lift"].baseline) == (START + timedelta(3), START)


@pytest.fixture
def lab():
    for name, entries in {
        "new": [check_up(0)],
        "sound": [check_up(0), check_up(30)],
        "worn": [check_up(0), check_up(30), check_up(60, elbow={"play": 0.02})],
    }.items():
        for entry in entries:
            history.append(name, entry)


def test_all_arms_are_shown_as_text_plot_and_json(lab, capsys, tmp_path):
    status, printed = health(capsys, "--json", "--plot", tmp_path / "lab.png")
    arms = msgspec.json.decode(printed.out)["arms"]
    assert status == 0
    assert [arm["status"] for arm in arms] == ["not assessed", "ok", "flagged"]
    assert [one["status"] for one in arms[2]["check_ups"]] == ["not assessed", "ok", "flagged"]
    assert math.isclose(arms[2]["joints"]["elbow"]["changes"]["play"]["value"], 0.008)
    table = printed.err.partition("All arms:")[2].splitlines()[2:5]
    assert [row.split("  ")[-1] for row in table] == [
        "not assessed",
        "ok",
        "flagged: elbow has more play",
    ]
    assert (tmp_path / "lab.png").read_bytes().startswith(b"\x89PNG")


def test_scripts_can_ask_for_an_exit_status(lab, capsys):
    asked = [health(capsys, "--exit-status", "--arm", name)[0] for name in ("sound", "worn", "new")]
    assert asked == [0, 3, 4]
    assert health(capsys, "--exit-status")[0] == 3


def test_a_simulated_fault_is_not_the_labs(capsys):
    for name, play in (("real", SOUND.play), ("simulated-so101", 0.02)):
        for entry in (check_up(0), check_up(1, elbow={"play": play})):
            history.append(name, entry)
    assert health(capsys, "--exit-status")[0] == 0


def test_with_no_history_nothing_is_assessed(capsys):
    status, printed = health(capsys, "--exit-status")
    assert status == 4
    assert "nothing is assessed" in printed.out


def test_a_replaced_servo_is_not_assessed(lab, capsys):
    status, printed = health(capsys, "--arm", "worn", "--replaced", "elbow", "--exit-status")
    assert status == 4
    assert "replaced elbow" in printed.out
    assert history.replaced_since("worn") == {"elbow"}
    health(capsys, "--arm", "worn", "--replaced", "all")
    assert history.replaced_since("worn") == set(history.read_history("worn")[0].joints)


def test_a_damaged_history_hides_no_other_arm(lab, capsys, config_folder, tmp_path):
    (config_folder / "arms/sound/history/0001-check-up.json").write_bytes(b"\0" * 100)
    status, printed = health(capsys, "--plot", tmp_path / "lab.png")
    assert status == 1
    assert "0001-check-up.json is damaged" in printed.err
    assert "elbow has more play" in printed.out
    assert "its history is damaged" in printed.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--arm worn --replaced knee", "Use pan, lift"),
        ("--arm wron --replaced elbow", "The stored arms are new, sound, worn"),
        ("--replaced elbow", "--port or --arm"),
        ("--arm worn --replaced", "Give it joints"),
        ("--arm ../worn", "cannot be an arm's name"),
        ("--simulated --arm worn", "simulated-worn"),
        ("--profile mine.yaml", "needs no profile"),
    ],
)
def test_a_mistake_changes_no_history(lab, capsys, config_folder, arguments, words):
    before = sorted(config_folder.rglob("*"))
    status, printed = health(capsys, *arguments.split())
    assert status == 1
    assert words in printed.err
    assert sorted(config_folder.rglob("*")) == before
