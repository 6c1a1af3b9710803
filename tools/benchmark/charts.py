"""Draws the charts of docs/performance.md."""

from pathlib import Path
from typing import Any, Mapping, Sequence

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

FOLDER = Path(__file__).parents[2] / "docs" / "charts"
COLOURS = {"Scoria": "#c2410c", "Redis": "#475569", "Kvrocks": "#0e7490"}


def save(figure: Any, name: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(FOLDER / f"{name}.svg", metadata={"Date": None})


def draw_ratios(name: str, ratios: Mapping[str, Mapping[str, float]]) -> None:
    """One panel for each peer, with a bar for each kind of work."""
    figure = Figure(figsize=(10, 5), layout="constrained")
    for axes, (peer, by_work) in zip(figure.subplots(1, len(ratios), sharey=True), ratios.items()):
        colours = [COLOURS["Scoria" if ratio >= 1 else peer] for ratio in by_work.values()]
        bars = axes.barh([work.replace("`", "") for work in by_work], list(by_work.values()), color=colours)
        axes.bar_label(bars, fmt=" %.2f")
        axes.axvline(1, color="black", linewidth=0.8)
        axes.margins(x=0.15)
        axes.set_xlabel(f"Scoria's rate, times {peer}'s")
    figure.axes[0].invert_yaxis()
    save(figure, name)


def draw_rates(name: str, rates: Mapping[str, Sequence[float]]) -> None:
    """One line for each server, with a point for each second."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    axes = figure.subplots()
    for server, by_second in rates.items():
        axes.plot([rate / 1000 for rate in by_second], label=server, color=COLOURS[server], linewidth=0.8)
    axes.set(xlabel="Seconds", ylabel="Thousands of writes a second", ylim=(0, None))
    axes.legend()
    save(figure, name)
