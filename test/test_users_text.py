"""Names that look like markup show as they were written, and YAML cannot blow up."""

import io
from html import escape
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from matplotlib.text import Text

from neural_actuator_ros import InputError, markdown
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.learning.splits import listed
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.session import Snapshot
from neural_actuator_ros.recordings.bags.folders import missing_files
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.resources import resource
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator
from neural_actuator_ros.views.terminal import LiveView

ARM = load_arm_type("so101")
JOINT = "_[b]pan$^$|*x*"
render = MarkdownIt("gfm-like", {"linkify": False}).render


@pytest.fixture
def robot(tmp_path):
    """An arm type whose first joint has an odd name."""
    for source, name in (("urdf/so101.urdf", "a.urdf"), ("config/profiles/so101.yaml", "p.yaml")):
        new = JOINT if name == "a.urdf" else f"'{JOINT}'"
        (tmp_path / name).write_text(resource(source).read_text().replace("shoulder_pan", new))
    text = ARM.path.read_text().replace("shoulder_pan", f"'{JOINT}'")
    text = text.replace("../../urdf/so101.urdf", "a.urdf").replace("../profiles/so101", "p")
    (tmp_path / "arm.yaml").write_text(text)
    return str(tmp_path / "arm.yaml")


@pytest.fixture
def drawn(monkeypatch):
    """The texts of each picture that is saved."""
    pictures, save = [], Figure.savefig

    def spy(figure, *arguments, **options):
        save(figure, *arguments, **options)
        pictures.append({text.get_text() for text in figure.findobj(Text)})

    monkeypatch.setattr(Figure, "savefig", spy)
    return pictures


def test_plots_and_reports_show_names_as_written(tmp_path, robot, drawn):
    take = record(make_scenario("free", ARM), Simulator(ARM), duration=1.5)
    files = [tmp_path / "data" / task / "1.csv" for task in ("cost $^$", "cost %")]
    for number, file in enumerate(files):
        write_nad(take[10 * number :], file)
    plot = ["--robot", robot, "--plot", str(tmp_path / "plot.png"), "--force"]
    assert main(["estimate", str(files[0]), "--out", str(tmp_path / "e.csv"), *plot]) == 0
    assert main(["health", str(files[0]), *plot]) == 0
    assert [JOINT in texts for texts in drawn] == [True, True]

    profile = (tmp_path / "p.yaml").rename(tmp_path / "<b>*p*.yaml")
    (tmp_path / "p.yaml").symlink_to(profile)
    options = ["--robot", robot, "--profile", profile, "--model", "physics"]
    assert main(["evaluate", *map(str, [*files, *options, "--out", tmp_path / "out"])]) == 0
    assert any({"cost $^$/1.csv", JOINT} <= texts for texts in drawn)
    assert len(list(tmp_path.glob("out/task-*.png"))) == 2
    page = render((tmp_path / "out/results.md").read_text())
    assert f"<th>{JOINT}</th>" in page and escape(str(profile)) in page


def test_the_live_view_shows_a_joint_as_it_is_named():
    names = ["[/wrist]", "[red]:smile:"]
    view = LiveView(SimpleNamespace(silence=lambda: 0.0, statuses=lambda part: {}))
    view._console.file = io.StringIO()
    view._console.print(view._motors(Snapshot("", names, Cycle(0, Frame(0.0, [0.0, 0.0])))))
    assert all(name in view._console.file.getvalue() for name in names)


@given(st.text("ab_*`|\\<>[]()!&;#~$", min_size=1))
def test_markdown_shows_any_name_as_written(name):
    for form in (markdown.plain, markdown.code):
        page = render(f"| |\n|-|\n| {form(name)} |")
        assert f"<td>{escape(name)}</td>" in page.replace("<code>", "").replace("</code>", "")
    command = f"train\n```\n{name}"
    assert (
        render(markdown.code_block(command, "")) == f"<pre><code>{escape(command)}\n</code></pre>\n"
    )


def test_a_model_card_lists_a_file_by_its_name(tmp_path):
    name = "a`<img src=x>`|b.csv"
    assert escape(name) in render(f"| |\n|-|\n| {listed([tmp_path / name])} |")


def nested(entry):
    levels = [f"l{n}: &l{n} " + entry.format(", ".join([f"*l{n - 1}"] * 9)) for n in range(1, 10)]
    return "\n".join(["l0: &l0 {a: 1}", *levels, "robot: *l9"])


@pytest.mark.parametrize(
    "text",
    [nested("[{}]"), nested("{{<<: [{}]}}"), "robot: &a [*a]", "robot: " + "[" * 900 + "]" * 900],
    ids=["lists", "merges", "loop", "depth"],
)
def test_yaml_that_stands_for_too_much_is_refused(tmp_path, text):
    for name in ("model.yaml", "metadata.yaml"):
        (tmp_path / name).write_text(f"format_version: 1\n{text}")
    path = tmp_path / "model.yaml"
    for read in (
        load_arm_type,
        lambda p: load_profile(ARM, p),
        lambda p: read_model_folder(p.parent),
    ):
        with pytest.raises(InputError, match=r"aliases repeat too much|nests too deep"):
            read(path)
    assert missing_files(tmp_path) == []


def test_a_profile_may_use_aliases_in_moderation(tmp_path):
    text = ARM.default_profile.read_text().replace("p_gain: 16.0", "p_gain: &p 20.0", 1)
    (tmp_path / "p.yaml").write_text(text.replace("p_gain: 16.0", "p_gain: *p"))
    np.testing.assert_array_equal(load_profile(ARM, tmp_path / "p.yaml").servos.p_gain, [20.0] * 6)
