"""Answers the program's questions about the user's classes. Both are lines of JSON."""

from __future__ import annotations

import json
import math
import os
import select
import socket
import threading
import tokenize
from pathlib import Path
from typing import Any

from ..classes import Classifier
from . import loading, tracer
from .graph import Json
from .surroundings import PlacedError

NOTEBOOK = "__notebook__.py"
"""The file name that stands for the classes which a caller has handed in."""


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


class Server:
    def __init__(self, given: list[type] | None = None) -> None:
        self.given = given or []
        self.files: dict[Path, list[type]] = {}

    def serve(self, connection: socket.socket) -> None:
        """Returns when the program hangs up."""
        with connection, connection.makefile("rb") as questions:
            for line in questions:
                connection.sendall(compact(self.answer(json.loads(line))).encode() + b"\n")

    def answer(self, question: Json) -> Json:
        try:
            path = Path(question["path"])
            if path.name != NOTEBOOK and path not in self.files:
                self.files[path] = loading.classes_in(path)
            cls = loading.choose(
                self.files.get(path, self.given), question["sort"], question["name"], str(path)
            )
            if question["ask"] == "describe":
                return self.describe(cls, path)
            keys, length = loading.typed_keys(cls, question["keys"]), question["length"]
            if question["ask"] == "evaluate":
                results = tracer.evaluate(cls, keys, length, question["calls"])
                return {
                    "results": [
                        [
                            [value if math.isfinite(value) else str(value) for value in output]
                            for output in result
                        ]
                        for result in results
                    ]
                }
            functions, methods = tracer.trace(cls, keys, length)
            points = tracer.known_points(
                cls, keys, length, methods.parameters, question["epsilons"]
            )
            return {
                "functions": compact(functions),
                "points": [compact(known) if known else None for known in points],
            }
        except PlacedError as error:
            return {"error": str(error)}

    def describe(self, cls: type, path: Path) -> Json:
        if missing := loading.missing_methods(cls):
            raise PlacedError(f"{cls.__name__} needs the method {' and the method '.join(missing)}")
        if path in self.files:
            with tokenize.open(path) as file:
                source = file.read()
        else:
            source = loading.source_of(cls)
        with tracer.blaming(cls, "__annotations__"):
            keys = loading.keys_of(cls)
        return {
            "name": cls.__name__,
            "summary": (cls.__dict__.get("__doc__") or "written in Python").strip().splitlines()[0],
            "classifier": issubclass(cls, Classifier),
            "keys": keys,
            "source": source,
            "syntax_hash": loading.syntax_hash(source),
        }


def serve_parent(descriptor: int) -> None:
    """Serves the program that has started this process, and ends with it, even inside a loop."""

    def end_on_hang_up() -> None:
        poll = select.poll()
        poll.register(descriptor, select.POLLRDHUP)
        poll.poll()
        os._exit(0)

    connection = socket.socket(fileno=descriptor)
    threading.Thread(target=end_on_hang_up, daemon=True).start()
    connection.sendall(b"{}\n")  # This Python is fit.
    Server().serve(connection)
