"""What changes around the user's code while it is traced, and where in that code a fault lies."""

from __future__ import annotations

import functools
import inspect
import pickle
import random
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from . import elementwise, reductions, shapes  # noqa: F401  (They fill the tables of stand-ins.)
from .array import FUNCTIONS, assignable, call_function, traced_in
from .graph import Budget, TraceError

_LIBRARIES = (
    str(Path(__file__).parents[1]),
    str(Path(np.__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    "<frozen",
    "<__array_function__",
)
_MAKING_ARRAYS = [
    "array",
    "asarray",
    "empty",
    "eye",
    "full",
    "linspace",
    "ones",
    "zeros",
    "zeros_like",
    "ones_like",
    "empty_like",
    "copy",
]

OWN_RANDOMNESS = (
    "it draws from a generator other than `rng`, and such a draw would be the same in every "
    "sample. Use the `rng` that the method is given. For a fixed constant, use "
    "np.random.default_rng(0)"
)


def is_users(file: str) -> bool:
    return not file.startswith(_LIBRARIES)


def place_of(error: BaseException) -> str | None:
    """The file and line of the user's code that was running when the error was raised."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)
    ]
    if not frames:
        return None
    return f"{frames[-1].filename}, line {frames[-1].lineno}, `{frames[-1].line}`"


def _namespaces(instance: object) -> list[dict[str, Any]]:
    """The globals of the instance's methods."""
    members = (member for cls in type(instance).__mro__ for member in vars(cls).values())
    return [member.__globals__ for member in members if inspect.isfunction(member)]


def _stand_in(function: Any, makes_array: bool) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        from_user = is_users(sys._getframe(1).f_code.co_filename)
        is_ours = sys._getframe(1).f_globals.get("__package__") == __package__
        if (from_user or is_ours) and any(True for _ in traced_in((arguments, options))):
            return call_function(function, arguments, options)
        result = function(*arguments, **options)
        return assignable(result) if from_user and makes_array else result

    return call


def _seeded_generator(make: Callable[..., Any]) -> Callable[..., Any]:
    def call(seed: Any = None) -> Any:
        if seed is None:
            raise TraceError(OWN_RANDOMNESS)
        return make(seed)

    return call


@contextmanager
def tracing(instance: object) -> Iterator[None]:
    """Lets NumPy's functions take symbols that they would not hand over by themselves.

    NumPy asks an argument only if it is an array-like, not a list of them as in np.array([a, b]),
    and np.zeros has no such argument at all. So the functions are replaced for this time, both in
    NumPy and wherever the user has imported one by name.
    """
    namespaces = [vars(np), vars(np.linalg), vars(np.random), *_namespaces(instance)]
    if special := sys.modules.get("scipy.special"):
        namespaces.append(vars(special))
        for name, stand_in in reductions.SCIPY_SPECIAL.items():
            FUNCTIONS[getattr(special, name)] = stand_in
    makers = {getattr(np, name) for name in _MAKING_ARRAYS}
    replacements = {
        id(function): _stand_in(function, function in makers) for function in {*FUNCTIONS, *makers}
    }
    replacements[id(np.random.default_rng)] = _seeded_generator(np.random.default_rng)
    originals = [
        (namespace, name, value)
        for namespace in namespaces
        for name, value in namespace.items()
        if id(value) in replacements
    ]
    Budget.nodes = Budget.numbers = 0
    TraceError.raised.clear()
    try:
        for namespace, name, value in originals:
            namespace[name] = replacements[id(value)]
        with np.errstate(all="ignore"):
            yield
    except Exception as error:
        # NumPy turns some of these into errors of its own, such as a ValueError about a sequence.
        if TraceError.raised and not isinstance(error, TraceError):
            raise TraceError.raised[0].with_traceback(error.__traceback__) from None
        raise
    finally:
        for namespace, name, value in originals:
            namespace[name] = value
    if TraceError.raised:
        raise TraceError.raised[0]


def random_states(instance: object) -> list[bytes]:
    """Of the global generators, and of any that the instance, its class or its module holds."""
    holders = [vars(instance), *map(vars, type(instance).__mro__), *_namespaces(instance)]
    kinds = (np.random.Generator, np.random.RandomState, random.Random)
    held = [value for holder in holders for value in holder.values() if isinstance(value, kinds)]
    return [pickle.dumps(state) for state in (np.random.get_state(), random.getstate(), *held)]


def raise_at_first_own_draw(instance: object, call: Callable[[], object]) -> None:
    """Calls again, line by line, and raises TraceError in the line that moves a generator."""
    before = random_states(instance)
    last_place: list[str] = []

    def watch(frame: FrameType, event: str, argument: Any) -> Any:
        if not is_users(frame.f_code.co_filename):
            return None
        if random_states(instance) != before:
            raise PlacedError(f"{last_place[0]}: {OWN_RANDOMNESS}")
        line = traceback.extract_stack(frame, limit=1)[0]
        last_place[:] = [f"{line.filename}, line {line.lineno}, `{line.line}`"]
        return watch

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        call()
    finally:
        sys.settrace(previous)
    raise TraceError(OWN_RANDOMNESS)


class PlacedError(Exception):
    """A fault whose message already says where it lies."""
