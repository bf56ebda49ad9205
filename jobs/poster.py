"""Redraws the experiments of Li and Wai's poster, and a comparison of rules, for a two-column page.

    python3 jobs/poster.py DIR [--set table.key=VALUE]...

It runs five jobs into DIR, or goes on with them, and writes the figures, a table and page.tex.
"""

import argparse
import os
import subprocess
from pathlib import Path

import xarray as xr
from matplotlib.figure import Figure

import perfsweep
from perfsweep import figures

PAGE = r"""\documentclass[twocolumn]{article}
\usepackage[margin=0.875in,columnsep=0.25in]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}\noindent
%s
\end{document}
"""


def finished(job: str, directory: Path, changes: list[str]) -> xr.Dataset:
    program = os.environ.get("PERFSWEEP", "perfsweep")
    spec, file = Path(__file__).with_name(f"{job}.toml"), directory / f"{job}.h5"
    options = [f"--set={change}" for change in changes]
    subprocess.run([program, "run", str(spec), "-o", str(file), *options], check=True)
    return perfsweep.load(file)


def greedy_panels(name: str, data: xr.Dataset) -> dict[str, Figure]:
    return {
        f"{name}-greedy-{variable}": figures.trace(data, variable, notes=False)
        for variable in ("sps", "risk", "accuracy", "test_accuracy")
    }


def lazy_panels(name: str, data: xr.Dataset) -> dict[str, Figure]:
    return {
        f"{name}-lazy-{variable}-{epsilon:g}": figures.trace(
            data.sel(epsilon=epsilon), variable, "samples", color=["K", "batch"], notes=False
        )
        for epsilon in data["epsilon"].values
        for variable in ("sps", "test_accuracy")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--set", action="append", default=[], help="as for run, in every job")
    options = parser.parse_args()
    directory: Path = options.directory
    directory.mkdir(parents=True, exist_ok=True)

    def job(name: str) -> xr.Dataset:
        return finished(name, directory, options.set)

    synthetic, rules = job("synthetic-greedy"), job("rules")
    panels = {
        **greedy_panels("synthetic", synthetic),
        "synthetic-rate": figures.rate(synthetic, bounds=False, notes=False),
        **lazy_panels("synthetic", job("synthetic-lazy")),
        **greedy_panels("spam", job("spam-greedy")),
        **lazy_panels("spam", job("spam-lazy-48")),
        "rules": figures.comparison(rules, "rule", tune="step", notes=False),
    }
    parts = []
    for name, figure in panels.items():
        figure.savefig(directory / f"{name}.pdf")
        parts.append(rf"\includegraphics{{{name}.pdf}}\\ \verb|{name}|\par\medskip\noindent")
    longest = rules.isel(T=-1)
    table = perfsweep.compare(longest, "rule", tune="step", as_given=True, format="latex")
    (directory / "rules.tex").write_text(table, encoding="utf-8")
    parts.append(r"{\footnotesize\setlength{\tabcolsep}{3pt}\input{rules.tex}}")
    (directory / "page.tex").write_text(PAGE % "\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
