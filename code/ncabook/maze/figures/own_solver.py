"""The solved example files, and the baseline beside the rules."""

from ncabook.i18n import translator
from ncabook.i18n.figures import Plate, finish, subplots
from ncabook.i18n.tables import Fragment
from ncabook.lab import Result
from ncabook.maze.figures import labels
from ncabook.maze.figures.estimates import heat_table, translated
from ncabook.maze.figures.picture import add_key, draw_stored


def solved_examples(examples: Result, lang: str) -> Plate:
    figure, panels = subplots(1, 2, height=2.55)
    for axes, name in zip(panels, ("spiral", "sealed"), strict=True):
        draw_stored(axes, examples.arrays("examples"), name, f"{name}.txt")
    t = translator(lang)
    add_key(figure, t, t("the decoder's walk"))
    return finish(figure, lang)


def baseline_table(summary: Result, lang: str) -> Fragment:
    t = translator(lang)
    solvers = {"baseline": t("feed-forward")} | translated(labels.RULES, lang)
    return heat_table(
        summary.table("scores").assign(row=lambda scores: scores.family),
        translated(labels.FAMILIES, lang),
        {solvers[r]: ("valid_path", {"rule": r}) for r in ("baseline", "plain", "aligned")},
        lang,
        heading=t("Family"),
        name="baseline",
        caption=t("Share of valid paths: one pass of the network, and the rules run until settled"),
    )
