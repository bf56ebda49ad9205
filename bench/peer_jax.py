"""The sweeps in JAX: vectorised over seeds and epsilon, the runs of one seed sharing their rows."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from cases import FULL, C, Case, Sweep

jax.config.update("jax_enable_x64", True)

Model = list[Any]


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

    def run(key: Any, start: Model, eps: Any) -> Any:
        def step(p: Model, deployed: Model, rows: Any) -> tuple[Model, None]:
            batch = (x, y) if case.batch == FULL else (x[rows], y[rows])
            slopes = gradient(p, deployed, *batch, eps)
            return [w - case.gamma * g for w, g in zip(p, slopes, strict=True)], None

        def deployment(deployed: Model, rows: Any) -> Any:
            if case.K == 1:
                return step(deployed, deployed, rows[0])
            return jax.lax.scan(lambda p, rows: step(p, deployed, rows), deployed, rows)

        def span(p: Model, key: Any) -> tuple[Model, Any]:
            shape = (case.T // case.checkpoints, case.K, case.batch)
            p, _ = jax.lax.scan(deployment, p, jax.random.randint(key, shape, 0, len(y), jnp.int32))
            return p, sum((g**2).sum() for g in gradient(p, p, x, y, eps))

        return jax.lax.scan(span, start, jax.random.split(key, case.checkpoints))[1]

    keys = jax.random.split(jax.random.key(0), case.seeds)
    arguments = (keys, starts, jnp.asarray(case.epsilon, dtype))
    grid = jax.jit(jax.vmap(jax.vmap(run, (None, None, 0)), (0, 0, None)))
    compiled = grid.lower(*arguments).compile()
    return lambda: np.asarray(compiled(*arguments))[..., -1]
