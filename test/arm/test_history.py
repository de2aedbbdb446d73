from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from neural_actuator_ros.arm import history
from neural_actuator_ros.arm.history import CheckUp, Measures
from neural_actuator_ros.errors import InputError

IDENTITY = "so101-0123456789ab"


def check_up(days=0):
    joints = {"elbow_flex": Measures(0.3, 7.0, 0.01, 0.02, 0.0, 0.0, 30.0, 0.01, 0.001, 0.01)}
    time = history.now() + timedelta(days)
    return CheckUp("so101", IDENTITY, 1, 12.0, 0.0, 0.0, joints, time=time)


def test_entries_keep_their_order_when_the_clock_goes_back():
    entries = [check_up(), check_up(-400)]
    for entry in entries:
        history.append(IDENTITY, entry)
    assert history.read_history(IDENTITY) == entries
    assert history.stored_arms() == [IDENTITY]


def test_entries_added_at_once_are_all_kept():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda day: history.append("left", check_up(day)), range(8)))
    assert len({entry.time for entry in history.read_history("left")}) == 8


def test_a_replacement_goes_to_the_history_of_a_named_arm():
    history.append("left", check_up())
    before = history.now() - timedelta(seconds=1)
    history.mark_replaced(IDENTITY, ["elbow_flex"])
    assert history.stored_arms() == ["left"]
    assert history.replaced_since(IDENTITY, before) == {"elbow_flex"}
    assert history.replaced_since("left") == {"elbow_flex"}
    assert history.replaced_since(IDENTITY, history.now()) == history.replaced_since("") == set()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:40], "0001-check-up.json is damaged.*Restore it"),
        (lambda text: text.replace("7.0", '"x"'), "0001-check-up.json.*strength.*Restore it"),
        (lambda text: text.replace('version": 1', 'version": 2'), "Update neural_actuator_ros"),
    ],
)
def test_a_damaged_entry_is_named(damage, message):
    path = history.append("left", check_up())
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        history.read_history("left")
    assert history.replaced_since("left") == set()


@pytest.mark.parametrize("name", ["", "../up", "a b", "x" * 65])
def test_a_name_must_suit_a_folder(name):
    with pytest.raises(InputError, match="cannot be an arm's name"):
        history.append(name, check_up())
