"""A simulated SO-101 picks up one of two look-alike blocks, and must sort it by its weight.

The block is a free body, held by friction between the fingers. A light one belongs on one side, and
a heavy one on the other.
"""

import math

import mujoco
import numpy as np
from tabletop import ARM, LINKS, PROFILE, pose, through

from neural_actuator_ros.simulation.simulator import Simulator

FRAMES = JUDGED_AT = 84
SUCCESS = "sorted"
LIGHT, HEAVY = (0.04, 0.14), (0.24, 0.36)  # kg
HALF_BLOCK = (0.012, 0.012, 0.02)  # m
BIN_PAN, BIN_RADIUS = 0.4, 0.03  # rad, m
OPEN, SHUT = 0.45, -0.05  # rad


def between_fingers(angles):
    """Return where a block stands [m] that this pose would grip."""
    links = LINKS.at(angles)
    place = links.tool_position + links.rotation_tool_to_base @ [-HALF_BLOCK[0] - 0.004, 0, 0]
    return np.r_[place[:2], HALF_BLOCK[2]]


class Trial:
    """One block, one starting place and one supply voltage, none of which a policy is told."""

    cue = ()

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        heavy = seed[-1] % 2
        mass = random.uniform(*(HEAVY if heavy else LIGHT))
        pan, reach = random.uniform(-0.1, 0.1), random.uniform(0.19, 0.26)
        side = BIN_PAN if heavy else -BIN_PAN
        # The expert's keyframes: time [s], pan, height and jaw.
        plan = [
            (0.0, pan, 0.06, OPEN),
            (0.4, pan, 0.028, OPEN),
            (0.7, pan, 0.028, SHUT),
            (1.3, pan, 0.085, SHUT),
            (1.5, pan, 0.085, SHUT),
            (2.0, side, 0.075, SHUT),
            (2.4, side, 0.028, SHUT),
            (2.6, side, 0.028, OPEN),
        ]
        poses = np.array([pose(p, reach, height, jaw) for _, p, height, jaw in plan])
        self._plan = through([key[0] for key in plan], poses, FRAMES)
        self.bins = [between_fingers(pose(s, reach, 0.028, SHUT)) for s in (side, -side)]

        def scene(spec):
            for geom in spec.geoms:
                geom.contype, geom.conaffinity = 0, 1
            spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
            hard = {"solref": (0.01, 1), "solimp": (0.99, 0.99, 0.001, 0.5, 2), "priority": 1}
            table = {"contype": 0, "conaffinity": 1, "size": (1, 1, 0.1)}
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, **table)
            turn = (math.cos(pan / 2), 0, 0, -math.sin(pan / 2))
            block = spec.worldbody.add_body(name="block", pos=between_fingers(poses[1]), quat=turn)
            block.add_freejoint()
            block.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=HALF_BLOCK, mass=mass, **hard)

        supply = random.uniform(11.4, 12.6)
        self.arm = Simulator(ARM, PROFILE, position=poses[0], supply_voltage=supply, bodies=scene)

    def expert(self, frame):
        """It knows the weight."""
        return self._plan[frame]

    def outcome(self):
        """Return `sorted`, `wrong bin`, or `neither` if the block is not let go in a bin."""
        block = self.arm.data.body("block").xpos
        let_go = block[2] < HALF_BLOCK[2] + 0.003 and self.arm.position[-1] > OPEN / 2
        for name, place in zip(("sorted", "wrong bin"), self.bins, strict=True):
            if let_go and math.dist(block[:2], place[:2]) < BIN_RADIUS:
                return name
        return "neither"
