"""The small network of a `learned-filter` folder, which says how far to trust each joint.

Friction laws fail in ways that are hard to write down and easy to recognise: just after a
reversal, in stick-slip, while the links ring. The network sees only a joint's recent motion and
gives the size of its torque error, so it can weigh the evidence and cannot invent a force.
"""

import math

import numpy as np

from neural_actuator_ros.physics.compiling import Record, jitable, record
from neural_actuator_ros.sensing.mechanics import HISTORY_SIZE
from neural_actuator_ros.sensing.networks.model_folder import WEIGHTS, ModelFolder

KIND = "learned-filter"
LAYERS = ("first", "second", "last")
WIDTH = 32
LOG_ERROR_RANGE = (-1.5, 3.0)

_LAYER = (np.float32, WIDTH)
NETWORK = record(
    loaded=bool,
    scale=(float, HISTORY_SIZE),
    first=(np.float32, (HISTORY_SIZE + 1, WIDTH)),  # a row for each input, and then the bias
    second=(np.float32, (WIDTH + 1, WIDTH)),
    last=(np.float32, (WIDTH + 1, 1)),
    hidden=_LAYER,
    output=_LAYER,
)


def load_network(network: Record, folder: ModelFolder) -> None:
    weights = folder.weights()
    try:
        network["scale"] = folder.normalization()["scale"]
        for name in LAYERS:
            network[name] = np.vstack([weights[f"{name}.weight"].T, weights[f"{name}.bias"]])
    except (KeyError, ValueError) as error:
        raise folder.damaged(WEIGHTS, error) from error
    network["loaded"] = True


@jitable
def log_error(network: Record, history: Record) -> float:
    """Return the logarithm of a joint's error, relative to its `torque_noise`."""
    hidden, output = network.hidden, network.output
    for unit in range(WIDTH):
        hidden[unit], output[unit] = network.first[HISTORY_SIZE, unit], network.second[WIDTH, unit]
    for row in range(HISTORY_SIZE):
        scaled = history[row] * network.scale[row]
        # asinh, for which the C library takes several times as long.
        value = np.float32(math.copysign(math.log(abs(scaled) + math.sqrt(scaled**2 + 1)), scaled))
        for unit in range(WIDTH):
            hidden[unit] += value * network.first[row, unit]
    for row in range(WIDTH):
        value = max(hidden[row], np.float32(0))
        for unit in range(WIDTH):
            output[unit] += value * network.second[row, unit]
    result = network.last[WIDTH, 0]
    for unit in range(WIDTH):
        result += max(output[unit], np.float32(0)) * network.last[unit, 0]
    return min(max(result, LOG_ERROR_RANGE[0]), LOG_ERROR_RANGE[1])
