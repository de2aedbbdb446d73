"""The MJX side of `simulator_speed.py`, for a Python that has JAX and not this package.

For each line on its input it runs one rollout with gradients, and prints wall and CPU seconds.
"""

import sys
import time
from pathlib import Path

import jax
import mujoco
import numpy as np
from mujoco import mjx


def main(folder: Path) -> None:
    inputs = np.load(folder / "inputs.npz")
    model = mujoco.MjModel.from_binary_path(str(folder / "arm.mjb"))
    # The published settings, which are also the fastest that JAX can differentiate.
    model.opt.iterations, model.opt.ls_iterations = 1, 0
    model.geom_contype[:] = model.geom_conaffinity[:] = 0
    model, substeps = mjx.put_model(model), int(inputs["substeps"])

    def frame(data: mjx.Data, torque: jax.Array) -> tuple[mjx.Data, jax.Array]:
        data = data.replace(qfrc_applied=torque)
        data, _ = jax.lax.scan(lambda d, _: (mjx.step(model, d), None), data, length=substeps)
        return data, data.qpos

    def rollout(position: jax.Array, torques: jax.Array) -> jax.Array:
        return jax.lax.scan(frame, mjx.make_data(model).replace(qpos=position), torques)[1]

    def loss(torques: jax.Array, positions: jax.Array) -> jax.Array:
        return (jax.vmap(rollout, (0, 1))(positions, torques) ** 2).mean()

    arguments = jax.numpy.asarray(inputs["torques"]), jax.numpy.asarray(inputs["positions"])
    gradient = jax.jit(jax.value_and_grad(loss)).lower(*arguments).compile()
    for _ in sys.stdin:
        wall, cpu = time.perf_counter(), time.process_time()
        jax.block_until_ready(gradient(*arguments))
        print(time.perf_counter() - wall, time.process_time() - cpu, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
