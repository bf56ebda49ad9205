"""The sweeps in Numba, with fast-math: one run after another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from cases import FULL, Array, C, Case, Sweep

Function = TypeVar("Function", bound=Callable[..., Any])
Model = tuple[Array, ...]


def compiled(**options: object) -> Callable[[Function], Function]:
    return cast(Callable[[Function], Function], numba.njit(fastmath=True, **options))


def linear_run(case: Case) -> Callable[[Array, Array, Model, Any, float], float]:
    """The case's sizes are constants to the compiler."""
    d, K, batch, gamma, l2 = case.features, case.K, case.batch, case.gamma, case.l2
    is_sigmoid = case.loss == "sigmoid"

    @compiled(inline="always")
    def slope(x: Array, y: Array, i: int, theta: Array, deployed: Array, eps: float) -> Any:
        score = 0.0
        for j in range(d):
            score += (x[i, j] - eps * deployed[j]) * theta[j]
        s = 1 / (1 + np.exp(C * y[i] * score))
        return -C * y[i] * (s * (1 - s) if is_sigmoid else s)

    @compiled(inline="always")
    def gradient(
        x: Array, y: Array, rows: Any, theta: Array, deployed: Array, eps: float, g: Array
    ) -> None:
        for j in range(d):
            g[j] = l2 * theta[j]
        for i in rows:
            w = slope(x, y, i, theta, deployed, eps) / len(rows)
            for j in range(d):
                g[j] += w * (x[i, j] - eps * deployed[j])

    @compiled()
    def run(x: Array, y: Array, p: Model, rows: Any, eps: float) -> float:
        theta, every, g = p[0], np.arange(len(y), dtype=np.uint32), np.empty(d)
        deployed = theta if K == 1 else theta.copy()
        for span in rows:
            for n in range(len(span)):
                if K > 1 and n % K == 0:
                    for j in range(d):
                        deployed[j] = theta[j]
                if batch == 1:
                    i = span[n, 0]
                    w = slope(x, y, i, theta, deployed, eps)
                    for j in range(d):
                        theta[j] -= gamma * (w * (x[i, j] - eps * deployed[j]) + l2 * theta[j])
                else:
                    gradient(x, y, every if batch == FULL else span[n], theta, deployed, eps, g)
                    for j in range(d):
                        theta[j] -= gamma * g[j]
            gradient(x, y, every, theta, theta, eps, g)
        return float((g * g).sum())

    return run


@compiled(cache=True)
def forward(p: Model, x: Array) -> tuple[Array, Array, Array]:
    h1 = np.tanh(x @ p[0] + p[1])
    h2 = np.tanh(h1 @ p[2] + p[3])
    return h1, h2, 1 / (1 + np.exp(-(h2 @ p[4] + p[5])))


@compiled(cache=True)
def backward(p: Model, h1: Array, h2: Array, d3: Array) -> tuple[Array, Array]:
    d2 = (d3 @ p[4].T) * (1 - h2 * h2)
    return (d2 @ p[2].T) * (1 - h1 * h1), d2


@compiled(cache=True)
def network_gradient(p: Model, deployed: Model, x: Array, y: Array, eps: float) -> Model:
    h1, h2, f = forward(deployed, x)
    x = x - eps * (backward(deployed, h1, h2, f * (1 - f))[0] @ deployed[0].T)
    h1, h2, f = forward(p, x)
    d3 = (f - y.reshape(-1, 1)) / len(y)
    d1, d2 = backward(p, h1, h2, d3)
    return x.T @ d1, d1.sum(0), h1.T @ d2, d2.sum(0), h2.T @ d3, d3.sum(0)


@compiled(cache=True)
def descend(w: Array, g: Array, gamma: float, l2: float) -> None:
    w, g = w.reshape(-1), g.reshape(-1)
    for j in range(w.size):
        w[j] -= gamma * (g[j] + l2 * w[j])


@compiled(cache=True)
def train(
    p: Model, x: Array, y: Array, batches: Any, eps: float, K: int, gamma: float, l2: float
) -> None:
    deployed = p
    for n, rows in enumerate(batches):
        if K > 1 and n % K == 0:
            deployed = (
                p[0].copy(),
                p[1].copy(),
                p[2].copy(),
                p[3].copy(),
                p[4].copy(),
                p[5].copy(),
            )
        batch = (x[rows], y[rows]) if len(rows) > 0 else (x, y)
        g = network_gradient(p, deployed, batch[0], batch[1], eps)
        for weights, slopes in ((p[0], g[0]), (p[2], g[2]), (p[4], g[4])):
            descend(weights, slopes, gamma, l2)
        for biases, bias_slopes in ((p[1], g[1]), (p[3], g[3]), (p[5], g[5])):
            descend(biases, bias_slopes, gamma, l2)


def network_run(case: Case) -> Callable[[Array, Array, Model, Any, float], float]:
    def run(x: Array, y: Array, p: Model, rows: Any, eps: float) -> float:
        y = (y + 1) / 2
        for span in rows:
            train(p, x, y, span, eps, case.K, case.gamma, case.l2)
            slopes = zip(network_gradient(p, p, x, y, eps), p, strict=True)
            sps = sum(((g + case.l2 * w) ** 2).sum() for g, w in slopes)
        return float(sps)

    return run


def sweep(case: Case) -> Sweep:
    x, y = case.data()
    run = network_run(case) if case.hidden else linear_run(case)
    run(x, y, tuple(case.start(0)), np.zeros((1, 1, case.batch), np.uint32), 0.0)  # compiles

    def every_run() -> Array:
        shape = (case.checkpoints, case.T // case.checkpoints * case.K, case.batch)
        last = []
        for seed in range(case.seeds):
            rows = np.random.default_rng(seed).integers(len(y), size=shape, dtype=np.uint32)
            last += [run(x, y, tuple(case.start(seed)), rows, eps) for eps in case.epsilon]
        return np.array(last)

    return every_run
