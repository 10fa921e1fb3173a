"""Draw accuracy against speed for each task, from the figures in docs/images/tradeoff.csv."""

import pandas as pd
from matplotlib.figure import Figure
from runs import DOCS

IMAGES = DOCS / "images"
UNITS = {"reader": "passages", "ranker": "pairs"}


def draw(task: str, points: pd.DataFrame) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = points.groupby("measure", sort=False)
    for axes, (measure, own) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        for point in own.itertuples():
            colour = "C1" if point.peer else "C0"
            if pd.isna(point.score):  # a peer that cannot answer without training
                axes.axvline(point.speed, color=colour, linestyle=":")
                place = {"xy": (point.speed, 0.04), "xycoords": ("data", "axes fraction")}
            else:
                axes.plot(point.speed, point.score, "o", color=colour)
                place = {"xy": (point.speed, point.score)}
            axes.annotate(point.model, xytext=(5, 4), textcoords="offset points", size=9, **place)
        axes.set(title=measure, xscale="log", xlabel=f"{UNITS[task]} a second on two cores")
        axes.set_xlim(own.speed.min() / 1.5, own.speed.max() * 8)
        axes.margins(y=0.15)
        axes.grid(alpha=0.3)
    figure.savefig(IMAGES / f"tradeoff_{task}.png", dpi=90)


if __name__ == "__main__":
    for name, rows in pd.read_csv(IMAGES / "tradeoff.csv").groupby("task"):
        draw(str(name), rows)
