"""An arm as a pair of scales: what one weighing leaves for the next."""

from dataclasses import replace
from numbers import Real

from neural_actuator_ros.arm.profile import rescaled
from neural_actuator_ros.arm.store import ProfileChoice, profile_path, store_profile
from neural_actuator_ros.behaviours.behaviour import Outcome
from neural_actuator_ros.behaviours.lift import MAX_MASS
from neural_actuator_ros.behaviours.weigh import Weigh, Weight
from neural_actuator_ros.behaviours.weighing import Reading, net_mass
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.arm_model import ArmModel

_LEAST_KNOWN = 0.1  # kg; a lighter one would fix the scale no better than it is known
_MOST_CHANGE = 1.35


class Scales:
    """Keeps the tare and the scale. Perform what `prepare` gives, then `finish` its outcome.

    Both are too slow for the loop's thread.
    """

    def __init__(self, model: ArmModel, choice: ProfileChoice) -> None:
        self.model, self._choice = model, choice
        self._tare: Reading | None = None

    def prepare(self, tare: bool = False, known_mass: float | None = None) -> Weigh:
        if tare not in (True, False):
            raise InputError(f"tare is {tare!r}. Give True or False.")
        if known_mass is not None:
            if tare:
                raise InputError("Tare first, without the known mass. Then weigh that.")
            if not (isinstance(known_mass, Real) and _LEAST_KNOWN <= known_mass <= MAX_MASS):
                raise InputError(
                    f"The known mass is {known_mass!r}. Use one of {_LEAST_KNOWN} to {MAX_MASS} kg."
                )
        return Weigh(self.model, None if tare else self._tare)

    def finish(
        self, outcome: Outcome, tare: bool = False, known_mass: float | None = None
    ) -> Weight:
        """Take the arguments that `prepare` got. A tare gives the mass that it takes off."""
        if not (isinstance(outcome, Weight) and outcome.reading):
            return Weight(False, outcome.reason)
        if tare:
            self._tare = outcome.reading
            return replace(outcome, reason="Tared.")
        return outcome if known_mass is None else self._calibrate(outcome, known_mass)

    def _calibrate(self, weight: Weight, known: float) -> Weight:
        assert weight.reading is not None
        model = self.model
        if not known / _MOST_CHANGE < weight.mass < known * _MOST_CHANGE:
            return Weight(
                False,
                f"The load weighs about {weight.mass:.3f} kg, too far from {known:g} kg, so the "
                "scale is unchanged. Check the mass and the tare, or run `identify` on this arm.",
            )
        factor = known / weight.mass
        error = net_mass(model, weight.reading, self._tare, scale_error=0.0)[1] / weight.mass
        profile = replace(rescaled(model.profile, factor), scale_error=error)
        self.model = ArmModel(model.arm, profile, model.limits, model.servos.p_gain)
        self._tare = self._tare and self._tare.times(factor)
        reason = f"The scale has changed by {factor - 1:+.1%}. {self._keep()}"
        return Weight(True, reason, known, error * known, weight.reading.times(factor))

    def _keep(self) -> str:
        identity, given = self._choice.identity, self._choice.path
        if not identity or given not in (None, path := profile_path(identity)):
            return "It holds until the arm is closed, since its stored profile is not in use."
        try:
            previous = store_profile(replace(self.model.profile, identity=identity))
        except (InputError, OSError) as error:
            return f"It holds until the arm is closed, since it cannot be stored: {error}"
        return f"It is stored in {path}" + (f", and the old in {previous}." if previous else ".")
