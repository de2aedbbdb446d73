"""The user's arms, one folder each, and the choice of a profile for an arm."""

import hashlib
import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.identity import is_identity
from neural_actuator_ros.arm.profile import Profile, load_profile, names_default, save_profile
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output, unused_name

logger = logging.getLogger(__name__)

_TELLING_BYTES = 65_536  # at a file's start; no two recordings share as many


@dataclass(frozen=True)
class ProfileChoice:
    """A profile, and why it is the one.

    Attributes:
        path: Its file, or `None` for the arm type's default.
        identity: That of the arm which it is used for; empty if unknown.
    """

    profile: Profile
    path: Path | None
    identity: str

    @property
    def account(self) -> str:
        if self.path:
            return f"Using the profile {self.path}."
        reason = f": none is stored for the arm {self.identity}" if self.identity else ""
        return f"Using the default {self.profile.robot} profile{reason}."

    @property
    def findings(self) -> list[Finding]:
        if not self.path and (kind := identified_as(self.identity)) not in ("", self.profile.robot):
            text = (
                f"This arm was identified as an {kind}, and is now taken for an "
                f"{self.profile.robot}, so forces may be wrong. Give --robot {kind}."
            )
            return [Finding(Level.WARN, Code.OTHER_ARMS_PROFILE, text)]
        if "" in (self.identity, self.profile.identity) or self.identity == self.profile.identity:
            return []
        remedy = "Run `neural-actuator identify` on this arm."
        if (own := profile_path(self.identity)).exists() and own != self.path:
            remedy = "Name no profile, and this arm's own is used."
        text = (
            f"{self.path} is the profile of another arm, or of this one under another calibration "
            f"({self.profile.identity}, not {self.identity}), so forces may be wrong. {remedy}"
        )
        return [Finding(Level.WARN, Code.OTHER_ARMS_PROFILE, text)]

    def announce(self) -> Profile:
        """Log the choice, and return the profile."""
        logger.info("%s", self.account)
        for finding in self.findings:
            logger.warning("%s", finding.text)
        return self.profile


def choose_profile(arm: ArmType, identity: str, given: str | Path | None = None) -> ProfileChoice:
    """Return the profile that is given, or else the arm's stored one, or else the default."""
    if not given and identity and profile_path(identity).exists():
        given = profile_path(identity)
    path = Path(given).expanduser() if given and not names_default(given) else None
    return ProfileChoice(load_profile(arm, path), path, identity if path or not given else "")


def arm_folder(identity: str) -> Path:
    """Return where everything about one arm is kept. The folder may not exist yet."""
    return arms_folder() / identity


def profile_path(identity: str) -> Path:
    return arm_folder(identity) / "profile.yaml"


def identified_as(identity: str) -> str:
    """Return the arm type under which these servos' profile was last stored, or nothing."""
    stored = arms_folder().glob(f"*-{identity.rpartition('-')[2]}/profile.yaml")
    newest = max(stored, key=lambda path: path.stat().st_mtime, default=None)
    return newest.parent.name.rpartition("-")[0] if newest else ""


def store_profile(profile: Profile) -> Path | None:
    """Make this its arm's profile. Return where the one that it replaces is kept, if any."""
    path, previous = profile_path(profile.identity), None
    if path.exists():
        with atomic_output(previous := unused_name(path, "previous")) as draft:
            shutil.copy2(path, draft)
    save_profile(profile, path, overwrite=True)
    return previous


def note_recording(file: Path, identity: str) -> None:
    """Remember the arm of a file whose format has no place for that. Copies are known too."""
    try:
        (folder := arm_folder(identity) / "recordings").mkdir(parents=True, exist_ok=True)
        (folder / _digest(file)).touch()
    except OSError as error:
        logger.warning("Cannot note the arm of %s (%s), so it will need --profile.", file, error)


def recorded_by(arm: ArmType, file: Path) -> str:
    """Return the identity that was noted for a file, or nothing."""
    try:
        found = [note.parents[1].name for note in arms_folder().glob(f"*/*/{_digest(file)}")]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check it.") from error
    return found[0] if len(found) == 1 and is_identity(arm, found[0]) else ""


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.sha256(stream.read(_TELLING_BYTES)).hexdigest()[:32]


def arms_folder() -> Path:
    usual = user_config_path("neural_actuator_ros", appauthor=False)
    return Path(os.environ.get("NEURAL_ACTUATOR_CONFIG") or usual).expanduser() / "arms"
