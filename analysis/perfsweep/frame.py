"""A figure's empty panels, labels, legend and note. All of a user's text passes through here."""

import io
import math
import textwrap
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "text.usetex": False,
    "figure.autolayout": False,
}


class InlineFigure(Figure):  # type: ignore[misc]
    """A notebook shows it as a picture, even if pyplot has not been imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


LINE_HEIGHT = 0.16  # All lengths are in inches.
LETTER_WIDTH = 0.072


def _literal(text: str, width: float) -> str:
    """Wraps text to a width, and keeps a user's dollar signs from starting mathtext."""
    unbroken = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return textwrap.fill(unbroken, int(width / LETTER_WIDTH)).replace("$", r"\$")


def frame(
    titles: list[str], x_label: str, y_label: str, legend: list[tuple[str, Line2D]], note: str
) -> Figure:
    """Empty panels, with the legend on their right and the note below."""
    columns = len(titles) if len(titles) <= 4 else 3 if len(titles) in (5, 6, 9) else 4
    rows = math.ceil(len(titles) / columns)
    width, height = {1: (3.2, 2.7), 2: (4.3, 2.7), 3: (3.0, 2.4), 4: (2.2, 2.1)}[columns]
    titles = [_literal(title, width) for title in titles]
    labels = [_literal(label, 2.2) for label, _ in legend]
    longest = max((len(line) for label in labels for line in label.split("\n")), default=0)
    left, gap, right = 0.8, 0.2, 0.6 + LETTER_WIDTH * longest if legend else 0.2
    total_width = left + columns * (width + gap) - gap + right
    note = _literal(note, total_width * 1.1)
    top = 0.15 + LINE_HEIGHT * max(title.count("\n") + 1 for title in titles)
    bottom = 0.6 + LINE_HEIGHT * (note.count("\n") + 1)
    legend_height = 0.2 * sum(label.count("\n") + 1 for label in labels)
    height = max(height, legend_height / rows - 0.2)
    total_height = rows * (top + height + 0.2) - 0.2 + bottom

    figure = InlineFigure(figsize=(total_width, total_height))
    for position, title in enumerate(titles):
        row, column = divmod(position, columns)
        x = left + column * (width + gap)
        y = bottom + (rows - 1 - row) * (top + height + 0.2)
        box = (x / total_width, y / total_height, width / total_width, height / total_height)
        axes = figure.add_axes(box)
        axes.set_title(title, y=1)
        axes.tick_params(labelleft=column == 0, labelsize=8.5, grid_color="#e8e8e8")
        if column == 0:
            axes.set_ylabel(_literal(y_label, height + 0.4))
        if position + columns >= len(titles):
            axes.set_xlabel(_literal(x_label, width))
    if legend:
        corner = (1 - right / total_width, 1 - (top - 0.1) / total_height)
        handles = [handle for _, handle in legend]
        box_of_names = figure.legend(
            handles, ["-"] * len(legend), loc="upper left", bbox_to_anchor=corner
        )
        # Set afterwards, since a legend leaves out labels that start with an underscore.
        for text, label in zip(box_of_names.get_texts(), labels, strict=True):
            text.set_text(label)
    figure.text(0.1 / total_width, 0.08 / total_height, note, fontsize=7.5, color="#555555")
    return figure
