import math

import pytest
import torch

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.loop import Loop


def descent(updates, fault=lambda number: 1.0, **options):
    """Return the update and the weight that are kept. Each update lowers the weight by 0.1."""
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(network.weight)
    loop = Loop(network, lambda n: network.weight.sum() * fault(n), [0.1] * updates, **options)
    return loop.run(), pytest.approx(network.weight.item(), abs=1e-4)


def test_it_keeps_the_best_weights_and_stops_when_patience_runs_out():
    checked = []

    def validate(network, done):
        checked.append(done)
        return abs(network.weight.item() + 0.4)

    assert descent(50, validate=validate, validate_every=2, patience=4) == (4, -0.4)
    assert checked == [2, 4, 6, 8]


def test_the_average_forgets_faster_at_first():
    second = -0.1 - 0.1 * (1 - 2 / 11)
    assert descent(2, averaging=0.999) == (2, second)
    assert descent(2, averaging=0.1) == (2, -0.19)


def test_an_update_without_a_finite_gradient_is_skipped():
    assert descent(5, lambda number: math.nan if number == 2 else 1.0) == (5, -0.4)


@pytest.mark.parametrize(
    "options", [{"fault": lambda number: math.nan}, {"validate": lambda network, done: math.nan}]
)
def test_a_diverged_training_gives_no_weights(options):
    with pytest.raises(InputError, match="diverged"):
        descent(30, **options)
