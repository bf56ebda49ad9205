"""The report: one HTML page with no script, which loads nothing."""

import base64
import contextlib
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import jinja2
import matplotlib as mpl
from matplotlib.figure import Figure

from . import contents, findings, targets, words
from .dataset import PathName, axis_values, imported_axes, load
from .errors import BadInputError, NothingToDrawError
from .findings import Json
from .look import COLUMN_WIDTH


def report(
    file: PathName,
    output: PathName,
    *,
    figures: PathName | None = None,
    level: float | None = None,
    claims: Sequence[str] = (),
    bound: str | None = None,
    metric: str | None = None,
    where: str | None = None,
    by: str | None = None,
    baseline: str | None = None,
    tune: str | None = None,
) -> None:
    """Writes the page to `output`, and each figure as PDF into the directory `figures`.

    Nothing is written unless every file that would be replaced comes from an earlier report.
    """
    if level is not None and not 0 < level < math.inf:
        raise BadInputError(f"the SPS level must be a positive number, not {level}")
    if not Path(file).is_file():
        raise BadInputError(f"there is no result file {file}")
    targets.check_page(Path(output))
    if figures:
        targets.check_directory(Path(figures))
    with load(file, where=where) as data:
        verdicts = findings.verify(data, claims, bound, metric=metric if bound else None)
        fits = [findings.fit(data, each) for each in contents.metrics(data, metric)]
        main_fit = findings.fit(data, metric)
        compared = contents.compared(data, by, baseline, tune, metric)
        try:
            comparison = findings.compare(data, **compared) if compared else None
        except BadInputError:
            if by or baseline or tune:
                raise
            compared = comparison = None  # Nobody asked, and the methods have no place in common.
        sections: dict[str, list[Json]] = {}
        pdfs = {}
        for entry, figure in _draw(contents.entries(data, verdicts, level, metric, compared)):
            sections.setdefault(entry.section, []).append(
                {
                    "caption": entry.caption,
                    "source": _data_url(figure),
                    "inches": figure.get_figwidth(),
                }
            )
            if figures:
                path = Path(figures, re.sub(r"[^\w-]", "_", entry.name) + ".pdf")
                targets.check_figure(path)
                pdfs[path] = _pdf(entry)
        page = _template().render(
            name=Path(file).name,
            where=where,
            status=findings.status(data),
            counts=verdicts["counts"],
            claims=verdicts["claims"],
            fits=fits,
            main_fit=main_fit,
            comparison=comparison,
            constrained="theta_average" in data,
            settings=json.loads(data.attrs["spec"])["settings"],
            label=data.attrs.get("label"),
            features=json.loads(data.attrs.get("features", "[]")),
            axes={
                str(axis): axis_values(data, str(axis))
                for axis in data["status"].dims
                if axis in (imported_axes(data) or data.dims)
            },
            sections=sections,
        )
    for path, pdf in pdfs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pdf)
    # A file name need not be valid UTF-8.
    Path(output).write_text(page, encoding="utf-8", errors="replace")


def _draw(entries: Iterable[contents.Entry]) -> Iterator[tuple[contents.Entry, Figure]]:
    for entry in entries:
        with contextlib.suppress(NothingToDrawError):
            yield entry, entry.draw()


def _pdf(entry: contents.Entry) -> bytes:
    pdf = io.BytesIO()
    metadata = {"Creator": targets.CREATOR, "CreationDate": None}
    entry.draw(notes=False, width=COLUMN_WIDTH).savefig(pdf, format="pdf", metadata=metadata)
    return pdf.getvalue()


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
        factor=words.factor,
    )
    return environment.get_template("page.html")
