"""The sweeps in JAX: vectorised over seeds and epsilon, the runs of one seed sharing their rows."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from cases import CLIP, FULL, C, Case, Sweep

jax.config.update("jax_enable_x64", True)

Model = list[Any]
State = tuple[Model, Any]


def linear_gradient(loss: str, p: Model, deployed: Model, x: Any, y: Any, eps: Any) -> Model:
    x = x - eps * deployed[0]
    s = jax.nn.sigmoid(-C * y * (x * p[0]).sum(-1))
    slope = s * (1 - s) if loss == "sigmoid" else s
    return [((-C * y * slope)[:, None] * x).mean(0)]


def logit(p: Model, x: Any) -> Any:
    return (jnp.tanh(jnp.tanh(x @ p[0] + p[1]) @ p[2] + p[3]) @ p[4] + p[5])[:, 0]


def network_gradient(p: Model, deployed: Model, x: Any, y: Any, eps: Any) -> Model:
    x = x - eps * jax.grad(lambda x: jax.nn.sigmoid(logit(deployed, x)).sum())(x)
    return list(jax.grad(lambda p: jax.nn.softplus(-y * logit(p, x)).mean())(p))


def first_memory(rule: str, start: Model) -> Any:
    zeros = [jnp.zeros_like(w) for w in start]
    return {"momentum": zeros, "adam": (jnp.zeros((), start[0].dtype), zeros, zeros)}.get(rule)


def follow_rule(rule: str, slopes: Model, memory: Any) -> tuple[Model, Any]:
    """The direction of the step, and what the rule remembers for the next one."""
    each = jax.tree_util.tree_map
    if rule == "momentum":
        velocity = each(lambda v, g: 0.9 * v + g, memory, slopes)
        return velocity, velocity
    if rule == "adam":
        n = memory[0] + 1
        mean = each(lambda m, g: 0.9 * m + 0.1 * g, memory[1], slopes)
        square = each(lambda v, g: 0.999 * v + 0.001 * g * g, memory[2], slopes)
        direction = each(
            lambda m, v: m / (1 - 0.9**n) / (jnp.sqrt(v / (1 - 0.999**n)) + 1e-8), mean, square
        )
        return direction, (n, mean, square)
    return slopes, memory


def sweep(case: Case, dtype: type = np.float64) -> Sweep:
    x, y = (jnp.asarray(a, dtype) for a in case.data())
    parts = zip(*map(case.start, range(case.seeds)), strict=True)
    starts = [jnp.asarray(np.stack(part), dtype) for part in parts]

    def gradient(p: Model, deployed: Model, x: Any, y: Any, eps: Any) -> Model:
        if case.hidden:
            slopes = network_gradient(p, deployed, x, y, eps)
        else:
            slopes = linear_gradient(case.loss, p, deployed, x, y, eps)
        return [g + case.l2 * w for g, w in zip(slopes, p, strict=True)]

    def clipped_gradient(p: Model, deployed: Model, x: Any, y: Any, eps: Any) -> Model:
        def of_row(x: Any, y: Any) -> Model:
            slopes = gradient(p, deployed, x[None], y[None], eps)
            norm = jnp.sqrt(sum((g**2).sum() for g in slopes))
            return [g * (CLIP / jnp.maximum(norm, CLIP)) for g in slopes]

        return [g.mean(0) for g in jax.vmap(of_row)(x, y)]

    def run(key: Any, start: Model, eps: Any) -> Any:
        def step(state: State, deployed: Model, rows: Any) -> tuple[State, None]:
            p, memory = state
            batch = (x, y) if case.batch == FULL else (x[rows], y[rows])
            slope_of = clipped_gradient if case.rule == "clipped" else gradient
            direction, memory = follow_rule(case.rule, slope_of(p, deployed, *batch, eps), memory)
            return ([w - case.gamma * g for w, g in zip(p, direction, strict=True)], memory), None

        def deployment(state: State, rows: Any) -> Any:
            deployed = state[0]
            if case.K == 1:
                return step(state, deployed, rows[0])
            return jax.lax.scan(lambda state, rows: step(state, deployed, rows), state, rows)

        def span(state: State, key: Any) -> tuple[State, Any]:
            shape = (case.T // case.checkpoints, case.K, case.batch)
            rows = jax.random.randint(key, shape, 0, len(y), jnp.int32)
            state, _ = jax.lax.scan(deployment, state, rows)
            return state, sum((g**2).sum() for g in gradient(state[0], state[0], x, y, eps))

        state = (start, first_memory(case.rule, start))
        return jax.lax.scan(span, state, jax.random.split(key, case.checkpoints))[1]

    keys = jax.random.split(jax.random.key(0), case.seeds)
    arguments = (keys, starts, jnp.asarray(case.epsilon, dtype))
    grid = jax.jit(jax.vmap(jax.vmap(run, (None, None, 0)), (0, 0, None)))
    compiled = grid.lower(*arguments).compile()
    return lambda: np.asarray(compiled(*arguments))[..., -1]
