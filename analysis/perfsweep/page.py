"""The report: one HTML page with no script, which loads nothing."""

import base64
import io
import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import h5py
import jinja2
import matplotlib as mpl
import xarray as xr
from matplotlib.figure import Figure

from . import contents, findings, words
from .dataset import axis_values, load
from .errors import BadInputError, NothingToDrawError
from .findings import Json

PathName = str | os.PathLike[str]


def report(
    file: PathName,
    output: PathName,
    *,
    figures: PathName | None = None,
    level: float | None = None,
    claims: Sequence[str] = (),
    bound: str | None = None,
) -> None:
    """Writes the page to `output`, and each figure as PDF into the directory `figures`."""
    if level is not None and not 0 < level < math.inf:
        raise BadInputError(f"the SPS level must be a positive number, not {level}")
    if not Path(file).is_file():
        raise BadInputError(f"there is no result file {file}")
    _check_target(Path(output))
    if not Path(output).parent.is_dir():
        raise BadInputError(f"there is no directory {Path(output).parent} for the page")
    with load(file) as data:
        status, verdicts = findings.status(data), findings.verify(data, claims, bound)
        fits = [findings.fit(data, metric) for metric in contents.metrics(data)]
        page = _template().render(
            name=Path(file).name,
            status=status,
            claims=verdicts["claims"],
            fits=fits,
            sps=findings.fit(data),
            constrained="theta_average" in data,
            settings=json.loads(data.attrs["spec"])["settings"],
            axes={str(axis): axis_values(data, str(axis)) for axis in data["status"].dims},
            sections=_draw(data, verdicts, level, Path(figures) if figures else None),
        )
    # A file name need not be valid UTF-8.
    Path(output).write_text(page, encoding="utf-8", errors="replace")


def _check_target(path: Path) -> None:
    if path.is_dir():
        raise BadInputError(f"{path} is a directory")
    if h5py.is_hdf5(path):
        raise BadInputError(f"{path} is an HDF5 file, and a report never overwrites results")


def _draw(
    data: xr.Dataset, verdicts: Json, level: float | None, directory: Path | None
) -> dict[str, list[Json]]:
    sections = defaultdict(list)
    for entry in contents.entries(data, verdicts, level):
        try:
            figure = entry.draw()
        except NothingToDrawError:
            continue
        sections[entry.section].append(
            {"caption": entry.caption, "source": _data_url(figure), "inches": figure.get_figwidth()}
        )
        if directory:
            path = directory / (re.sub(r"[^\w-]", "_", entry.name) + ".pdf")
            _check_target(path)
            directory.mkdir(parents=True, exist_ok=True)
            with mpl.rc_context({"pdf.fonttype": 42}):  # Many publishers refuse Type 3 fonts.
                figure.savefig(path, metadata={"CreationDate": None})
    return dict(sections)


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "perfsweep", "svg.fonttype": "path"}):
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        name=words.name,
        number=words.number,
        setting=words.setting,
        place=words.place,
        prose=words.prose,
        interval=words.interval,
    )
    return environment.get_template("page.html")
