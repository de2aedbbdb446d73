"""One rule tells training, validation and test recordings apart, however they are named."""

import pytest

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.splits import split_recordings
from neural_actuator_ros.recordings.load import find_splits

SPLITS = {
    "Test/lift/1.csv": "test",
    "lift/validation/1.csv": "validation",
    "train/lift/1.csv": "train",
}


@pytest.fixture
def tree(tmp_path):
    for name in SPLITS:
        (path := tmp_path / "test/nad" / name).parent.mkdir(parents=True)
        path.touch()
    return tmp_path / "test/nad"


@pytest.mark.parametrize("pattern", ["", "*", "*/*", "*/*/*.csv"])
def test_a_folder_and_a_glob_of_it_are_split_alike(tree, pattern):
    given = sorted(tree.glob(pattern)) if pattern else [tree]
    assert find_splits(given)[1] == {tree / name: split for name, split in SPLITS.items()}
    assert split_recordings(given) == (
        [tree / "train/lift/1.csv"],
        [tree / "lift/validation/1.csv"],
    )


def test_a_link_does_not_make_test_data_training_data(tree):
    (link := tree / "train/2.csv").symlink_to(tree / "Test/lift/1.csv")
    assert find_splits([tree / "train", tree / "Test"])[1][link] == "test"


def test_nothing_is_trained_on_a_test_folder_alone(tree):
    with pytest.raises(InputError, match="none is left to train on"):
        split_recordings([tree / "Test"])
