"""Which value of a dataset's state and action is which joint's."""

import re
from collections import defaultdict

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.layout import ACTION, INFO, SIDES, STATE

_NUMBERED = re.compile(r"(|.*?[_./-])(?:motor|joint|servo|axis|state|action|[jmq])?[_ -]?(\d+)")


def joint_columns(dataset: Dataset, arm: ArmType) -> dict[str, tuple[list[int], list[int]]]:
    """Return the places of each arm's joints in the state and the action, by prefix."""
    given = {key: value_names(dataset, key, arm) for key in (STATE, ACTION)}
    state, action = (_as_joints(names, arm) for names in given.values())
    first, columns = arm.joint_names[0], {}
    for prefix in [name.removesuffix(first) for name in state if name.endswith(first)] or [""]:
        wanted = [prefix + joint for joint in arm.joint_names]
        for key, names in ((STATE, state), (ACTION, action)):
            if missing := [name for name in wanted if name not in names]:
                raise InputError(
                    f"In {dataset.root}, '{key}' has no {missing[0]}, only "
                    f"{', '.join(given[key])}. If those are joints, name them "
                    f"{', '.join(arm.joint_names)} in {INFO}. If not, record in joint space: "
                    "force needs every joint's position and goal."
                )
        columns[prefix] = [state.index(n) for n in wanted], [action.index(n) for n in wanted]
    return columns


def value_names(dataset: Dataset, key: str, arm: ArmType) -> list[str]:
    """Return the name of each value in the state or the action."""
    feature = dataset.features[key]
    names = feature.names
    if isinstance(names, dict) and len(names) == 1:  # Early datasets nest them under "motors".
        (names,) = names.values()
    if isinstance(names, list) and [len(names)] == feature.shape:
        return [str(name) for name in names]
    if len(feature.shape) == 1 and (in_order := _in_order(feature.shape[0], "", arm)):
        return [f"{name}.pos" for name in in_order]
    raise InputError(
        f"{dataset.root / INFO} does not name each value of '{key}'. Add its `names`, "
        f"such as {', '.join(f'{name}.pos' for name in arm.joint_names)}."
    )


def _as_joints(given: list[str], arm: ArmType) -> list[str]:
    """Give the arm's own names to joints that are numbered from the base, from 0 or from 1."""
    names = [name.removesuffix(".pos") for name in given]
    if any(name.endswith(arm.joint_names[0]) for name in names):
        return names
    runs = defaultdict(list)
    for place, name in enumerate(names):
        if match := _NUMBERED.fullmatch(name.lower()):
            runs[match[1]].append((int(match[2]), place))
    for prefix, run in runs.items():
        numbers, places = zip(*sorted(run), strict=True)
        if numbers[0] < 2 and numbers == tuple(range(numbers[0], numbers[0] + len(run))):
            named_last = prefix + arm.joint_names[-1] in names
            own = _in_order(len(run) + named_last, prefix, arm)
            for place, name in zip(places, own, strict=False):
                names[place] = name
    return names


def _in_order(count: int, prefix: str, arm: ArmType) -> list[str]:
    """Return the joints of one arm, or of the left and the right, if there are so many."""
    sides = {len(arm.joints): [""], 2 * len(arm.joints): [f"{side}_" for side in SIDES]}
    return [prefix + side + name for side in sides.get(count, []) for name in arm.joint_names]
