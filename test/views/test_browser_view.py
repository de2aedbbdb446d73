"""The browser view, as a user runs it: the command in a process, and the page in Chromium."""

import http.client
import json
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from neural_actuator_ros.loop.controls import LocalControls
from neural_actuator_ros.loop.local import LocalSession
from neural_actuator_ros.recordings import takes
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.views.browser.live import LiveBrowser
from neural_actuator_ros.views.browser.server import Order, Tab

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect
expect.set_options(timeout=60_000)


@contextmanager
def running(folder, *arguments, sign="http:"):
    """Yield the page's address and the command's process."""
    command = [sys.executable, "-m", "neural_actuator_ros", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        try:
            yield next(line.split()[-1] for line in process.stdout if sign in line), process
        finally:
            process.terminate()
            process.communicate()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("view")


@pytest.fixture(scope="module")
def arm(folder):
    with running(folder, "up", "--view", "--no-ros", "--scenario", "still") as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; on Debian: apt install chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.set_default_timeout(60_000)
    return page


@pytest.fixture
def page(tab, arm):
    if not tab.url.startswith(arm[0]):
        tab.goto(arm[0])
    expect(tab.locator("#force")).to_contain_text("N")
    return tab


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def says(page, text, part="#message"):
    expect(page.locator(part)).to_contain_text(text)


def socket_of(url, origin):
    return connect(f"ws{url[4:]}/socket", origin=origin, proxy=None)


def state_when(socket, condition):
    for _ in range(1000):
        socket.send("next")
        if condition(state := json.loads(socket.recv(60))):
            return state
    raise AssertionError(state)


@pytest.mark.parametrize("origin", [None, "null", "http://elsewhere.test", "http://127.0.0.1:1"])
def test_a_foreign_origin_gets_no_socket(arm, origin):
    with pytest.raises(InvalidStatus, match="403"), socket_of(arm[0], origin):
        pass


@pytest.mark.parametrize("path", ["/", "/main.js", "/socket"])
def test_a_foreign_name_for_this_computer_gets_nothing(arm, path):
    port = int(arm[0].rpartition(":")[2])
    client, name = http.client.HTTPConnection("127.0.0.1", port), f"elsewhere.test:{port}"
    client.request("GET", path, headers={"Host": name, "Origin": f"http://{name}"})
    assert client.getresponse().status == 403


def test_another_page_can_neither_talk_to_the_view_nor_frame_it(tab, arm):
    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{arm[0]}"></iframe>'.encode())

    with HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}")
        script = """url => new Promise((tell) => Object.assign(new WebSocket(url),
            {onopen: () => tell("open"), onerror: () => tell("refused")}))"""
        assert tab.evaluate(script, f"ws{arm[0][4:]}/socket") == "refused"
        assert tab.frames[1].locator("#stop").count() == 0
        tab.goto("about:blank")
        other.shutdown()


def test_a_push_shows_and_a_tare_takes_it_off(page):
    press(page, "Down")
    says(page, re.compile(r"^[2-5]\.\d N"), "#force")
    says(page, ", on ", "#touch")
    press(page, "Tare")
    says(page, re.compile(r"^0\.\d N"), "#force")
    press(page, "Down")
    says(page, re.compile(r"^[1-5]\.\d N"), "#force")
    press(page, "Tare")


def test_a_weight_is_weighed_after_a_confirmation(page):
    page.locator("#weight").fill("0.3")
    press(page, "Weigh", "Cancel")
    expect(page.locator("#busy")).to_be_hidden()
    press(page, "Weigh", "Move the arm")
    says(page, re.compile(r"It weighs (2[5-9]|3[0-4])\d ±"))
    page.locator("#weight").fill("0")


def test_the_stop_is_in_sight_and_ends_a_sweep(page):
    press(page, "Identify", "Move the arm")
    says(page, "The sweep takes")
    page.locator("#advice").scroll_into_view_if_needed()
    expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    press(page, "STOP")
    expect(page.locator("#busy")).to_be_hidden()
    press(page, "Guide", "Move the arm")
    says(page, "The arm is stopped")
    press(page, "Enable", "Move the arm")
    says(page, "Torque is switched on")


def test_a_take_of_guiding_is_saved_and_plays_with_its_name_as_text(page, folder):
    press(page, "Record", "Guide", "Move the arm")
    says(page, "Following your hand", "#doing")
    page.wait_for_timeout(1500)
    press(page, "End")
    says(page, "Ended")
    press(page, "Save take")
    says(page, "Saved")
    (take,) = folder.glob("takes/*.csv")
    assert len(load_recording(take)) > 30

    with running(folder, "view", take.rename(folder / "<b>$1&amp;.csv")) as (url, _):
        page.goto(url)
        says(page, "<b>$1&amp;.csv", "#title")
        page.locator("#seek").fill("0.5")
        says(page, "0.5 s", "#clock")
        press(page, "Play")
        expect(page.locator("#clock")).not_to_have_text("0.5 s")
    says(page, "The connection is lost", "#banner")
    expect(page.locator("#force")).to_have_text("–")


def test_closing_the_tab_ends_its_motion(page, arm):
    press(page, "Guide", "Move the arm")
    says(page, "Following your hand", "#doing")
    page.goto("about:blank")
    with socket_of(arm[0], arm[0]) as watcher:
        assert "is gone" in state_when(watcher, lambda state: state.get("doing") == "")["message"]


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with LocalSession({"scenario": "still"}) as session:
        session.start()
        assert session.wait(lambda: session.loop.estimate, 60)
        yield session


def test_the_view_goes_on_while_a_take_is_saved(session, tmp_path, monkeypatch):
    tab, disk, write = Tab(), threading.Event(), takes.write_nad
    monkeypatch.setattr(takes, "write_nad", lambda *given: disk.wait(20) and write(*given))
    with closing(LiveBrowser(session, LocalControls(session), "sim", lambda: True)) as view:
        for order in (Order("record", 1), Order("record", 0), Order("weight", 0.1)):
            view._receive(tab, order)
            view.update()
            session.wait(lambda enough=session.frames + 15: session.frames > enough, 60)
        assert session.loop.driver.arm.simulator.payload_mass == 0.1
        disk.set()
    assert any(tmp_path.glob("takes/*.csv"))


def test_a_stop_outranks_an_enable_that_was_already_taken_up(session):
    class Racing(Tab):
        """The view asks whether a tab is open just before it carries out its order."""

        open = property(lambda _: not view._receive(Tab(), Order("stop")), lambda *_: None)

    with closing(LiveBrowser(session, LocalControls(session), "sim", lambda: True)) as view:
        view._receive(Racing(), Order("enable", confirmed=True))
        view.update()
    assert "The arm is stopped" in session.loop.driver.hindrance


def test_the_view_works_a_serial_arm(tmp_path):
    link = tmp_path / "tty"
    with (
        running(tmp_path, "emulate", "--link", link, "--payload", 0.3, sign="Emulating") as started,
        running(tmp_path, "up", "--view", "--no-ros", "--port", link) as (url, _),
        socket_of(url, url) as socket,
    ):

        def order(do, answer, value=0):
            socket.send(json.dumps({"do": do, "value": value, "confirmed": True}))
            state_when(socket, lambda state: re.search(answer, state["message"] + state["doing"]))

        assert "push" not in json.loads(socket.recv(60))["setup"]["can"]
        state_when(socket, lambda state: "estimate" in state)
        order("stop", "Stopped")
        order("guide", "The arm is stopped")
        order("enable", "Torque is switched on")
        order("record", "^$", 1)
        order("weigh", r"It weighs (2[5-9]|3[0-4])\d ±")
        order("record", "Saved")
        started[1].kill()
        assert "estimate" not in state_when(socket, lambda state: state["stale"])


def test_a_motion_needs_a_confirmation_and_a_tab_that_answers(arm):
    with socket_of(arm[0], arm[0]) as hung, socket_of(arm[0], arm[0]) as watcher:
        hung.send(json.dumps({"do": "guide"}))
        state_when(watcher, lambda state: "needs a confirmation" in state.get("message", ""))
        hung.send(json.dumps({"do": "guide", "confirmed": True}))
        assert not state_when(watcher, lambda state: "is gone" in state["message"])["doing"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot suspend a process by signal")
def test_a_program_that_hangs_shows_as_stale(page, arm):
    arm[1].send_signal(signal.SIGSTOP)
    try:
        says(page, "The data is stale", "#banner")
        expect(page.locator("#force")).to_have_text("–")
    finally:
        arm[1].send_signal(signal.SIGCONT)
    says(page, "N", "#force")
