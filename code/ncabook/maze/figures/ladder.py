"""The size ladder as a chart and a table."""

import pandas as pd

from ncabook.i18n import message, translator
from ncabook.i18n.figures import Plate, finish, subplots
from ncabook.i18n.tables import Fragment, table
from ncabook.lab import Result
from ncabook.maze.figures.labels import RULE_STYLES, RULES

KINDS = {"C": message("Scattered walls"), "F1": message("Backtracker")}


def ladder_steps(summary: Result, lang: str) -> Plate:
    t, rungs = translator(lang), summary.table("rungs")
    figure, panels = subplots(1, len(KINDS), height=3.5, sharex=True, sharey=True)
    for axes, (family, kind) in zip(panels, KINDS.items(), strict=True):
        for rule in ("control", "aligned"):
            part = rungs[(rungs.rule == rule) & (rungs.family == family)]
            axes.loglog(part.depth, part.steps, label=t(RULES[rule]), **RULE_STYLES[rule])
        axes.set_title(t(kind))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
    figure.supxlabel(t("Moves to the farthest cell"))
    panels[0].set_ylabel(t("Steps to settle"))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return finish(figure, lang)


def ladder_table(summary: Result, lang: str) -> Fragment:
    t, rungs = translator(lang), summary.table("rungs")
    ours = rungs[rungs.rule == "aligned"]
    sides = zip(ours.family, ours["size"], strict=True)
    frame = pd.DataFrame(
        {
            t("Mazes"): [f"{t(KINDS[family])} {side}×{side}" for family, side in sides],
            t("Runs"): ours.runs,
            t("Moves to the farthest cell"): ours.depth,
            t("Steps to settle"): ours.steps,
            t("Optimal"): ours.optimal,
            t("Cells that point wrong"): ours.cells - ours.right_moves,
        }
    )
    return table(
        frame,
        lang,
        name="ladder",
        caption=t(
            "The aligned rule on the size ladder, all seeds together (moves and steps: medians)"
        ),
        formats={
            t("Moves to the farthest cell"): ",.0f",
            t("Steps to settle"): ",.0f",
            t("Optimal"): ".2f",
        },
        heat=frame[[t("Optimal")]],
        download=rungs,
    )
