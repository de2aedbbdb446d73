"""Compiled rigid-body dynamics of a serial chain, and their adjoint.

`placed`, of shape (links, SLOTS, 6), holds the chain at one pose; `work` is scratch of that shape.
"""

import math
from typing import TypeAlias

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.learning.simulator.chain import Links
from neural_actuator_ros.learning.simulator.spatial import (
    ZERO,
    ZERO6,
    Spatial,
    Vector,
    add,
    add6,
    apply,
    compiled,
    cross,
    cross_force,
    cross_motion,
    dot,
    dot6,
    get,
    put,
)

Inertia: TypeAlias = tuple[Spatial, Spatial]
"""About the base's origin: ((xx, yy, zz), (xy, xz, yz)) and (mass·centre, (mass, 0, 0))."""

SLOTS = 4
_AXIS, _TENSOR, _MOMENT, _TOOL = 0, 1, 2, 3
_VELOCITY, _ACCELERATION, _FORCE, _VIRTUAL = 0, 1, 2, 3


@compiled
def _turn(a: Vector, axis: Vector, sine: float, cosine: float) -> Vector:
    return add(add(add(ZERO, a, cosine), cross(axis, a), sine), axis, dot(axis, a) * (1 - cosine))


@compiled
def _inertia(placed: Array, link: int) -> Inertia:
    return get(placed, link, _TENSOR), get(placed, link, _MOMENT)


@compiled
def _times(inertia: Inertia, motion: Spatial) -> Spatial:
    ((xx, yy, zz), (xy, xz, yz)), (moment, (mass, _, _)) = inertia
    spin = apply(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)), motion[0])
    return add(spin, cross(moment, motion[1]), 1.0), add(cross(motion[0], moment), motion[1], mass)


@compiled
def place(links: Links, tool_offset: Vector, position: Array, placed: Array) -> None:
    """Find each joint's axis and each link's inertia, and where the tool would be on that link."""
    rows = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    anchor = ZERO
    for i in range(len(links)):
        link = links[i]
        own_axis = (link.axis[0], link.axis[1], link.axis[2])
        anchor = add(anchor, apply(rows, (link.offset[0], link.offset[1], link.offset[2])), 1.0)
        axis = apply(rows, own_axis)
        sine, cosine = -math.sin(position[i]), math.cos(position[i])
        rows = x, y, z = (
            _turn(rows[0], own_axis, sine, cosine),
            _turn(rows[1], own_axis, sine, cosine),
            _turn(rows[2], own_axis, sine, cosine),
        )
        c = add(anchor, apply(rows, (link.center[0], link.center[1], link.center[2])), 1.0)
        own, mass = link.inertia, link.mass
        tensor = (
            (own[0, 0], own[0, 1], own[0, 2]),
            (own[1, 0], own[1, 1], own[1, 2]),
            (own[2, 0], own[2, 1], own[2, 2]),
        )
        tx, ty, tz = apply(tensor, x), apply(tensor, y), apply(tensor, z)
        xx, yy, zz = c[0] * c[0], c[1] * c[1], c[2] * c[2]
        diagonal = add((dot(x, tx), dot(y, ty), dot(z, tz)), (yy + zz, xx + zz, xx + yy), mass)
        products = (c[0] * c[1], c[0] * c[2], c[1] * c[2])
        put(placed, i, _AXIS, (axis, cross(anchor, axis)))
        put(
            placed,
            i,
            _TENSOR,
            (diagonal, add((dot(x, ty), dot(x, tz), dot(y, tz)), products, -mass)),
        )
        put(placed, i, _MOMENT, (add(ZERO, c, mass), (mass, 0.0, 0.0)))
        put(placed, i, _TOOL, (add(anchor, apply(rows, tool_offset), 1.0), ZERO))


@compiled
def mass_matrix(links: Links, placed: Array, mass: Array) -> None:
    """Fill `mass` by the composite rigid body algorithm, rotors included."""
    composite = (ZERO6, ZERO6)
    for i in range(len(links) - 1, -1, -1):
        tensor, moment = _inertia(placed, i)
        composite = add6(composite[0], tensor, 1.0), add6(composite[1], moment, 1.0)
        force = _times(composite, get(placed, i, _AXIS))
        for j in range(i + 1):
            mass[i, j] = mass[j, i] = dot6(get(placed, j, _AXIS), force)
        mass[i, i] += links[i].armature


@compiled
def _link_forces(
    placed: Array, gravity: float, velocity: Array, acceleration: Array, work: Array
) -> None:
    v, a = ZERO6, (ZERO, (0.0, 0.0, gravity))
    for i in range(len(placed)):
        axis, inertia = get(placed, i, _AXIS), _inertia(placed, i)
        v = add6(v, axis, velocity[i])
        a = add6(add6(a, axis, acceleration[i]), cross_motion(v, axis), velocity[i])
        put(work, i, _VELOCITY, v)
        put(work, i, _ACCELERATION, a)
        put(work, i, _FORCE, add6(_times(inertia, a), cross_force(v, _times(inertia, v)), 1.0))


@compiled
def inverse_dynamics(
    placed: Array,
    loads: tuple[float, int, Vector],
    velocity: Array,
    acceleration: Array,
    work: Array,
    torque: Array,
) -> None:
    """Fill `torque` by recursive Newton-Euler. `loads` is gravity, the tool's link, its force."""
    gravity, tool_link, push = loads
    _link_forces(placed, gravity, velocity, acceleration, work)
    force = ZERO6
    for i in range(len(placed) - 1, -1, -1):
        force = add6(force, get(work, i, _FORCE), 1.0)
        if i == tool_link:
            force = add6(force, (cross(get(placed, i, _TOOL)[0], push), push), -1.0)
        torque[i] = dot6(get(placed, i, _AXIS), force)


@compiled
def subtract_gradient(
    placed: Array,
    loads: tuple[float, int, Vector],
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
    gravity, tool_link, push = loads
    _link_forces(placed, gravity, velocity, acceleration, work)
    w = ZERO6
    for i in range(len(placed)):
        w = add6(w, get(placed, i, _AXIS), weights[i])
        put(work, i, _VIRTUAL, w)
    by_w = by_v = by_a = wrench = ZERO6
    by_push = ZERO
    for i in range(len(placed) - 1, -1, -1):
        axis, inertia = get(placed, i, _AXIS), _inertia(placed, i)
        v, a, w = get(work, i, _VELOCITY), get(work, i, _ACCELERATION), get(work, i, _VIRTUAL)
        swept = cross_motion(v, w)
        momentum, of_w, of_swept = _times(inertia, v), _times(inertia, w), _times(inertia, swept)
        by_w = add6(by_w, get(work, i, _FORCE), 1.0)
        if i == tool_link:
            tool = get(placed, i, _TOOL)[0]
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
