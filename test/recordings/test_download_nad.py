"""Against a server on loopback that speaks as much of the Hub's protocol as a download needs."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.evaluation.cases import load_cases
from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.recordings.nad.parquet_table import unpack

REVISION = "a" * 40
RECORDINGS = {
    "so101/lift/200g/train/001": (
        "so101",
        {"task": "lift", "payload": "200g", "trajectory": "001"},
    ),
    "so101/lift/200g/train/002": (
        "so101",
        {"task": "lift", "payload": "200g", "trajectory": "002"},
    ),
    "weight/place/train/001": ("omx", {"subset": "weight", "task": "place", "trajectory": 1}),
}


@pytest.fixture
def published(tmp_path):
    """The Hub's layout: a CSV tree, the same rows packed by arm and split, and videos."""
    root, packed = tmp_path / "published", {}
    for seed, (name, (robot, keys)) in enumerate(RECORDINGS.items()):
        arm, rows = load_arm_type(robot), 20 + seed
        pose = arm.home + np.random.default_rng(seed).normal(0, 0.01, (rows, len(arm.joints)))
        recording = Trajectory(arm, np.arange(rows) / 60, pose, pose)
        write_nad(recording, root / f"data/{name}.csv")
        write_nad(recording, single := tmp_path / f"{seed}.parquet")
        table = parquet.read_table(single)
        for key, value in keys.items():
            table = table.append_column(key, pyarrow.array([value] * rows))
        packed.setdefault(robot, []).append(table)
    for robot, tables in packed.items():
        (root / "parquet" / robot).mkdir(parents=True)
        parquet.write_table(pyarrow.concat_tables(tables), root / f"parquet/{robot}/train.parquet")
    (root / "videos").mkdir()
    (root / "videos/001.mp4").write_bytes(b"film")
    return root


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, files = unquote(urlsplit(self.path).path), self.server.files
        name = path.removeprefix(f"/datasets/frankzydou/NAD/resolve/{REVISION}/")
        body = None
        if path.startswith("/api/datasets/frankzydou/NAD/tree/"):
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": digest(data)}
                for name, data in files.items()
            ]
            body = json.dumps(tree).encode()
        elif path.startswith("/api/datasets/frankzydou/NAD"):
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps(
                {"id": "frankzydou/NAD", "sha": REVISION, "siblings": siblings}
            ).encode()
        elif name in files and name not in self.server.refused:
            body = files[name]
            self.server.sent += [name] * (self.command == "GET")
        self.send_response(403 if body is None else 200)
        body = body or b""
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{digest(body)}"')
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def digest(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def hub(published, tmp_path):
    pytest.importorskip("huggingface_hub")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    paths = sorted(path for path in published.rglob("*") if path.is_file())
    server.files = {str(path.relative_to(published)): path.read_bytes() for path in paths}
    server.sent, server.refused = [], set()
    environment = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(("HF_", "HUGGING")) or name.lower().endswith("_proxy"))
    }
    environment["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
    environment |= {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_DISABLE_TELEMETRY": "1"}

    def download(*options):
        # A process of its own, since huggingface_hub reads its address once, on import.
        command = [sys.executable, "-m", "neural_actuator_ros", "download", *map(str, options)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

    server.download = download
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def assert_same_recordings(out, published, names):
    found = find_recordings([out])
    assert [str(path.relative_to(out).with_suffix("")) for path in found] == names
    for path, name in zip(found, names, strict=True):
        original = load_recording(published / f"data/{name}.csv")
        np.testing.assert_array_equal(load_recording(path).position, original.position)


def test_a_broken_download_leaves_nothing_and_goes_on(hub, published, tmp_path):
    options = ("--out", tmp_path / "nad", "--robot", "so101")
    hub.refused = {"data/so101/lift/200g/train/002.csv"}
    failed = hub.download(*options)
    assert failed.returncode == 1
    assert "Cannot download" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert not (tmp_path / "nad").exists()
    hub.refused = set()
    assert hub.download(*options).returncode == 0
    assert_same_recordings(tmp_path / "nad", published, list(RECORDINGS)[:2])
    assert sorted(hub.sent) == [f"data/{name}.csv" for name in list(RECORDINGS)[:2]]


def test_packed_parquet_becomes_the_same_tree(hub, published, tmp_path):
    done = hub.download("--out", tmp_path / "nad", "--format", "parquet")
    assert "Wrote 3 recordings" in done.stdout, done.stderr
    assert_same_recordings(tmp_path / "nad", published, list(RECORDINGS))
    assert REVISION in (tmp_path / "nad/NAD-SOURCE.txt").read_text()


def test_a_packed_file_can_be_evaluated_as_it_is(published):
    cases = load_cases([published / "parquet/so101/train.parquet"])
    assert [(c.task, c.split, len(c.recording)) for c in cases] == [
        ("lift", "train", 20),
        ("lift", "train", 21),
    ]


def test_cells_name_only_files_inside_the_folder(tmp_path):
    table = pyarrow.table({"task": [".."], "trajectory": ["a/b"], "timestamp": [0.0]})
    parquet.write_table(table, tmp_path / "test.parquet")
    assert unpack(tmp_path / "test.parquet", tmp_path / "out") == [
        tmp_path / "out/__/test/a_b.parquet"
    ]


def test_refusals_come_before_any_request(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    (tmp_path / "mine.csv").write_text("mine")
    assert main(["download", "--out", str(tmp_path), "--force"]) == 1
    assert "no earlier download" in capsys.readouterr().err
    assert main(["download", "--out", str(tmp_path / "nad")]) == 1
    assert "[download]" in capsys.readouterr().err
