import os

import pytest

from neural_actuator_ros import InputError
from neural_actuator_ros.outputs import atomic_output, check_distinct


def test_a_failed_write_keeps_the_old_file_and_leaves_no_trace(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), atomic_output(path, overwrite=True) as draft:
        draft.write_text("half")
        raise OSError("disk full")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_nothing_is_replaced_without_force(tmp_path):
    path = tmp_path / "out.csv"
    with pytest.raises(InputError, match="--force"), atomic_output(path) as draft:
        draft.write_text("ours")
        path.write_text("written meanwhile")
    assert path.read_text() == "written meanwhile"


def test_a_folder_is_replaced_whole_and_never_by_a_file(tmp_path):
    path = tmp_path / "model"
    for name in ("old", "new"):
        with atomic_output(path, overwrite=True) as draft:
            draft.mkdir()
            (draft / name).touch()
    with (
        pytest.raises(InputError, match="is a folder"),
        atomic_output(path, overwrite=True) as draft,
    ):
        draft.touch()
    assert sorted(p.name for p in tmp_path.rglob("*")) == ["model", "new"]


@pytest.mark.parametrize("outputs", [["data/in.csv"], ["data"], ["a.csv", "a.csv"]])
def test_an_output_may_not_replace_a_file_in_use(tmp_path, outputs):
    with pytest.raises(InputError, match="in use"):
        check_distinct([tmp_path / name for name in outputs], [tmp_path / "data/in.csv"])


def test_a_pipe_is_not_replaced_even_by_force(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with (
        pytest.raises(InputError, match="Name a file"),
        atomic_output(pipe, overwrite=True) as draft,
    ):
        draft.touch()
    assert pipe.is_fifo()


def test_only_earlier_outputs_are_replaced_inside_an_input_folder(tmp_path):
    for name in ("take_0.mcap", "force.csv", "force.png"):
        (tmp_path / name).touch()
    check_distinct([tmp_path / name for name in ("force.csv", "force.png", "new.yaml")], [tmp_path])
    with pytest.raises(InputError, match="in use"):
        check_distinct([tmp_path / "take_0.mcap"], [tmp_path])
