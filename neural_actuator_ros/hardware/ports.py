"""USB serial ports. Only Linux gives them stable names and shows their latency timers."""

from collections.abc import Callable
from pathlib import Path

from neural_actuator_ros.arm.status import Code, Finding, Level

SYSFS_TTY = Path("/sys/class/tty")
DEVICES = Path("/dev")

_COMMON = (0x1A86, 0x7523)  # also in Arduino boards and 3D printers, which restart when opened
ADAPTERS = {
    (0x1A86, 0x55D3): "CH343, as on the SO-101's Waveshare board",
    _COMMON: "CH340, as on Feetech's URT-1",
    (0x0403, 0x6014): "FT232H, as in the ROBOTIS U2D2",
}
"""By USB vendor and product. A search sends nothing to other devices, which might act on it."""


def find_ports(may_open: Callable[[str], bool] = lambda _: True) -> list[str]:
    """Return the serial ports whose USB adapter is of a kind that these arms use.

    `may_open` is asked about each that may well be another device.
    """
    from serial.tools import list_ports

    chips = {port.device: (port.vid, port.pid) for port in list_ports.comports()}
    return [
        stable_name(port)
        for port, chip in sorted(chips.items())
        if chip in ADAPTERS and (chip != _COMMON or may_open(port))
    ]


def stable_name(port: str) -> str:
    """Return a name for the port that survives replugging, where there is one."""
    if not Path(port).is_symlink():
        for link in sorted((DEVICES / "serial" / "by-id").glob("*")):
            if link.resolve() == Path(port):
                return str(link)
    return port


def latency_timer(port: str) -> int | None:
    """Return how long the adapter holds back replies [ms], if it has such a timer."""
    text = _read(_timer_file(port))
    return int(text) if text.isdigit() else None


def latency_findings(port: str) -> list[Finding]:
    timer = latency_timer(port)
    if timer is None or timer <= 2:
        return []
    fix = f"echo 1 | sudo tee {_timer_file(port)}"
    return [
        Finding(
            Level.WARN,
            Code.SLOW_BUS,
            f"The USB latency timer holds each read up to {timer} ms. Run `{fix}`.",
        )
    ]


def _timer_file(port: str) -> Path:
    return SYSFS_TTY / Path(port).resolve().name / "device" / "latency_timer"


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="ascii").strip()
    except OSError:
        return ""
