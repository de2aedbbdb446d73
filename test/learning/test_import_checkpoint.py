"""With checkpoints laid out as the authors describe theirs, and a forward pass written apart."""

import collections
import json
import pickle
import sys
import types

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.array_pickle import load_arrays
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.sensing.networks.neural_actuator.trained import TrainedNetwork
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator


def flax_tree(features, joints, seed=0):
    random = np.random.default_rng(seed)

    def normal(scale, *shape):
        return scale * random.standard_normal(shape, dtype=np.float32)

    def denses(*shapes):
        return {
            f"Dense_{n}": {
                "kernel": normal(rows**-0.5, rows, columns),
                "bias": normal(0.1, columns),
            }
            for n, (rows, columns) in enumerate(shapes)
        }

    def norm():
        return {"scale": 1 + normal(0.1, 192), "bias": normal(0.1, 192)}

    torque, force = [(192, 96), (96, 192), (192, joints)], [(192, 192), (192, 3), (192, 1)]
    tree = denses((features, 192), *torque, *force, (192, 96), (96, joints))
    tree["LearnablePositionalEncoding_0"] = {"pos_embedding": normal(0.5, 16, 192)}
    tree["LayerNorm_0"] = norm()
    for layer in range(4):
        tree[f"TransformerEncoderLayer_{layer}"] = {
            "LayerNorm_0": norm(),
            "LayerNorm_1": norm(),
            "GatedMultiHeadAttention_0": denses((192, 384), *[(192, 192)] * 3),
            **denses((192, 384), (384, 192)),
        }
    return tree


def forward(tree, window):
    """Return torque, force, gate and condition for one window of shape (9, features)."""

    def dense(node, number, x):
        return x @ node[f"Dense_{number}"]["kernel"] + node[f"Dense_{number}"]["bias"]

    def norm(node, x):
        centred = x - x.mean(-1, keepdims=True)
        return centred / np.sqrt(x.var(-1, keepdims=True) + 1e-6) * node["scale"] + node["bias"]

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    def silu(x):
        return x * sigmoid(x)

    x = dense(tree, 0, window) + tree["LearnablePositionalEncoding_0"]["pos_embedding"][:9]
    for layer in (tree[f"TransformerEncoderLayer_{n}"] for n in range(4)):
        attention, normed = layer["GatedMultiHeadAttention_0"], norm(layer["LayerNorm_0"], x)
        query, gate = np.split(dense(attention, 0, normed), 2, axis=1)
        key, value = dense(attention, 1, normed), dense(attention, 2, normed)
        heads = []
        for head in (slice(start, start + 48) for start in range(0, 192, 48)):
            weights = np.exp(query[:, head] @ key[:, head].T / np.sqrt(48))
            heads.append(weights / weights.sum(1, keepdims=True) @ value[:, head])
        x = x + dense(attention, 3, np.hstack(heads) * sigmoid(gate))
        y = dense(layer, 0, norm(layer["LayerNorm_1"], x))
        x = x + dense(layer, 1, y / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (y + 0.044715 * y**3))))
    summary = norm(tree["LayerNorm_0"], x).mean(0)
    trunk = silu(dense(tree, 4, summary))
    gate = sigmoid(dense(tree, 6, trunk))[0]
    return (
        dense(tree, 3, silu(dense(tree, 2, silu(dense(tree, 1, summary))))),
        gate * dense(tree, 5, trunk),
        gate,
        sigmoid(dense(tree, 8, silu(dense(tree, 7, summary)))),
    )


def save(tmp_path, checkpoint, protocol=4):
    (path := tmp_path / "best.pkl").write_bytes(pickle.dumps(checkpoint, protocol))
    return path


def run_import(tmp_path, checkpoint, *options):
    pytest.importorskip("torch")
    path = save(tmp_path, checkpoint)
    return main(["import-checkpoint", str(path), "--out", str(tmp_path / "model"), *options])


def test_estimate_and_evaluate_give_the_checkpoints_own_numbers(tmp_path):
    arm, file, model = load_arm_type("so101"), tmp_path / "free.csv", str(tmp_path / "model")
    write_nad(record(make_scenario("free", arm), Simulator(arm), duration=0.5), file)
    table = np.genfromtxt(file, delimiter=",", names=True)
    goal, position, *rest = (
        np.column_stack([table[f"{name}{joint}"] for joint in range(1, 7)])
        for name in ("goal_pos", "pos", "load", "vel", "volts", "temp")
    )
    features = np.hstack([goal, position, *rest, goal - position])
    mean, std = features.mean(0) + 0.1, features.std(0) + 0.005
    tree = flax_tree(42, 6)
    checkpoint = {"params": {"params": tree}, "feature_mean": mean, "feature_std": std}
    assert run_import(tmp_path, checkpoint | {"epoch": np.int64(7)}) == 0

    assert main(["estimate", str(file), "--model", model, "--out", str(tmp_path / "o.csv")]) == 0
    history = np.vstack([np.zeros((8, 42)), np.clip((features - mean) / std, -10, 10)])
    expected = [forward(tree, history[row : row + 9])[1] for row in range(len(features))]
    estimated = np.loadtxt(tmp_path / "o.csv", delimiter=",", skiprows=1)[:, 1:4]
    np.testing.assert_allclose(estimated, expected, atol=1e-4)

    assert main(["evaluate", str(file), "--model", model, "--out", str(tmp_path / "out")]) == 0
    methods = json.loads((tmp_path / "out/results.json").read_text())["methods"]
    live, rollout = methods[model], methods[f"{model} (rollout)"]
    assert live["scores"]["force_mae"] == pytest.approx(np.abs(expected[:-1]).mean(), abs=1e-4)
    assert live["seen"] == rollout["seen"] == "unknown"
    assert rollout["scores"]["worst_joint_mae"] > 0
    assert list((tmp_path / "out").glob("torque-*rollout.png"))


@pytest.mark.parametrize(
    ("robot", "features", "joints", "option"),
    [("omx", 36, 5, "--condition"), ("franka", 52, 7, "--coupled")],
)
def test_every_head_of_the_moving_average(tmp_path, robot, features, joints, option):
    tree = flax_tree(features, joints, seed=1)
    checkpoint = {"params": {"params": flax_tree(features, joints)}, "ema_params": {"params": tree}}
    assert run_import(tmp_path, checkpoint, "--ema", option) == 0
    arm = load_arm_type(robot)
    network = TrainedNetwork(read_model_folder(tmp_path / "model", arm), arm)
    window = np.random.default_rng(0).normal(size=(9, features))
    outputs, expected = network(window), forward(tree, window)
    np.testing.assert_allclose(outputs.torque, expected[0], atol=1e-4)
    if option == "--condition":
        assert outputs.condition[2] == pytest.approx(expected[3][2], abs=1e-4)
        assert np.isnan([outputs.condition[0], *outputs.force]).all()
    else:
        np.testing.assert_allclose(np.hstack(outputs[1:3]), np.hstack(expected[1:3]), atol=1e-4)
    assert (network.coupled, network.residual) == (option == "--coupled", False)
    assert network.encoder.normalization.clip == np.inf


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda c: None, ["--ema"], "Leave out --ema"),
        (lambda c: None, ["--robot", "omx"], "which robot"),
        (lambda c: c.update(feature_mean=np.zeros(3)), [], "42 numbers"),
        (lambda c: c["params"]["params"].pop("Dense_8"), [], "not laid out"),
        (lambda c: c["params"]["params"].pop("Dense_0"), [], "42 for the so101"),
        (lambda c: c["params"]["params"]["Dense_1"]["bias"].fill(np.nan), [], "NaN"),
    ],
)
def test_a_wrong_checkpoint_is_named(tmp_path, capsys, spoil, options, message):
    spoil(checkpoint := {"params": {"params": flax_tree(42, 6)}})
    assert run_import(tmp_path, checkpoint, *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_arrays_survive_each_protocol_and_layout(tmp_path, protocol):
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3)
    arrays = {"c": matrix, "f": matrix.T, "big": matrix.astype(">f8"), "scalar": np.float32(2)}
    loaded = load_arrays(save(tmp_path, arrays, protocol))
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name], array)


def test_jax_arrays_load_without_jax(tmp_path, monkeypatch):
    def _reconstruct_array(*_):
        pytest.fail("the pickle's function ran")

    class JaxArray:
        def __reduce__(self):
            return _reconstruct_array, (*np.arange(3.0).__reduce__(), {"weak_type": False})

    _reconstruct_array.__module__ = "jax._src.array"
    _reconstruct_array.__qualname__ = "_reconstruct_array"
    for name in ("jax", "jax._src", "jax._src.array"):
        monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
    sys.modules["jax._src.array"]._reconstruct_array = _reconstruct_array
    assert load_arrays(save(tmp_path, {"a": JaxArray()}))["a"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (collections.Counter("harmless"), "collections.Counter"),
        (np.zeros, "zeros"),
        (np.array([None]), "type 'O8'"),
    ],
)
def test_anything_but_arrays_of_numbers_is_refused(tmp_path, value, name):
    with pytest.raises(InputError, match=f"{name}.*only arrays"):
        load_arrays(save(tmp_path, {"params": value}))


@pytest.mark.parametrize("content", [b"", b"version 1\n", pickle.dumps(np.zeros(99))[:-50]])
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "best.pkl").write_bytes(content)
    with pytest.raises(InputError, match="no whole pickle"):
        load_arrays(tmp_path / "best.pkl")
