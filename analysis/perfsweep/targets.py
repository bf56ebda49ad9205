"""Which files a report may write over: only its own earlier page and figures."""

from collections.abc import Callable
from pathlib import Path

from .errors import BadInputError

CREATOR = "perfsweep report"
HDF5_SIGNATURE = b"\x89HDF"
LARGEST_FIGURE = 100_000_000  # In bytes. A larger file is not read to see whether it is one.


def check_page(path: Path) -> None:
    if not path.parent.is_dir():
        raise BadInputError(f"there is no directory {path.parent} for the page")
    _check(path, "an earlier report", _is_page)


def check_directory(path: Path) -> None:
    nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise BadInputError(f"{nearest} is not a directory, so it cannot hold the figures")


def check_figure(path: Path) -> None:
    _check(path, "a figure of an earlier report", _is_figure)


def _check(path: Path, what: str, is_ours: Callable[[Path], bool]) -> None:
    if path.is_dir():
        raise BadInputError(f"{path} is a directory")
    # An empty file, a pipe or a terminal has nothing to lose.
    if not path.is_file() or path.stat().st_size == 0 or is_ours(path):
        return
    if _start(path).startswith(HDF5_SIGNATURE):
        raise BadInputError(f"{path} is an HDF5 file, and a report never overwrites results")
    raise BadInputError(f"{path} exists and is not {what}; remove it, or choose another name")


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _is_page(path: Path) -> bool:
    start = _start(path).lstrip()
    return start.startswith(b"<!DOCTYPE html>") and " · perfsweep</title>".encode() in start


def _is_figure(path: Path) -> bool:
    if not _start(path).startswith(b"%PDF") or path.stat().st_size > LARGEST_FIGURE:
        return False
    pdf = path.read_bytes()
    # The figures of release 0.1.0 name no creator of their own, but lack matplotlib's usual date.
    is_released = b"/Creator (Matplotlib" in pdf and b"/CreationDate" not in pdf
    return is_released or f"/Creator ({CREATOR})".encode() in pdf
