"""The manual's walkthrough of acting on force, run as one program."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "start-force.md"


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
    (start,), (felt,), *_, (_, end) = printed
    assert start == pytest.approx([0.31, 0.0, 0.15], abs=0.011)
    assert felt == pytest.approx([0.0, 2.0, 0.0], abs=1.0)
    assert names["table"].position[2] == pytest.approx(0.0, abs=0.005)
    assert names["wiped"].force[2] == pytest.approx(3.0, abs=1.0)
    assert names["grip"].width == pytest.approx(0.025, abs=0.004)
    assert names["grip"].force == pytest.approx(4.0, abs=1.0)
    assert names["weight"].mass == pytest.approx(0.15, abs=0.03)
    assert end == pytest.approx([0.25, 0.1, 0.15], abs=0.03)
