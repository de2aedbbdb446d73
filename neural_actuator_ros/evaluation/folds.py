"""Which recordings each fitted method may learn from, for each recording that it is scored on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from neural_actuator_ros.arm.profile import Profile, load_profile, nominal_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.evaluation.cases import Case
from neural_actuator_ros.identification.identify import identify

logger = logging.getLogger(__name__)

_MAX_FOLDS = 8
"""With more files, tasks or payloads than this, several are held out together."""


@dataclass(frozen=True)
class Fold:
    fitted: Sequence[Case]
    scored: Sequence[Case]

    @property
    def healthy(self) -> list[Case]:
        """The recordings from which to learn how a sound arm behaves."""
        return [case for case in self.fitted if not case.degraded]


def default_hold_out(cases: Sequence[Case]) -> str:
    return "split" if _has_splits(cases) else "file"


def make_folds(cases: Sequence[Case], hold_out: str) -> list[Fold]:
    """Hold out NAD's test `split`, or each `file`, `task` or `payload` in turn.

    Where there are test files and others, only the test files are scored, and never fitted on.
    """
    scored = fitted = list(cases)
    if _has_splits(cases) and hold_out != "file":
        scored = [case for case in cases if case.split == "test"]
        fitted = [case for case in cases if case.split != "test"]
    elif hold_out == "split":
        raise InputError(
            "Holding out the split takes recordings in `test` folders and others to fit on. "
            "Give both, or use --hold-out file."
        )
    if hold_out == "split":
        return [Fold(fitted, scored)]
    key = {case: getattr(case, "name" if hold_out == "file" else hold_out) for case in cases}
    if hold_out != "file" and len(set(key.values())) < 2:
        raise InputError(
            f"All the recordings have one {hold_out}, so none can be held out. "
            f"Add recordings of another {hold_out}, or use --hold-out file."
        )
    values = list(dict.fromkeys(key[case] for case in scored))
    shares = [values[first::_MAX_FOLDS] for first in range(min(len(values), _MAX_FOLDS))]
    return [
        Fold([c for c in fitted if key[c] not in held], [c for c in scored if key[c] in held])
        for held in shares
    ]


def refit_profile(fold: Fold) -> Profile:
    """Identify the arm on the fold's healthy recordings, or else return its type's default."""
    arm = fold.scored[0].recording.arm
    start = default = load_profile(arm)
    if any(has_seen(default.trained_on or None, case) is not False for case in fold.scored):
        # A fit stays near its start, so the start must not have seen them either.
        start = nominal_profile(arm)
    if fold.healthy:
        try:
            return identify([case.recording for case in fold.healthy], start).profile
        except InputError as error:
            logger.warning("Keeping the default profile for %s: %s", fold.scored[0].name, error)
    return default


def has_seen(trained_on: object, case: Case) -> bool | None:
    """Return whether a list of fingerprints has the recording's; `None` if there is no list."""
    return case.fingerprint in trained_on if isinstance(trained_on, list | tuple) else None


def _has_splits(cases: Sequence[Case]) -> bool:
    return len({case.split == "test" for case in cases}) == 2
