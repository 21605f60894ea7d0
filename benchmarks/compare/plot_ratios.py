"""Draw every ratio of the results beside its target: plot_ratios.py RESULTS.json PLOT.png"""

# mypy: disable-error-code="import-not-found"
import json
import sys
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    parts = json.loads(Path(sys.argv[1]).read_text())
    heights = [len(part["rows"]) + 3 for part in parts.values()]
    figure = Figure(figsize=(9, 0.2 * sum(heights) + 1), layout="constrained")
    figure.suptitle("Blue meets its target (black), orange misses it, grey has none")
    panels = figure.subplots(len(parts), squeeze=False, height_ratios=heights)[:, 0]
    for panel, (name, part) in zip(panels, parts.items()):
        for place, row in enumerate(part["rows"]):
            ratio, target = row["ratio"], row["target"]
            colour = "grey" if target is None else "tab:blue" if ratio >= target else "tab:orange"
            panel.bar_label(panel.barh(place, ratio, color=colour), fmt="%.3g", padding=3, fontsize=8)
            if target is not None:
                panel.vlines(target, place - 0.5, place + 0.5, color="black")
        panel.set_yticks(range(len(part["rows"])), [row["name"] for row in part["rows"]], fontsize=8)
        panel.set_ylim(len(part["rows"]) - 0.5, -0.5)
        panel.set_title(f"{name}: {part['unit']}", fontsize=10)
        panel.margins(x=0.1)
    figure.savefig(sys.argv[2], dpi=110)


if __name__ == "__main__":
    main()
