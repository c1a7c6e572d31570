"""Draws docs/images/cost.png from the replication table in docs/performance.md. It needs matplotlib."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
SIDES = [("Throng", 2, "-"), ("All pairs", 4, "--")]


def main() -> None:
    lines = (DOCS / "performance.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for workload, colour in [("human", "tab:blue"), ("city", "tab:orange")]:
        for side, column, style in SIDES:
            taken = [row for row in rows if len(row) == 11 and row[0] == workload and row[column]]
            players, ms = [int(row[1]) for row in taken], [float(row[column]) for row in taken]
            axes.loglog(players, ms, style, marker="o", color=colour, label=f"{side}, {workload}")
    axes.axhline(50, color="grey", linewidth=1, label="A tick's budget")
    axes.set(xlabel="Players", ylabel="Replication, ms a tick")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(DOCS / "images" / "cost.png", dpi=110)


main()
