"""The view of a running arm: it shows the present, and carries out the tabs' orders."""

import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from time import monotonic

from neural_actuator_ros.behaviours.sweep import Sweep, check_servos, plan_sweep
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.controls import Controls
from neural_actuator_ros.loop.session import FRESH, Session
from neural_actuator_ros.loop.worker import Worker
from neural_actuator_ros.outputs import unused_name
from neural_actuator_ros.recordings.bags.writer import new_bag
from neural_actuator_ros.recordings.takes import new_recording
from neural_actuator_ros.views.browser.picture import describe, picture
from neural_actuator_ros.views.browser.server import PERIOD, Order, Server, Tab

_MOTIONS = ("weigh", "guide", "identify", "enable")
_STOPPED = "Stopped. The arm holds until you press Enable."
_PUSH = 4.0  # N
_PUSHES = ("off", f"0 0 {-_PUSH}", f"0 0 {_PUSH}", f"0 {_PUSH} 0", f"{-_PUSH} 0 0")


class _Ended(InputError):
    """The motion is no longer wanted."""


class _Take:
    """A recording under way. `stop` belongs in the session's thread, and `save` in any."""

    def __init__(self, session: Session, path: Path) -> None:
        self._path, self._listening = path, ExitStack()
        with ExitStack() as stack:
            bag = stack.enter_context(new_recording(path, session.arm, overwrite=False))
            self._listening.enter_context(session.recording(bag))
            self._file = stack.pop_all()

    def stop(self) -> None:
        with self._file as file:  # After an error, this keeps what there is.
            self._listening.close()
            self._file = file.pop_all()

    def save(self) -> str:
        try:
            self._file.close()
        except (InputError, OSError) as error:
            return str(error)
        return f"Saved {self._path}."


class LiveBrowser:
    """Call `update` from the session's thread, as often as you like. It returns after a motion.

    Args:
        hardware: "sim", "serial" or "replay".
        go_on: Is called during a motion, and returns whether the program still runs.
    """

    def __init__(
        self,
        session: Session,
        controls: Controls,
        hardware: str,
        go_on: Callable[[], bool],
        port: int = 0,
    ) -> None:
        self._session, self._controls, self._go_on = session, controls, go_on
        self._orders: deque[tuple[Tab, Order]] = deque()
        self._doing = self._message = self._ending = self._alarm = ""
        self._ordering, self._stopping = threading.Lock(), threading.Lock()
        self._due, self._push, self._weight = 0.0, 0, 0.0
        self._mover = self._pusher = self._recorder = Tab()
        self._take: _Take | None = None
        self._saver = Worker()
        self._saving: deque[Future[str]] = deque()
        self._fit: tuple[subprocess.Popen[bytes], Path] | None = None
        self._actions: dict[str, Callable[[Tab, float], str]] = {"tare": self._tare}
        if hardware != "replay":
            self._actions |= {"enable": self._enable, "record": self._record}
            self._actions |= {"weigh": self._weigh, "guide": self._guide}
            self._actions |= {"identify": self._identify}
        if hardware == "sim":
            self._actions |= {"push": self._set_push, "weight": self._set_weight}
        setup = {"arm": describe(session.arm), "can": [*self._actions, "stop"]}
        title = f"{session.arm.name}, {'simulated' if hardware == 'sim' else hardware}"
        self.server = Server(setup | {"title": title}, self._receive, port)

    def close(self) -> None:
        self.server.close()
        if self._fit:
            self._fit[0].terminate()
            self._fit[0].wait()
        if self._take:
            self._attempt(self._record, self._recorder, 0)
            print(self._message)
        self._saver.close()
        for saving in self._saving:
            print(saving.result())

    def update(self) -> None:
        if self._take and not self._recorder.open:
            self._attempt(self._record, self._recorder, 0)
        if self._saving and self._saving[0].done():
            self._message = self._saving.popleft().result()
        if self._push and not self._pusher.open:
            self._attempt(self._set_push, Tab(), 0)
        if self._fit and self._fit[0].poll() is not None:
            self._report_fit(*self._fit)
        self._show()
        with self._ordering:
            if not self._orders:
                return
            tab, order = self._orders.popleft()
            if not self._doing:  # Any stop from here on came after this order, and outranks it.
                self._ending = ""
        if order.do in _MOTIONS and not order.confirmed:
            self._message = "That moves the arm, so it needs a confirmation."
        elif order.do in _MOTIONS and self._doing:
            self._message = "The arm is busy. End what it does first."
        elif tab.open and order.do in self._actions:
            self._attempt(self._actions[order.do], tab, order.value)

    def _receive(self, tab: Tab, order: Order) -> None:
        """A stop waits for nothing, not even for the session's thread."""
        if order.do not in ("stop", "end"):
            self._orders.append((tab, order))
            return
        with self._ordering:
            self._orders.clear()
            self._ending = "Stopped." if order.do == "stop" else "Ended."
        if order.do == "stop":
            with self._stopping:
                self._alarm = "Stopping…"
                try:
                    self._controls.stop()
                    self._message, self._alarm = _STOPPED, ""
                except InputError as error:
                    self._alarm = str(error)  # No other message may hide that.

    def _attempt(self, action: Callable[[Tab, float], str], tab: Tab, value: float) -> None:
        try:
            self._message = action(tab, value)
        except (InputError, OSError) as error:
            self._message = str(error)

    def _show(self) -> None:
        session = self._session
        if not self.server.tabs or monotonic() < self._due:
            return
        self._due = monotonic() + 0.8 * PERIOD
        if not (snapshot := session.snapshot()):
            return
        statuses = [
            s for part in ("hardware", "estimator") for s in session.statuses(part).values()
        ]
        stale, cycle = session.silence() > FRESH, snapshot.cycle
        shown = picture(session.arm, cycle.frame, None if stale else cycle.estimate, statuses)
        self.server.state = shown | {
            "stale": stale,
            "doing": self._doing,
            "message": self._alarm or self._message,
            "recording": self._take is not None,
            "push": self._push,
            "weight": self._weight,
        }

    @contextmanager
    def _moving(self, tab: Tab, what: str) -> Iterator[None]:
        self._mover, self._doing, self._message = tab, what, ""
        try:
            self._progress()
            yield
        finally:
            self._doing = ""

    def _progress(self) -> None:
        self.update()
        if not self._mover.open:
            raise _Ended("The tab that started the motion is gone, so the arm holds.")
        if self._ending or not self._go_on():
            raise _Ended(f"{self._ending} The arm holds.")

    def _enable(self, tab: Tab, _: float) -> str:
        with self._stopping:
            if self._ending:
                return self._message
            self._controls.clear_stop()
            self._alarm = ""
        told = self._session.try_to_enable()
        return _STOPPED if self._ending == "Stopped." else told

    def _tare(self, tab: Tab, _: float) -> str:
        if self._doing:  # The behaviour would take the change for a push.
            raise InputError("The arm is busy. End what it does first.")
        self._controls.tare()
        return "The present force now reads zero."

    def _weigh(self, tab: Tab, _: float) -> str:
        with self._moving(tab, "Weighing"):
            weight = self._controls.weigh(self._progress)
        if not weight.ok:
            return weight.reason
        return f"It weighs {round(1000 * weight.mass)} ± {1000 * weight.sigma:.0f} g."

    def _guide(self, tab: Tab, _: float) -> str:
        with self._moving(tab, "Following your hand"):
            return f"The guiding has ended. {self._controls.guide(self._progress)}"

    def _record(self, tab: Tab, on: float) -> str:
        if self._take and not on:
            take, self._take = self._take, None
            take.stop()
            self._saving.append(self._saver.submit(take.save))
            return "Saving the take…"
        if on and not self._take:
            if self._doing == "Sweeping":
                raise InputError("The sweep is being recorded already.")
            self._take, self._recorder = _Take(self._session, _new_path("csv")), tab
        return self._message if self._doing else ""

    def _identify(self, tab: Tab, _: float) -> str:
        session, arm = self._session, self._session.arm
        if self._take or self._fit:
            raise InputError("A take or a fit is under way. Identify once it has ended.")
        with self._moving(tab, "Sweeping"):
            check_servos(arm, session.statuses("hardware"))
            session.take_over()
            sweep = Sweep(arm, plan_sweep(arm, session.frame().position, *session.limits))
            self._progress()
            self._message = f"The sweep takes {sweep.motion.duration:.0f} s."
            folder = _new_path("identify")
            with new_bag(folder / "sweep", overwrite=False) as bag, session.recording(bag):
                if not (outcome := session.perform(sweep, self._progress)):
                    raise InputError(f"The sweep stopped. {outcome.reason}")
        # In another process, since a fit in this one would hold up the arm loop.
        command = [sys.executable, "-m", "neural_actuator_ros", "identify", "sweep"]
        with (folder / "report.txt").open("wb") as report:
            command += ["--robot", str(arm.path.resolve())]
            self._fit = subprocess.Popen(command, cwd=folder, stdout=report, stderr=report), folder
        return "The sweep is over. Fitting the profile…"

    def _report_fit(self, fit: "subprocess.Popen[bytes]", folder: Path) -> None:
        self._fit = None
        after = "The fit failed." if fit.returncode else "Start the arm again to use the profile."
        report = (folder / "report.txt").read_text(errors="replace")
        self._message = f"{report}\nThe files are in {folder}. {after}"

    def _set_push(self, tab: Tab, way: float) -> str:
        if way not in range(len(_PUSHES)):
            raise InputError("There is no such push.")
        self._push, self._pusher = int(way), tab
        self._controls.arrange(f"push {_PUSHES[self._push]}")
        return self._message

    def _set_weight(self, tab: Tab, mass: float) -> str:
        self._controls.arrange(f"payload {mass}")
        self._weight = mass
        return self._message


def _new_path(suffix: str) -> Path:
    return unused_name(Path("takes", f"{datetime.now():%Y-%m-%d_%H-%M-%S}").absolute(), suffix)
