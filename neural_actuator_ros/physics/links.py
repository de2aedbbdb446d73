"""Compiled rigid-body dynamics of a serial chain, and their adjoint.

`placed`, of shape (links, SLOTS, 6), holds the chain at one pose; `work` is scratch of that shape.
"""

import math
from typing import TypeAlias

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import (
    ZERO,
    ZERO6,
    Matrix,
    Spatial,
    Vector,
    add,
    add6,
    apply,
    cross,
    cross_force,
    cross_motion,
    dot,
    dot6,
    get,
    matrix,
    put,
    vector,
)

GRAVITY = 9.81

LINK = record(
    axis=(float, 3),
    offset=(float, 3),
    center=(float, 3),
    inertia=(float, (3, 3)),
    mass=float,
    armature=float,
    slides=bool,
)
"""A joint and all that it alone moves, in base axes at the zero pose.

`offset` leads from the previous joint's anchor to this one's, and `center` from there to the centre
of mass [m].
"""
CHAIN = record(
    links=(LINK, MAX_JOINTS),
    count=int,
    tool_link=int,
    tool_offset=(float, 3),
    tool_axes=(float, (3, 3)),
    gravity=float,
)
"""The tool frame is `tool_offset` from its link's anchor. The rows of `tool_axes` are its axes."""

Inertia: TypeAlias = tuple[Spatial, Spatial]
"""About the base's origin: ((xx, yy, zz), (xy, xz, yz)) and (mass·centre, (mass, 0, 0))."""

SLOTS = 4
_AXIS, _TENSOR, _MOMENT, _POINTS = 0, 1, 2, 3
_VELOCITY, _ACCELERATION, _FORCE, _VIRTUAL = 0, 1, 2, 3


@jitable
def _turn(a: Vector, axis: Vector, sine: float, cosine: float) -> Vector:
    return add(add(add(ZERO, a, cosine), cross(axis, a), sine), axis, dot(axis, a) * (1 - cosine))


@jitable
def _inertia(placed: Array, link: int) -> Inertia:
    return get(placed, link, _TENSOR), get(placed, link, _MOMENT)


@jitable
def _times(inertia: Inertia, motion: Spatial) -> Spatial:
    ((xx, yy, zz), (xy, xz, yz)), (moment, (mass, _, _)) = inertia
    spin = apply(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)), motion[0])
    return add(spin, cross(moment, motion[1]), 1.0), add(cross(motion[0], moment), motion[1], mass)


@jitable
def place(chain: Record, position: Array, placed: Array) -> Matrix:
    """Find each joint's axis and anchor, and each link's inertia. Return the tool's axes."""
    rows = tool_axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    anchor = ZERO
    for i in range(chain.count):
        link = chain.links[i]
        own_axis = vector(link.axis)
        anchor = add(anchor, apply(rows, vector(link.offset)), 1.0)
        axis = apply(rows, own_axis)
        if link.slides:
            anchor, twist, sine, cosine = add(anchor, axis, position[i]), (ZERO, axis), 0.0, 1.0
        else:
            twist = axis, cross(anchor, axis)
            sine, cosine = -math.sin(position[i]), math.cos(position[i])
        rows = x, y, z = (
            _turn(rows[0], own_axis, sine, cosine),
            _turn(rows[1], own_axis, sine, cosine),
            _turn(rows[2], own_axis, sine, cosine),
        )
        c = add(anchor, apply(rows, vector(link.center)), 1.0)
        tensor, mass = matrix(link.inertia), link.mass
        tx, ty, tz = apply(tensor, x), apply(tensor, y), apply(tensor, z)
        xx, yy, zz = c[0] * c[0], c[1] * c[1], c[2] * c[2]
        diagonal = add((dot(x, tx), dot(y, ty), dot(z, tz)), (yy + zz, xx + zz, xx + yy), mass)
        products = (c[0] * c[1], c[0] * c[2], c[1] * c[2])
        put(placed, i, _AXIS, twist)
        put(
            placed,
            i,
            _TENSOR,
            (diagonal, add((dot(x, ty), dot(x, tz), dot(y, tz)), products, -mass)),
        )
        put(placed, i, _MOMENT, (add(ZERO, c, mass), (mass, 0.0, 0.0)))
        put(placed, i, _POINTS, (add(anchor, apply(rows, vector(chain.tool_offset)), 1.0), anchor))
        if i == chain.tool_link:
            own = matrix(chain.tool_axes)
            tool_axes = apply(rows, own[0]), apply(rows, own[1]), apply(rows, own[2])
    return tool_axes


@jitable
def tool_position(chain: Record, placed: Array) -> Vector:
    return get(placed, chain.tool_link, _POINTS)[0]


@jitable
def joint_anchor(placed: Array, joint: int) -> Vector:
    return get(placed, joint, _POINTS)[1]


@jitable
def point_motion(placed: Array, joint: int, point: Vector) -> Vector:
    """Return the velocity of a point that a joint carries, per unit of that joint's speed."""
    spin, slide = get(placed, joint, _AXIS)
    return add(slide, cross(spin, point), 1.0)


@jitable
def tool_motion(chain: Record, placed: Array, joint: int) -> Vector:
    """Return one column of the tool's Jacobian."""
    carried = joint <= chain.tool_link
    return point_motion(placed, joint, tool_position(chain, placed)) if carried else ZERO


@jitable
def mass_matrix(chain: Record, placed: Array, mass: Array) -> None:
    """Fill `mass` by the composite rigid body algorithm, rotors included."""
    composite = (ZERO6, ZERO6)
    for i in range(chain.count - 1, -1, -1):
        tensor, moment = _inertia(placed, i)
        composite = add6(composite[0], tensor, 1.0), add6(composite[1], moment, 1.0)
        force = _times(composite, get(placed, i, _AXIS))
        for j in range(i + 1):
            mass[i, j] = mass[j, i] = dot6(get(placed, j, _AXIS), force)
        mass[i, i] += chain.links[i].armature


@jitable
def _link_forces(
    chain: Record, placed: Array, velocity: Array, acceleration: Array, work: Array
) -> None:
    v, a = ZERO6, (ZERO, (0.0, 0.0, chain.gravity))
    for i in range(chain.count):
        axis, inertia = get(placed, i, _AXIS), _inertia(placed, i)
        v = add6(v, axis, velocity[i])
        a = add6(add6(a, axis, acceleration[i]), cross_motion(v, axis), velocity[i])
        put(work, i, _VELOCITY, v)
        put(work, i, _ACCELERATION, a)
        put(work, i, _FORCE, add6(_times(inertia, a), cross_force(v, _times(inertia, v)), 1.0))


@jitable
def inverse_dynamics(
    chain: Record,
    placed: Array,
    push: Vector,
    velocity: Array,
    acceleration: Array,
    work: Array,
    torque: Array,
) -> None:
    """Fill `torque` by recursive Newton-Euler, with the force `push` acting on the tool."""
    _link_forces(chain, placed, velocity, acceleration, work)
    force = ZERO6
    for i in range(chain.count - 1, -1, -1):
        force = add6(force, get(work, i, _FORCE), 1.0)
        if i == chain.tool_link:
            force = add6(force, (cross(get(placed, i, _POINTS)[0], push), push), -1.0)
        torque[i] = dot6(get(placed, i, _AXIS), force)


@jitable
def subtract_gradient(
    chain: Record,
    placed: Array,
    push: Vector,
    velocity: Array,
    acceleration: Array,
    weights: Array,
    work: Array,
    by_position: Array,
    by_velocity: Array,
) -> Vector:
    """Subtract the gradients of weights·`inverse_dynamics`; return minus that by the tool's force.

    Turning a joint moves every axis and inertia beyond it along one twist. So each link's
    geometry yields one wrench, and a joint's gradient is its axis times the sum of those beyond.
    """
    _link_forces(chain, placed, velocity, acceleration, work)
    w = ZERO6
    for i in range(chain.count):
        w = add6(w, get(placed, i, _AXIS), weights[i])
        put(work, i, _VIRTUAL, w)
    by_w = by_v = by_a = wrench = ZERO6
    by_push = ZERO
    for i in range(chain.count - 1, -1, -1):
        axis, inertia = get(placed, i, _AXIS), _inertia(placed, i)
        v, a, w = get(work, i, _VELOCITY), get(work, i, _ACCELERATION), get(work, i, _VIRTUAL)
        swept = cross_motion(v, w)
        momentum, of_w, of_swept = _times(inertia, v), _times(inertia, w), _times(inertia, swept)
        by_w = add6(by_w, get(work, i, _FORCE), 1.0)
        if i == chain.tool_link:
            tool = get(placed, i, _POINTS)[0]
            by_w = add6(by_w, (cross(tool, push), push), -1.0)
            by_push = add(w[1], cross(w[0], tool), 1.0)
            by_tool = cross(w[0], push)
            wrench = add6(wrench, (cross(tool, by_tool), by_tool), 1.0)
        by_a = add6(by_a, of_w, 1.0)
        by_v = add6(add6(by_v, of_swept, -1.0), cross_force(w, momentum), -1.0)
        by_v = add6(by_v, cross_force(axis, by_a), velocity[i])
        by_rate = add6(by_v, cross_force(v, by_a), -1.0)
        by_axis = add6(
            add6(add6(ZERO6, by_w, weights[i]), by_a, acceleration[i]), by_rate, velocity[i]
        )
        inertial = add6(cross_force(w, _times(inertia, a)), cross_force(a, of_w), 1.0)
        gyroscopic = add6(cross_force(swept, momentum), cross_force(v, of_swept), 1.0)
        wrench = add6(add6(wrench, cross_force(axis, by_axis), 1.0), inertial, -1.0)
        wrench = add6(wrench, gyroscopic, 1.0)
        by_position[i] -= dot6(axis, wrench)
        by_velocity[i] -= dot6(axis, by_rate)
    return by_push
