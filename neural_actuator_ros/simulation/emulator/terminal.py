"""An emulated arm's bus as a serial device: a pseudo-terminal behind a symbolic link."""

import os
import select
import termios
import time
import tty
from pathlib import Path

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.emulator.arm import EmulatedArm

_SLOW_SPEEDS = {termios.B9600, termios.B57600, termios.B115200}


class Terminal:
    """The cable between a driver and `arm`. Without `wire_timing`, replies come at once."""

    def __init__(
        self, arm: EmulatedArm, link: Path, *, overwrite: bool = False, wire_timing: bool = True
    ) -> None:
        self.arm, self.link = arm, link
        self._wire_timing = wire_timing
        self._ends: tuple[int, int] | None = None
        self._back_at = 0.0
        # A link that leads nowhere is what a killed emulator leaves. A file is never replaced.
        if link.is_symlink() and (overwrite or not link.exists()):
            link.unlink()
        if os.path.lexists(link):
            remedy = "Pass --force to replace it" if link.is_symlink() else "Choose another path"
            raise InputError(f"{link} already exists. {remedy}.")
        self._plug_in()

    @property
    def descriptors(self) -> list[int]:
        """What to wait on for a request; nothing while unplugged."""
        return [self._ends[0]] if self._ends else []

    def unplug(self, duration: float) -> None:
        """Take the device away for `duration` [s] of the arm's time. The servos stay powered."""
        self._back_at = self.arm.time + duration
        if self._ends:
            if self.link.is_symlink() and str(self.link.readlink()) == self._device:
                self.link.unlink()
            for end in self._ends:
                os.close(end)
            self._ends = None
            self.arm.bus.fall_idle()

    def close(self) -> None:
        self.unplug(float("inf"))

    def serve(self, arrival: float | None = None) -> None:
        """Answer whatever has come in, the first byte of it at `arrival` on the monotonic clock."""
        if not self._ends and self.arm.time >= self._back_at:
            self._plug_in()
        if not self._ends or not select.select(self.descriptors, [], [], 0)[0]:
            return
        ours, theirs = self._ends
        request = os.read(ours, 4096)
        if termios.tcgetattr(theirs)[tty.OSPEED] in _SLOW_SPEEDS:
            return  # At another baud rate the servos hear only noise.
        reply, busy = self.arm.bus.respond(request)
        if reply and self._wire_timing:
            time.sleep(max((arrival or time.monotonic()) + busy - time.monotonic(), 0.0))
        try:
            os.write(ours, reply)
        except BlockingIOError:
            termios.tcflush(theirs, termios.TCIFLUSH)  # Nobody has been reading.

    def _plug_in(self) -> None:
        # The far end stays open here too, or the near one would fail between two clients.
        ours, theirs = os.openpty()
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        self._device = os.ttyname(theirs)
        try:
            self.link.symlink_to(self._device)
        except OSError as error:
            os.close(ours)
            os.close(theirs)
            raise InputError(
                f"Cannot make the link {self.link}: {error.strerror}. Choose another path."
            ) from error
        self._ends = ours, theirs
