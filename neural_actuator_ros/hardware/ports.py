"""What Linux knows about USB serial ports."""

from pathlib import Path

from neural_actuator_ros.arm.status import Code, Finding, Level

SYSFS_TTY = Path("/sys/class/tty")
DEVICES = Path("/dev")

ADAPTERS = {
    ("1a86", "55d3"): "CH343, as on the SO-101's Waveshare board",
    ("1a86", "7523"): "CH340, as on Feetech's URT-1",
    ("0403", "6014"): "FT232H, as in the ROBOTIS U2D2",
}
"""By USB vendor and product. A search sends nothing to other devices, which might act on it."""


def find_ports() -> list[str]:
    """Return the serial ports whose USB adapter is of a kind that these arms use."""
    return [
        stable_name(str(DEVICES / tty.name))
        for tty in sorted([*SYSFS_TTY.glob("ttyACM*"), *SYSFS_TTY.glob("ttyUSB*")])
        if _usb_id(tty) in ADAPTERS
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


def _usb_id(tty: Path) -> tuple[str, str] | None:
    for folder in (tty / "device").resolve().parents:
        if vendor := _read(folder / "idVendor"):
            return vendor, _read(folder / "idProduct")
    return None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="ascii").strip()
    except OSError:
        return ""
