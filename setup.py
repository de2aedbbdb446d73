"""Puts the shipped data inside the wheel. Everything else is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

DATA_FOLDERS = ("config", "models", "msg", "srv", "urdf")


class BuildWithData(build_py):
    """Copies the data folders to `neural_actuator_ros/share`, where `resources.py` looks."""

    def run(self) -> None:
        package = Path(self.build_lib, "neural_actuator_ros")
        # An earlier build's files would outlive their sources.
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if self.editable_mode:
            return
        for folder in filter(Path.is_dir, map(Path, DATA_FOLDERS)):
            shutil.copytree(folder, package / "share" / folder)


setup(cmdclass={"build_py": BuildWithData})
