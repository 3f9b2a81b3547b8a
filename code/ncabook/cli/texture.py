"""`ncabook texture`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import ncabook
from ncabook.cli.options import BackendOption, DeviceOption, ImageArgument, ProfileOption
from ncabook.lab import InputError, Result, Settings

if TYPE_CHECKING:
    import numpy as np

FLAT = 1e-5  # a range of colour that is only rounding
POOR_SHARE = 0.75
TESTS = {
    "scrambled": "the picture's waves, shifted at random",
    "grown": "the rule, at step {growSteps:,}",
    "lasted": "at step {lastSteps:,}",
    "healed": "{growSteps:,} steps after a hole",
    "wide": "on a grid four times as wide",
}


def texture(
    image: ImageArgument,
    profile: ProfileOption = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="By default, NAME-texture for NAME.jpg."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="SECTION.KEY=V", help="Change a setting: texture.size=128."),
    ] = None,
    device: DeviceOption = "auto",
    backend: BackendOption = "auto",
    strokes: Annotated[
        bool, typer.Option("--strokes", help="For grass, straw or needles: weave crossing strokes.")
    ] = False,
) -> None:
    """Train a rule that weaves the texture of your photograph, at any size and with no seam."""
    from PIL import Image

    from ncabook.cli.memory import require_memory
    from ncabook.cli.own_picture import Folder, load_book
    from ncabook.lab.machine import Resources
    from ncabook.texture import layered
    from ncabook.texture import task as plain
    from ncabook.texture.picture import painted, quarters, read_picture
    from ncabook.texture.plans import least_side, picture_experiment, picture_reads

    resources = Resources(1, device, backend)
    book = load_book("texture", profile, assignments, picture_reads(strokes))
    experiment = picture_experiment("own-texture", image, book.profile, strokes)

    # The experiment reads the picture again; this reading refuses a bad one before work starts.
    settings = Settings(experiment.settings)
    picture, notes = read_picture(image, settings.size, least_side(settings.grid, settings.scales))
    _require_contrast(quarters(picture).training, settings.scales)
    grid, machine = settings.grid, resources.on_this_machine(book.profile)
    filters = len((layered if strokes else plain).PERCEIVE)
    memory = require_memory(settings, machine, grid, filters, "texture.grid")
    if strokes:
        layered.require_room(settings.channels, settings.hidden)
    out = out or Path(f"{image.stem}-texture")
    folder = Folder(out, "texture", experiment, "samples.safetensors", "tile.png")
    shown = folder.prepare(painted(picture))
    typer.echo("\n".join([*notes, f"The picture, at one pixel a cell but enlarged: {shown}"]))
    updates = settings.train_steps
    typer.echo(f"Grid: {grid}x{grid}. Updates: {updates:,}. Memory: up to about {memory:.1f} GB.")

    task = ncabook.TextureTask(picture, grid=2 * grid, scales=settings.scales)
    result = folder.train(book, resources, task)
    folder.draw(folder.picture, Image.fromarray(result.arrays("samples")["wide"]))
    typer.echo(_scores(result, settings, "strokeTextures" if strokes else "texture"))
    typer.echo(f"Weights, tile, live demo, scores and receipt: {out}")


def _require_contrast(pictures: "np.ndarray", scales: int) -> None:
    """The loss divides by the spread of each blurred copy."""
    import torch

    from ncabook.texture.loss import margin, pyramid

    for scale, level in enumerate(pyramid(torch.from_numpy(pictures), scales)):
        rim = margin(scale, side=1)  # the blur wraps round
        inner = level[:, rim : level.shape[1] - rim, rim : level.shape[2] - rim]
        if (inner - inner[0, 0, 0]).abs().max() < FLAT:
            raise InputError(
                "The pattern is so fine and regular that it blurs to one flat colour. "
                f"Add --set texture.scales={scale}, or enlarge the picture."
            )


def _scores(result: Result, settings: Settings, section: str) -> str:
    closed = {test: result.metrics[f"closed.{test}"] for test in TESTS}
    if closed["grown"] is None:
        return "No score: the picture's quarters differ as much as its shuffled pixels do."
    lines = ["Share of the gap closed (0 is shuffled pixels, 1 is real crops):"]
    lines += [f"  {TESTS[test].format(**settings):40}{closed[test]:6.2f}" for test in TESTS]
    if closed["grown"] < POOR_SHARE:
        lines.append(
            f"The rule weaves it poorly. Raise {section}.trainSteps or lower texture.size."
        )
    return "\n".join(lines)
