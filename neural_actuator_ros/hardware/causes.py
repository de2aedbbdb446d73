"""Turns the diagnostics of each joint into one message for each cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from neural_actuator_ros.arm.status import Code, Finding, Level, Status

# Each servo measures the one supply a little differently, and so words it differently.
_OF_THE_SUPPLY = {Code.SUPPLY, Code.SUPPLY_SAG, Code.OTHER_SUPPLY}


def by_cause(statuses: Iterable[Status], joints: Sequence[str]) -> list[Status]:
    """Return one status for each thing that is wrong, worst first, named after all it affects."""
    groups: dict[object, list[Status]] = defaultdict(list)
    for status in statuses:
        told: dict[str, list[Finding]] = defaultdict(list)
        for finding in status.findings:
            told[finding.text].append(finding)
        for text, findings in (told or {status.message: []}).items():
            level = max((finding.level for finding in findings), default=status.level)
            part = Status(status.name, level, text, findings=tuple(findings))
            of_supply = part.codes and part.codes <= _OF_THE_SUPPLY
            groups[level, frozenset(part.codes) if of_supply else text].append(part)
    causes = []
    for first, *others in groups.values():
        names = list(dict.fromkeys(part.name for part in (first, *others)))
        if others and set(joints) <= set(names):
            names = [name for name in names if name not in joints] + ["all joints"]
        if first.level:
            causes.append(Status(", ".join(names), first.level, first.message, {}, first.findings))
    return sorted(causes, key=lambda cause: (cause.level is not Level.ERROR, cause.level))
