"""Compiled vector algebra on tuples, which stay in registers.

A spatial vector is (angular, linear), in base axes and taken at the base's origin.
"""

from typing import TypeAlias

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.compiling import jitable

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]
Spatial: TypeAlias = tuple[Vector, Vector]

ZERO = (0.0, 0.0, 0.0)
ZERO6 = (ZERO, ZERO)


@jitable
def add(a: Vector, b: Vector, scale: float) -> Vector:
    """Return a + scale·b."""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@jitable
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@jitable
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jitable
def apply(rows: Matrix, a: Vector) -> Vector:
    return dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)


@jitable
def add6(a: Spatial, b: Spatial, scale: float) -> Spatial:
    return add(a[0], b[0], scale), add(a[1], b[1], scale)


@jitable
def dot6(motion: Spatial, force: Spatial) -> float:
    return dot(motion[0], force[0]) + dot(motion[1], force[1])


@jitable
def cross_motion(a: Spatial, b: Spatial) -> Spatial:
    return cross(a[0], b[0]), add(cross(a[0], b[1]), cross(a[1], b[0]), 1.0)


@jitable
def cross_force(a: Spatial, force: Spatial) -> Spatial:
    return add(cross(a[0], force[0]), cross(a[1], force[1]), 1.0), cross(a[0], force[1])


@jitable
def get(table: Array, link: int, slot: int) -> Spatial:
    """Read a spatial vector from an array of shape (links, slots, 6)."""
    return (
        (table[link, slot, 0], table[link, slot, 1], table[link, slot, 2]),
        (table[link, slot, 3], table[link, slot, 4], table[link, slot, 5]),
    )


@jitable
def put(table: Array, link: int, slot: int, value: Spatial) -> None:
    table[link, slot, 0], table[link, slot, 1], table[link, slot, 2] = value[0]
    table[link, slot, 3], table[link, slot, 4], table[link, slot, 5] = value[1]


@jitable
def vector(values: Array) -> Vector:
    return values[0], values[1], values[2]


@jitable
def matrix(values: Array) -> Matrix:
    return (
        (values[0, 0], values[0, 1], values[0, 2]),
        (values[1, 0], values[1, 1], values[1, 2]),
        (values[2, 0], values[2, 1], values[2, 2]),
    )


@jitable
def inverse(rows: Matrix) -> tuple[Matrix, float]:
    """Return a symmetric matrix's inverse and determinant."""
    x, y, z = cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1])
    determinant = dot(rows[0], x)
    scale = 1 / determinant
    return (add(ZERO, x, scale), add(ZERO, y, scale), add(ZERO, z, scale)), determinant
