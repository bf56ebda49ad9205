"""What a researcher would write in JAX for a problem or a rule of their own: the sweeps of own/.

The runs of one seed share their draws, which are made in blocks, and gradients come from jax.grad.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

SEEDS, EPSILON, BLOCK, D = 64, (0.0, 0.1, 0.2, 0.4), 1000, 20
Array = Any


@dataclass(frozen=True)
class Problem:
    T: int
    start: Array
    draw: Callable[[Array, type], Array]
    sample: Callable[..., Any]  # (deployed, epsilon, draws) -> z
    loss: Callable[..., Array]  # (theta, z)
    sps: Callable[..., Array]  # (theta, epsilon)


def normals(count: int) -> Callable[[Array, type], Array]:
    return lambda key, dtype: jax.random.normal(key, (BLOCK, count), dtype)


def coin_bias(theta: Array, epsilon: Array) -> Array:
    return jnp.clip(0.2 + epsilon * theta[0], -0.5, 0.5)


def coin_sample(deployed: Array, epsilon: Array, u: Array) -> tuple[Array, Array]:
    x = jnp.where(u[0] < 0.5, 1.0, -1.0)
    return x, jnp.where(u[1] < 0.5 + coin_bias(deployed, epsilon) * x, 1.0, 0.0)


B = np.linspace(-1, 1, D)
PROBLEMS = {
    "gaussian": Problem(
        1_000_000,
        jnp.zeros(1),
        normals(1),
        lambda deployed, epsilon, n: 1 + epsilon * deployed[0] + n[0],
        lambda theta, z: 0.5 * (theta[0] - z) ** 2,
        lambda theta, epsilon: ((1 - epsilon) * theta[0] - 1) ** 2,
    ),
    "ring": Problem(
        200_000,
        jnp.array([0.0, 1.0]),
        normals(1),
        lambda deployed, epsilon, n: (
            epsilon * jnp.sin(deployed[0]),
            -epsilon * jnp.cos(deployed[0]),
            n[0],
        ),
        lambda theta, z: (
            z[0] * jnp.cos(theta[0]) + z[1] * jnp.sin(theta[0]) + 0.5 * (theta[1] - z[2]) ** 2
        ),
        lambda theta, epsilon: epsilon**2 + theta[1] ** 2,
    ),
    "coin": Problem(
        1_000_000,
        jnp.zeros(1),
        lambda key, dtype: jax.random.uniform(key, (BLOCK, 2), dtype),
        coin_sample,
        lambda theta, z: (theta[0] * z[0] + 0.5 - z[1]) ** 2,
        lambda theta, epsilon: 4 * (theta[0] - coin_bias(theta, epsilon)) ** 2,
    ),
    "regression": Problem(
        100_000,
        jnp.zeros(D),
        normals(D + 1),
        lambda deployed, epsilon, n: (
            n[:D],
            (B.astype(n.dtype) * n[:D]).sum() + epsilon * deployed.mean() + n[D],
        ),
        lambda theta, z: 0.5 * (z[1] - (theta * z[0]).sum()) ** 2,
        lambda theta, epsilon: ((theta - B) ** 2).sum(),
    ),
}


State = tuple[Any, ...]


def sweep(problem: Problem, adam: bool, dtype: type) -> Callable[[], Array]:
    gamma = problem.T**-0.5

    def run(key: Array, epsilon: Array) -> Array:
        def step(state: State, draws: Array) -> tuple[State, None]:
            theta, n, mean, square = state
            g = jax.grad(problem.loss)(theta, problem.sample(theta, epsilon, draws))
            if adam:
                mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g * g
                g = mean / (1 - 0.9**n) / (jnp.sqrt(square / (1 - 0.999**n)) + 1e-8)
            return (theta - gamma * g, n + 1, mean, square), None

        def block(state: State, key: Array) -> tuple[State, None]:
            return jax.lax.scan(step, state, problem.draw(key, dtype))[0], None

        start = problem.start.astype(dtype)
        zero = jnp.zeros_like(start)
        keys = jax.random.split(key, problem.T // BLOCK)
        return problem.sps(
            jax.lax.scan(block, (start, jnp.ones((), dtype), zero, zero), keys)[0][0], epsilon
        )

    grid = jax.jit(jax.vmap(jax.vmap(run, (None, 0)), (0, None)))
    keys = jax.random.split(jax.random.key(0), SEEDS)
    return lambda: grid(keys, jnp.array(EPSILON, dtype)).block_until_ready()
