"""A simulated SO-101 carries a peg to a socket, seats it, and goes back. Contact is brief.

The peg's tip is the tool's origin. A policy is told where the socket is, as a camera would tell it,
a few millimetres off. A tip that meets the chamfer can feel its way in; one on the rim cannot.
"""

import numpy as np
from tabletop import ARM, FPS, LINKS, PROFILE, pose, through

from neural_actuator_ros.simulation.scene import Surface
from neural_actuator_ros.simulation.simulator import Simulator

FRAMES, JUDGED_AT = 240, 126
SUCCESS = "seated"
TOP, DEPTH, CLEARANCE, CHAMFER = 0.05, 0.015, 0.0015, 0.006  # m
SEEN_WITHIN = 0.003  # m along each axis
MOST_FORCE = 8.0  # N
YIELD = 0.01  # m/s for each N that the expert feels from the side
UP = np.array([0.0, 0.0, 1.0])


class Socket:
    """A round hole with a chamfer of 45°, in a plate. Its mouth's centre is at `place` [m]."""

    def __init__(self, place):
        self.place, self.seated = place, False
        self._side, self._floor = Surface(UP, TOP), Surface(UP, TOP - DEPTH)

    def force(self, position, velocity, step):
        x, y, z = position - self.place
        if z > CHAMFER:
            return 0.0
        radius = np.hypot(x, y) + 1e-9
        inwards = np.array([-x, -y, 0.0]) / radius
        faces = [
            (-z, UP),
            ((radius - CLEARANCE - CHAMFER - z) / 2**0.5, (inwards + UP) / 2**0.5),
            (radius - CLEARANCE, inwards),
        ]
        # The plate is behind all three faces, and the nearest one pushes the tip out.
        depth, self._side.normal = min(faces, key=lambda face: face[0])
        self._side.offset = self._side.normal @ position + depth
        self.seated |= z < 0.001 - DEPTH
        return sum(face.force(position, velocity, step) for face in (self._side, self._floor))


class Trial:
    """One starting pose, one socket and one supply voltage. `cue` is the socket as it is seen."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        start = pose(random.uniform(-0.7, -0.4), random.uniform(0.17, 0.23), 0.08, 0.0)
        pan, reach = random.uniform(0.0, 0.4), random.uniform(0.19, 0.25)
        self.cue = (pan, reach)
        above, mouth, pressed = (
            pose(pan, reach, TOP + height, 0.0) for height in (0.03, 0.0, -DEPTH - 0.01)
        )
        times = (0.0, 2.4, 3.2, 3.9, 4.1, 4.6, 5.0, 7.6)
        poses = (start, above, mouth, pressed, pressed, above, above, start)
        self._plan = through(times, poses, FRAMES)
        links = LINKS.at(mouth)
        self._sideways, self._shift = np.linalg.pinv(links.jacobian)[:, :2], np.zeros(2)
        place = links.tool_position[:2] + random.uniform(-SEEN_WITHIN, SEEN_WITHIN, 2)
        self.arm = Simulator(
            ARM, PROFILE, position=start, supply_voltage=random.uniform(11.4, 12.6)
        )
        self.arm.scene.things["socket"] = self._socket = Socket(np.r_[place, TOP])

    def expert(self, frame):
        """It aims at the cue, and gives way to the true force from the side."""
        self._shift += YIELD * self.arm.scene.force[:2] / FPS
        return self._plan[frame] + self._sideways @ self._shift

    def outcome(self):
        """Return `seated`, `forced` if the force was ever too great, or `missed`."""
        if self.arm.scene.peak > MOST_FORCE:
            return "forced"
        return SUCCESS if self._socket.seated else "missed"
