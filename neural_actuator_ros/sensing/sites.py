"""The places at which the arm can be touched, and the joints that something else holds."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import ZERO, add, vector

MAX_SITES = 4
_SHORTEST = 0.08  # m; a touch on a shorter link looks like one on its neighbour
_ALONG = 0.6  # of a link, from its joint
_NEAR_STOP = 0.03  # rad inside the URDF's limits

_ROW = (float, MAX_JOINTS)
_SITE = record(link=int, point=(float, 3), jacobian=(float, (MAX_JOINTS, 3)))
SITES = record(
    count=int,
    sites=(_SITE, MAX_SITES),  # the tool frame, and then a point of each long link before the hand
    lower=_ROW,  # from where a joint may lean on its stop [rad]
    upper=_ROW,
    folded_lower=_ROW,  # the poses in which the arm rests on itself
    folded_upper=_ROW,
    left_out=(int, MAX_JOINTS),
    parked=bool,
)


def set_sites(s: Record, arm: ArmType, profile: Profile, chain: Record) -> None:
    count, tool = len(arm.joints), int(chain["tool_link"])
    lengths = np.linalg.norm(chain["links"]["offset"][1:], axis=1)
    # The first link only turns about the vertical, which tells nothing about a touch.
    long = [link for link in range(tool - 1, 0, -1) if lengths[link] >= _SHORTEST][: MAX_SITES - 1]
    s["count"], s["sites"]["link"][: 1 + len(long)] = 1 + len(long), [tool, *long]
    s["lower"][:count], s["upper"][:count] = arm.lower + _NEAR_STOP, arm.upper - _NEAR_STOP
    s["folded_lower"][:count], s["folded_upper"][:count] = arm.folded
    s["left_out"][:count] = [name in profile.left_out for name in arm.joint_names]


@jitable
def locate_sites(s: Record, m: Record) -> None:
    chain, s.parked = m.chain, True
    for i in range(m.arm_joints):
        s.parked &= s.folded_lower[i] < m.joints[i].position < s.folded_upper[i]
    for index in range(s.count):
        site = s.sites[index]
        point = links.tool_position(chain, m.placed)
        if index:
            point = add(ZERO, links.joint_anchor(m.placed, site.link), 1 - _ALONG)
            point = add(point, links.joint_anchor(m.placed, site.link + 1), _ALONG)
        site.point[0], site.point[1], site.point[2] = point
        for i in range(site.link + 1):
            column = links.point_motion(m.placed, i, vector(site.point))
            site.jacobian[i, 0], site.jacobian[i, 1], site.jacobian[i, 2] = column


@jitable
def is_held(s: Record, joint: Record, i: int) -> bool:
    """Return whether a joint's torque may come from its own stop, or from the folded arm."""
    on_stop = joint.position < s.lower[i] if joint.external > 0 else joint.position > s.upper[i]
    return on_stop or s.parked or s.left_out[i] > 0
