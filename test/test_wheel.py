import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from neural_actuator_ros import __version__

ROOT = Path(__file__).parents[1]
DATA = [name for name in ("config", "models", "msg", "srv", "urdf") if (ROOT / name).is_dir()]


def test_the_wheel_holds_every_shipped_file_and_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("neural_actuator_ros", *DATA):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in (*ROOT.glob("*.*"), *ROOT.glob("LICENSE")):
        if file.is_file():
            shutil.copy(file, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    def files(root):
        return {
            p.relative_to(root) for name in DATA for p in (root / name).rglob("*") if p.is_file()
        }

    assert files(site / "neural_actuator_ros/share") == files(source)
    page = "neural_actuator_ros/views/browser/page"
    assert {p.name for p in (site / page).iterdir()} == {p.name for p in (ROOT / page).iterdir()}
    use = "from neural_actuator_ros import Estimator; print(Estimator('so101').arm.urdf)"
    done = subprocess.run([sys.executable, "-c", use], cwd=site, capture_output=True, text=True)
    assert done.stdout.strip() == str(site / "neural_actuator_ros/share/urdf/so101.urdf"), (
        done.stderr
    )


def test_the_ros_package_has_the_python_packages_version():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__
