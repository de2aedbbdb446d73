"""Picks the command, loads only its module, and turns errors into messages."""

import logging
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType

from neural_actuator_ros import __version__
from neural_actuator_ros.errors import InputError

COMMANDS = {
    "up": "run an arm, with a live view in the terminal or the browser",
    "view": "play a recording in the browser, or show an arm that runs in ROS",
    "record": "record labelled takes of an arm into a NAD tree",
    "sweep": "move an arm through the motion that identify needs",
    "weigh": "weigh what an arm's gripper holds",
    "guide": "move an arm by hand, and record the motion",
    "estimate": "estimate force, contact and motor condition for a recording",
    "identify": "fit an arm's profile to a sweep or to recordings",
    "simulate": "predict a recording from its first pose, goals and force labels",
    "train": "train a model",
    "evaluate": "score models and baselines on recordings held out",
    "label": "add force, contact phase and sampling weight to a LeRobot dataset",
    "health": "check an arm's motors for wear, and show their history",
    "doctor": "check an arm's bus and servos, without writing to them",
    "emulate": "put a simulated arm behind a serial device",
    "demo": "show a simulated arm that touches, grips, weighs and is guided",
    "bag-to-csv": "convert a bag to a NAD file",
    "download": "fetch the Neural Actuation Dataset",
    "import-checkpoint": "turn the NeuralActuator authors' weights into a model folder",
}
"""Each is the function `main` of the module with its name; its signature gives the flags."""

_RESUMABLE = ("train", "label")
"""These may die at once, as a training's processes must: the next run takes up what they left."""


def _usage() -> str:
    lines = [f"  {name:<19}{summary}" for name, summary in COMMANDS.items()]
    footer = "\nRun `neural-actuator COMMAND --help` for a command's options."
    return "\n".join(["usage: neural-actuator COMMAND [OPTIONS]\n", *lines, footer])


def _import_command(name: str) -> ModuleType:
    return import_module(f"neural_actuator_ros.cli.{name.replace('-', '_')}")


def _offer(command: str, choices: Mapping[str, tuple[object, str]], given: str) -> int:
    lines = "\n".join(f"  {name:<19}{summary}" for name, (_, summary) in choices.items())
    usage = f"usage: neural-actuator {command} METHOD [OPTIONS]\n\n{lines}"
    if given not in ("-h", "--help"):
        raise InputError(f"unknown method '{given}'.\n\n{usage}")
    print(usage)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return the exit status."""
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "--version"):
        # In one write, which ends before `| head` can close the pipe.
        sys.stdout.write(f"{__version__ if name == '--version' else _usage()}\n")
        return 0
    if name not in COMMANDS:
        print(f"error: unknown command '{name}'.\n\n{_usage()}", file=sys.stderr)
        return 2

    # The matrices here are tiny: thread pools only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("neural_actuator_ros").setLevel(logging.INFO)
    import tyro

    on_termination = signal.getsignal(signal.SIGTERM)
    if name not in _RESUMABLE:
        # Unwinding removes a half-written output.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        module = _import_command(name)
        if choices := getattr(module, "SUBCOMMANDS", None):
            choice, *arguments = arguments or ["--help"]
            if choice not in choices:
                return _offer(name, choices, choice)
            name = f"{name} {choice}"
        status = tyro.cli(
            choices[choice][0] if choices else module.main,
            prog=f"neural-actuator {name}",
            args=arguments,
            config=(tyro.conf.FlagCreatePairsOff,),
        )
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # As after `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # As if SIGPIPE, which Windows lacks, had ended it.
    except OSError as error:
        print(f"error: {error}. Check the path, its permissions and free space.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGTERM, on_termination)
    return int(status or 0)
