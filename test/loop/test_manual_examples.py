"""The manual's page on behaviours, run as the one program that it says it is."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "behaviours.md"


def test_the_examples_run_on_the_simulated_arm():
    printed, names = [], {}
    names["print"] = lambda *values: printed.append(values)
    try:
        for example in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
            exec(example, names)
    finally:
        names["arm"].close()
    for name in ("table", "wiped", "grip", "weight", "guided"):
        assert names[name].ok, names[name].reason
    touched, pressed, gripped, weighed, felt, guided = printed
    assert touched[1] == pytest.approx(0.0, abs=0.005)
    assert pressed[1][2] == pytest.approx(3.0, abs=1.0)
    assert gripped[1:] == (pytest.approx(0.025, abs=0.004), pytest.approx(4.0, abs=1.0), True)
    assert weighed[1] == pytest.approx(0.15, abs=0.03)
    assert felt[0] == pytest.approx([0.0, 2.0, 0.0], abs=1.0)
    assert guided[1] == pytest.approx([0.25, 0.1, 0.15], abs=0.03)
