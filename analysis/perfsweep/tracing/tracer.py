"""Traces a class for one choice of its keys, or runs it on numbers for `check`."""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..classes import Classifier
from . import graph
from .array import Traced, lift
from .generator import Generator
from .graph import Json, Node, TraceError
from .methods import Call, Methods, vector
from .surroundings import PlacedError, place_of, raise_at_first_own_draw, random_states, tracing

POINTS = ["stable_point", "optimal_point"]


@contextmanager
def blaming(cls: type, method: str) -> Iterator[None]:
    """Gives any error the place in the user's code: its line, or else the method's first."""
    try:
        yield
    except PlacedError:
        raise
    except Exception as error:
        code = getattr(getattr(cls, method, None), "__code__", None)
        whole = f"{code.co_filename}, line {code.co_firstlineno}, " if code else ""
        place = place_of(error) or f"{whole}{cls.__name__}.{method}"
        cause = error if isinstance(error, TraceError) else f"{type(error).__name__}: {error}"
        raise PlacedError(f"{place}: {cause}") from None


def instantiate(cls: type, keys: Json, length: int) -> Any:
    """The keys are set before `__init__` runs, and given to it if it takes them."""
    instance: Any = object.__new__(cls)
    settings = {**keys, "features": length} if issubclass(cls, Classifier) else keys
    vars(instance).update(settings)
    with blaming(cls, "__init__"):
        taken = inspect.signature(cls).parameters
        cls.__init__(instance, **{name: value for name, value in settings.items() if name in taken})  # type: ignore[misc]
    return instance


def trace_once(methods: Methods, name: str) -> Json:
    inputs = [Node("input", size, indices=[i]) for i, size in enumerate(methods.input_sizes(name))]
    draws: list[Node] = []

    def draw(kind: str, count: int) -> Any:
        if count == 0:
            return np.empty(0)
        draws.append(Node(kind, count))
        return Traced.of(draws[-1], (count,))

    def ask(op: str, theta: Any, deployed: Any) -> Traced:
        node = Node(
            op, 1 if op == "oracle_loss" else theta.size, [lift(theta).node, lift(deployed).node]
        )
        return Traced.of(node, (node.size,))

    with tracing(methods.instance):
        call = Call([Traced.of(node, (node.size,)) for node in inputs], Generator(draw), ask)
        outputs = [lift(output).node for output in getattr(methods, name)(call)]
        return graph.to_json(inputs, draws, outputs, call.names)


def trace_function(methods: Methods, name: str) -> Json:
    """Traces twice, to catch what would differ from call to call in NumPy, but not in a program."""
    with blaming(type(methods.instance), name):
        state_parts = methods.state_parts
        first = trace_once(methods, name)
        if name == "step" and methods.state_parts != state_parts:
            return first
        states = random_states(methods.instance)
        second = trace_once(methods, name)
        if random_states(methods.instance) != states:
            raise_at_first_own_draw(methods.instance, lambda: trace_once(methods, name))
        if second != first:
            raise TraceError(
                "two calls with the same arguments compute different things. A method must not "
                "count its calls, read the clock, or draw from anything but `rng`"
            )
        return first


def trace(cls: type, keys: Json, length: int) -> tuple[Json, Methods]:
    instance = instantiate(cls, keys, length)
    # As traced constants, the instance's arrays can be indexed by a draw.
    for holder in (*map(vars, reversed(cls.__mro__)), dict(vars(instance))):
        for name, value in holder.items():
            if type(value) is np.ndarray and value.dtype.kind in "bif" and value.ndim > 0:
                vars(instance)[name] = lift(value)
    methods = Methods(instance, length)
    # A rule is traced again whenever a part of its state has grown from a number to an array.
    for _ in range(5):
        functions = {"start": trace_function(methods, "start")}
        state_parts = methods.state_parts
        functions |= {name: trace_function(methods, name) for name in methods.names()[1:]}
        if methods.state_parts == state_parts:
            return functions, methods
    with blaming(cls, "step"):
        raise TraceError("a part of the state grows at every step")


def known_points(
    cls: type, keys: Json, length: int, parameters: int, epsilons: Sequence[float]
) -> list[Json]:
    """The points for each ε, as constant functions. NumPy computes them, so they may branch."""
    instance = instantiate(cls, keys, length)
    found: list[Json] = [{} for _ in epsilons]
    for name in (name for name in POINTS if hasattr(cls, name)):
        for points, epsilon in zip(found, epsilons, strict=True):
            with blaming(cls, name), np.errstate(all="ignore"):
                point = getattr(instance, name)(np.float64(epsilon))
                point = (
                    np.full(parameters, np.nan)
                    if point is None
                    else vector(point, "the point", parameters)
                )
                points[name] = graph.to_json([], [], [lift(point).node], [])
    return found


def evaluate(cls: type, keys: Json, length: int, calls: Sequence[Json]) -> list[list[list[float]]]:
    """Runs each call in NumPy, on its inputs and its stream of uniform draws.

    The oracle is the stand-in that src/sweep/numpy_check.cpp uses too.
    """
    methods = trace(cls, keys, length)[1]
    methods.instance = instantiate(cls, keys, length)

    def ask(op: str, theta: Any, deployed: Any) -> Any:
        slope = np.sin(theta) + deployed / 2
        return np.array([slope @ slope]) if op == "oracle_loss" else slope

    results = []
    for call in calls:
        # The program does not say how many draws follow the last one that it uses.
        stream = itertools.chain(call["uniforms"], itertools.repeat(0.5))

        def draw(kind: str, count: int, stream: Iterator[float] = stream) -> Any:
            u = np.fromiter(stream, float, count if kind == "uniform" else 2 * count)
            return (
                u
                if kind == "uniform"
                else np.sqrt(-2 * np.log(u[::2])) * np.cos(2 * math.pi * u[1::2])
            )

        inputs = [np.array(values, float) for values in call["inputs"]]
        with blaming(cls, call["function"]), np.errstate(all="ignore"):
            outputs = getattr(methods, call["function"])(Call(inputs, Generator(draw), ask))
            results.append([np.asarray(output, float).ravel().tolist() for output in outputs])
    return results
