"""Compiled vector algebra on tuples, which stay in registers.

A spatial vector is (angular, linear), in base axes and taken at the base's origin.
Numba caches a function until its own file changes: after editing a kernel that another file calls,
delete this folder's `__pycache__`.
"""

from typing import Any, TypeAlias

from numba import njit

from neural_actuator_ros.arm.frame import Array

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]
Spatial: TypeAlias = tuple[Vector, Vector]

compiled: Any = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp"})

ZERO = (0.0, 0.0, 0.0)
ZERO6 = (ZERO, ZERO)


@compiled
def add(a: Vector, b: Vector, scale: float) -> Vector:
    """Return a + scale·b."""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def apply(rows: Matrix, a: Vector) -> Vector:
    return dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)


@compiled
def add6(a: Spatial, b: Spatial, scale: float) -> Spatial:
    return add(a[0], b[0], scale), add(a[1], b[1], scale)


@compiled
def dot6(motion: Spatial, force: Spatial) -> float:
    return dot(motion[0], force[0]) + dot(motion[1], force[1])


@compiled
def cross_motion(a: Spatial, b: Spatial) -> Spatial:
    return cross(a[0], b[0]), add(cross(a[0], b[1]), cross(a[1], b[0]), 1.0)


@compiled
def cross_force(a: Spatial, force: Spatial) -> Spatial:
    return add(cross(a[0], force[0]), cross(a[1], force[1]), 1.0), cross(a[0], force[1])


@compiled
def get(table: Array, link: int, slot: int) -> Spatial:
    """Read a spatial vector from an array of shape (links, slots, 6)."""
    return (
        (table[link, slot, 0], table[link, slot, 1], table[link, slot, 2]),
        (table[link, slot, 3], table[link, slot, 4], table[link, slot, 5]),
    )


@compiled
def put(table: Array, link: int, slot: int, value: Spatial) -> None:
    table[link, slot, 0], table[link, slot, 1], table[link, slot, 2] = value[0]
    table[link, slot, 3], table[link, slot, 4], table[link, slot, 5] = value[1]
