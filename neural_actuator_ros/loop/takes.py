"""Records labelled takes from a running arm, steered by keys or by calls."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from time import monotonic

import numpy as np

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.session import SILENCE, SILENT, Session
from neural_actuator_ros.recordings.bags.folders import set_aside
from neural_actuator_ros.recordings.bags.writer import BagWriter
from neural_actuator_ros.recordings.takes import BadTake, labelled_frames, save_take
from neural_actuator_ros.signals import Interruption


class Takes:
    """Labels frames with `weight` [N] while it is marked as held. `key` gives a waiting key."""

    def __init__(
        self,
        session: Session,
        weight: float,
        key: Callable[[], str],
        say: Callable[[str], None],
        interruption: Interruption,
    ) -> None:
        self._session, self._weight = session, weight
        self._key, self._say, self._interruption = key, say, interruption
        self._recording = self._held = self._discard = self._quit = False
        if weight:
            session.set_label(np.full(3, np.nan))

    def wait_for_start(self) -> bool:
        """Return whether to record, as opposed to quit."""
        while not self._recording and self._go_on():
            pass
        return self._recording and self._go_on()

    def record(self, path: Path, duration: float, *, labelled: bool, overwrite: bool) -> str:
        """Record until told to stop, and describe the saved take; or raise `BadTake`."""
        self._discard = False
        bag = BagWriter(path)
        try:
            with bag, self._session.recording(bag):
                trouble = self._run(monotonic() + duration)
        except InputError as error:
            if bag.draft.exists():
                kept = f"The take so far is in {bag.draft}, where the next `record` finds it."
                raise InputError(f"{error} {kept}") from error
            raise
        finally:
            self._recording = False
        if self._discard or self._quit:
            shutil.rmtree(bag.draft, ignore_errors=True)
            raise BadTake("Discarded.")
        if not bag.draft.exists():
            raise BadTake(trouble or "That was too short to keep.")
        if trouble:
            raise BadTake(f"{trouble} What was recorded is in {set_aside(bag.draft, path)}.")
        take = save_take(bag.draft, path, self._session.arm, labelled=labelled, overwrite=overwrite)
        held = f", with the weight held in {labelled_frames(take)}" if self._weight else ""
        return f"{len(take)} frames{held}"

    def set_recording(self, recording: bool) -> None:
        self._recording = recording

    def set_held(self, held: bool) -> None:
        if not self._weight:
            raise InputError("There is no weight to mark. Start `record` with --payload.")
        self._held = held
        # As in NAD: the weight along z while it is held, and nothing else.
        self._session.set_label(np.array([math.nan, math.nan, -self._weight if held else math.nan]))
        self._say("  The weight is held." if held else "  The weight is down.")

    def _run(self, end: float) -> str:
        """Spin until the take ends, and return what cut it short, if anything."""
        while self._recording and monotonic() < end:
            if not self._go_on() or self._discard:
                return "Interrupted."
            if self._session.silence() > SILENCE:
                return SILENT
        return ""

    def _go_on(self) -> bool:
        self._session.spin()
        if key := self._key():
            self._session.catch_up()  # Frames from before the key come first.
        if key == "\n":
            self.set_recording(not self._recording)
        elif key == " " and self._weight:
            self.set_held(not self._held)
        elif key == "e":
            self._say(self._session.try_to_enable())
        self._discard |= key == "d"
        self._quit |= key == "q"
        return not (self._quit or self._interruption.requested)
