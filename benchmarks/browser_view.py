"""Counts the frames that the arm loop loses with the browser view open, and with it closed.

The two alternate, so that whatever else the computer does falls on both alike. The page runs in
headless Chromium without WebGL, which would otherwise be drawn by the processor.
"""

import shutil
from collections import defaultdict
from contextlib import closing
from time import monotonic

import numpy as np
import tyro
from playwright.sync_api import sync_playwright

from neural_actuator_ros.loop.controls import LocalControls
from neural_actuator_ros.loop.local import LocalSession
from neural_actuator_ros.views.browser.live import LiveBrowser

OPEN, CLOSED = 30.0, 5.0  # s at a time


def main(minutes: float = 10.0) -> None:
    """Keep the view open for this long in all, on a simulated arm that moves."""
    gaps = defaultdict(list)
    with LocalSession({"scenario": "free"}) as session, sync_playwright() as driver:
        view = LiveBrowser(session, LocalControls(session), "sim", lambda: True)
        chromium = shutil.which("chromium")
        page = driver.chromium.launch(
            executable_path=chromium, args=["--disable-3d-apis"]
        ).new_page()
        session.start()

        def watch(url: str, duration: float) -> np.ndarray:
            page.goto(url)
            is_open, times = url == view.server.url, []
            session.wait(lambda: bool(view.server.tabs) == is_open, 30.0)
            end = monotonic() + duration
            with session.listening(lambda cycle: times.append(cycle.frame.time)):
                while monotonic() < end:
                    session.spin()
                    view.update()
            assert bool(view.server.tabs) == is_open
            return np.diff(times)

        with closing(view):
            for _ in range(round(60 * minutes / OPEN)):
                gaps["open"].extend(watch(view.server.url, OPEN))
                gaps["closed"].extend(watch("about:blank", CLOSED))
        rate = session.loop.driver.settings.rate
    for name, times in gaps.items():
        lost = np.maximum(np.floor(np.array(times) * rate) - 1, 0).sum()
        print(
            f"{name}: {sum(times):.0f} s, {len(times)} frames, {lost:.0f} lost; between frames "
            f"{1000 * np.percentile(times, 99):.1f} ms at the 99th percentile, "
            f"{1000 * max(times):.1f} ms at most"
        )
    print(f"{session.loop.estimation.lost} frames went without an estimate.")


if __name__ == "__main__":
    tyro.cli(main)
