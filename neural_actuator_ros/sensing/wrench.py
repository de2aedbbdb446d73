"""What the force filter's modes add up to: the force, its uncertainty, and where it acts."""

import math

from neural_actuator_ros.physics.compiling import Record, jitable, record
from neural_actuator_ros.physics.spatial import ZERO, Vector, add, cross, dot, inverse, vector
from neural_actuator_ros.sensing.adaptation import WEAKNESS, force_doubt
from neural_actuator_ros.sensing.contact import contact_probability
from neural_actuator_ros.sensing.force_modes import FREE, MODES, PUSH, SITE
from neural_actuator_ros.sensing.torque_errors import margin

_ANY_FORCE = 1 / 10.0**2  # 1/N²; caps the hidden force at a singularity
_BEARABLE = 3.3  # N per N·m of stall torque: what friction leaves of it, 10 cm from a joint
_MOVING = 0.03  # rad/s
_LINK_TRUST = 0.85  # how often the filter is right; it can settle on a link and then feel sure

_VECTOR = (float, 3)
WRENCH = record(
    force=_VECTOR,
    sigma=_VECTOR,
    torque=_VECTOR,  # about the tool frame's origin
    point=_VECTOR,
    link=float,
    link_probability=float,
    contact_probability=float,
)
"""In base axes, N and m. `link` is the index of the joint that carries the touched link."""


@jitable
def find_wrench(w: Record, f: Record, m: Record) -> None:
    sites, force, square, torque = f.places.sites, ZERO, ZERO, ZERO
    for index in range(MODES):
        mode = f.modes[index]
        if mode.weight:
            (x, y, z), covariance = vector(mode.mean), mode.covariance
            second = covariance[0, 0] + x * x, covariance[1, 1] + y * y, covariance[2, 2] + z * z
            force, square = add(force, (x, y, z), mode.weight), add(square, second, mode.weight)
            lever = add(vector(sites[SITE[index]].point), vector(sites[0].point), -1.0)
            torque = add(torque, cross(lever, (x, y, z)), mode.weight)
    size, strongest, stuck = math.sqrt(dot(force, force)), 0.0, 0.0
    for i in range(m.arm_joints):
        strongest = max(strongest, _BEARABLE * m.servos[i].stall_torque)
        stuck += (abs(m.joints[i].velocity) < _MOVING) / m.arm_joints
    # Servos that only seem stronger, as a higher P gain makes them, bear no more.
    strongest *= math.exp(min(f.learned.total[WEAKNESS], 0.0))
    share = (f.errors.scale_share + f.errors.spring_share * stuck) ** 2 + f.learned.covariance[
        WEAKNESS, WEAKNESS
    ]
    share += (f.errors.unknown_share * f.learned.primed) ** 2
    hidden, kept = _hidden_variance(f, m), min(strongest / max(size, 1e-9), 1.0)
    for axis in range(3):
        variance = square[axis] - force[axis] ** 2 + f.errors.hidden_share**2 * hidden[axis]
        w.sigma[axis] = math.sqrt(max(variance, 0.0) + (share + (1 - kept) ** 2) * size * size)
        f.force[axis] = force[axis]
        w.force[axis], w.torque[axis] = kept * force[axis], kept * torque[axis]
    doubt = force_doubt(f.learned)
    w.contact_probability = (1 - f.modes[FREE].weight) * contact_probability(size, doubt)
    _locate(w, f)


@jitable
def _locate(w: Record, f: Record) -> None:
    """Choose the likeliest link, given that there is a force, and the mean point on it."""
    best = total = 0.0
    for candidate in range(f.places.count):
        link, weight, point = f.places.sites[candidate].link, 0.0, ZERO
        for index in range(FREE + 1, PUSH + 2 * f.places.count):
            site, share = f.places.sites[SITE[index]], f.modes[index].weight
            total += share * (candidate == 0)
            if site.link == link:
                weight, point = weight + share, add(point, vector(site.point), share)
        if weight > best or not candidate:
            best, w.link = weight, link
            w.point[0], w.point[1], w.point[2] = add(ZERO, point, 1 / weight)
    w.link_probability = _LINK_TRUST * best / total


@jitable
def _hidden_variance(f: Record, m: Record) -> Vector:
    """Return the variance [N²] of the forces that stay within every joint's error."""
    x, y, z = (_ANY_FORCE, 0.0, 0.0), (0.0, _ANY_FORCE, 0.0), (0.0, 0.0, _ANY_FORCE)
    for j in range(m.arm_joints):
        felt = add(ZERO, vector(m.joints[j].jacobian), f.heard[j] / margin(f.errors.joints[j]))
        x, y, z = add(x, felt, felt[0]), add(y, felt, felt[1]), add(z, felt, felt[2])
    x, y, z = inverse((x, y, z))[0]
    return x[0], y[1], z[2]
