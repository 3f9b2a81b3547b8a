"""The nuclei of the book: the rules, the U-Net beside them, their tests, controls and checks."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pydantic import Field
from scipy import ndimage

from ncabook.automata import kernels
from ncabook.automata.optimisers import OPTIMISERS
from ncabook.automata.rollout import as_array
from ncabook.automata.schedule import Schedule
from ncabook.automata.settings import settings_of
from ncabook.automata.spec import Spec
from ncabook.lab import Experiment, Output, Profile, Result, Runtime, Section
from ncabook.pairs import drawn, nuclei
from ncabook.pairs.baseline import UNet
from ncabook.pairs.nuclei import FAMILIES, Micrograph
from ncabook.pairs.pixels import read_picture
from ncabook.pairs.scores import dice, otsu
from ncabook.pairs.segmenting import labels_of
from ncabook.pairs.task import PairTask, mask_loss
from ncabook.recipes import recipe_for, rule_of, training

Upstream = Mapping[str, Result]
Method = Callable[[np.ndarray], np.ndarray]  # from a picture to its mask
FIXED = settings_of(Spec).keys() - {"channels", "hidden"} | {"classes", "hold_out"}
REPEATS = {"fluorescent": 1, "stained": 2, "bright-field": 4}  # the rare are drawn more often
DRAWN, DRAWN_SIZE = 2, 32  # pictures of each family in each split, without the data set
LONGER = 10  # times the usual steps
RESAMPLES = 10_000
WINDOW, REDUCTION = 192, 2  # of the crops that the chapter shows, in pixels


class PairSettings(recipe_for(PairTask, without=FIXED)):  # type: ignore[misc]
    """The rules that find nuclei, and their training."""

    data: Literal["nuclei", "drawn"] = Field(
        "nuclei", description="The micrographs, which are downloaded once, or a few drawn ones."
    )
    matrix_updates: int = Field(
        700, ge=0, description="Updates of each rule in the matrix of families."
    )


class UNetSettings(Section):
    """The U-Net beside the rule `nuclei`. Set `updates` so that the two train equally long."""

    widths: list[int] = Field([8, 16, 32], min_length=1, description="Channels at each level.")
    crop: int = Field(48, ge=4, description="Cells along a side of its crops.")
    batch: int = Field(6, ge=2, description="Crops in one update.")
    updates: int = Field(11_000, ge=1, description="Updates of the weights.")
    optimiser: Literal["adam", "soap"] = Field("soap", description="As in a rule's schedule.")
    learning_rate: float = Field(0.005, gt=0, description="The rate, which falls in a line.")


class PairTestSettings(Section):
    """How masks of nuclei are tested. No training reads these."""

    split: Literal["test", "validation"] = Field(
        "validation", description="The pictures to score. Choose settings on `validation` only."
    )
    test_seed: int = Field(2020, ge=0, description="Fixes the firing and the added noise.")
    changed_every: int = Field(
        4, ge=1, description="Of each family, one picture in so many is also tested changed."
    )


SECTIONS = {
    "pairs": PairSettings,
    "unet": UNetSettings,
    "pairTests": PairTestSettings,
}
EXHIBITS = {"nuclei-demo": "ncabook.pairs.demo:nuclei_demo"}


def plan(profile: Profile) -> list[Experiment]:
    recipe = profile["pairs"]
    inputs: dict[str, Any] = {"nuclei": nuclei.FILE} if recipe["data"] == "nuclei" else {}

    def rule(name: str, families: tuple[str, ...], **changes: Any) -> Experiment:
        own = {**recipe, "families": [*families], "holdOut": 0.0, **changes}
        how: dict[str, Any] = {"data": training_pairs, "reads": ["data", "families"]}
        cost = own["updates"] / 30
        return training(f"pairs/train/{name}", PairTask, own, inputs=inputs, cost=cost, **how)

    def test(function: Any, method: str, *reads: str, cost: float) -> Experiment:
        kind = method if method in ("otsu", "unet") else "rule"
        return Experiment(
            f"pairs/{function.__name__}" + f"/{method}" * (function is not examples),
            function,
            settings=profile.pick("pairs", "data")
            | profile.pick("pairTests", "split", "testSeed", *reads),
            upstream={} if kind == "otsu" else {kind: f"pairs/train/{method}"},
            inputs=inputs,
            cost=cost,
        )

    rows = {"mixed": FAMILIES} | {family: (family,) for family in FAMILIES}
    trainings = [rule("aged", FAMILIES), rule("unaged", FAMILIES, ageing=0.0)]
    trainings += [rule(name, own, updates=recipe["matrixUpdates"]) for name, own in rows.items()]
    unet = Experiment(
        "pairs/train/unet",
        train_unet,
        settings={**profile["unet"], **profile.pick("pairs", "data", "seed", "shrink")},
        inputs=inputs,
        trains=True,
        cost=profile["unet"]["updates"] / 30,
    )
    tests = [test(whole, each, cost=15) for each in ("aged", "unaged", "unet", "otsu", *rows)]
    tests += [test(validation, each, cost=15) for each in ("aged", "otsu")]
    tests += [test(longer, each, cost=120) for each in ("aged", "unaged")]
    tests += [test(changed, each, "changedEvery", cost=40) for each in ("aged", "unet", "otsu")]
    judged = Experiment(
        "pairs/summary",
        summary,
        upstream={each.name.removeprefix("pairs/"): each.name for each in tests},
        checks=("nuclei-found", "nuclei-last", "nuclei-need-their-family"),
        exports={"scores": "nuclei.csv"},
    )
    return [*trainings, unet, *tests, judged, test(examples, "aged", cost=15)]


def micrographs(split: str, settings: Any, runtime: Runtime) -> list[Micrograph]:
    if settings.data == "nuclei":
        return nuclei.read(runtime.inputs["nuclei"], split)
    found: list[Micrograph] = []
    seed = nuclei.TURNS.index(split)
    for family in FAMILIES:
        for picture, mask in zip(
            *drawn.draw(DRAWN, family, size=DRAWN_SIZE, seed=seed), strict=True
        ):
            Image.fromarray((255 * picture).astype(np.uint8)).save(png := io.BytesIO(), "PNG")
            bits = np.packbits(mask, axis=1).tobytes()
            found.append(Micrograph(f"drawn-{len(found)}", family, png.getvalue(), bits))
    return found


def training_pairs(settings: Any, upstream: Upstream, runtime: Runtime) -> dict[str, Any]:
    families, images, masks = settings.get("families", FAMILIES), [], []
    for each in micrographs("train", settings, runtime):
        if each.family in families:
            images += [each.picture()] * REPEATS[each.family]
            masks += [each.mask()] * REPEATS[each.family]
    return {"images": images, "masks": masks}


def train_unet(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """On the rule's pairs, prepared and varied in the same way, and with the same loss."""
    pairs = training_pairs(settings, upstream, runtime)
    task = PairTask(**pairs, hold_out=0.0, shrink=settings.shrink, crop=settings.crop)
    rng = np.random.default_rng(settings.seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        net = UNet(settings.widths).to(runtime.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = OPTIMISERS[settings.optimiser](net.parameters())
    for update in range(settings.updates):
        batch = task.crops.draw(rng, rng.choice(task.seen, settings.batch).tolist())
        inputs, labels = (torch.from_numpy(each).to(runtime.device) for each in batch.values())
        optimiser.zero_grad()
        mask_loss(net(inputs), labels).backward()
        share = Schedule().share_of_rate(update / settings.updates)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * share
        optimiser.step()
        runtime.progress(update + 1, settings.updates)
    runtime.record_backend("torch")
    weights = {name: as_array(each) for name, each in net.state_dict().items()}
    return Output(
        {"parameters": sum(each.numel() for each in net.parameters()), "shrink": task.cell_size},
        arrays={
            "unet": {"widths": np.array(settings.widths)}
            | {name: each.astype(np.float16) for name, each in weights.items() if each.ndim}
        },
    )


def method_of(settings: Any, upstream: Upstream, runtime: Runtime, time: int = 1) -> Method:
    """The upstream rule, for `time` times its usual steps; or the upstream U-Net; or Otsu."""
    if "rule" in upstream:
        rule = rule_of(upstream["rule"], runtime.device)
        runtime.record_backend(kernels.choose(rule, runtime.device, runtime.backend))
        how = {"shrink": rule.task_settings["shrink"], "steps": time * rule.task_settings["steps"]}
        return partial(
            labels_of, rule=rule, classes=2, seed=settings.test_seed, backend=runtime.backend, **how
        )
    if "unet" in upstream:
        weights = dict(upstream["unet"].arrays("unet"))
        net = UNet(weights.pop("widths").tolist())
        net.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        return partial(
            net.to(runtime.device).eval().segment, shrink=upstream["unet"].metrics["shrink"]
        )
    return otsu


def whole(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """Every picture of the split, against its mask at full size."""
    pictures = micrographs(settings.split, settings, runtime)
    return Output(tables={"dice": _scored(method_of(settings, upstream, runtime), pictures)})


def validation(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """The same on the pictures that chose the settings: another sample of the same size."""
    method = method_of(settings, upstream, runtime)
    table = _scored(method, micrographs("validation", settings, runtime))
    return Output(tables={"dice": table.assign(case="validation")})


def longer(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """Every picture of the split, after ten times the steps."""
    method = method_of(settings, upstream, runtime, LONGER)
    table = _scored(method, micrographs(settings.split, settings, runtime))
    return Output(tables={"dice": table.assign(case="longer")})


def _resized(picture: np.ndarray, factor: float) -> np.ndarray:
    size = [round(factor * side) for side in picture.shape[1::-1]]
    planes = (Image.fromarray(picture[..., c]) for c in range(3))
    return np.dstack([np.array(each.resize(size, Image.Resampling.BILINEAR)) for each in planes])


def _noisy(picture: np.ndarray, rng: np.random.Generator, spreads: float) -> np.ndarray:
    return picture + spreads * picture.mean(axis=2).std() * rng.normal(size=(*picture.shape[:2], 1))


CHANGES: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "unchanged": lambda picture, rng: picture,
    "halved": lambda picture, rng: _resized(picture, 0.5),
    "doubled": lambda picture, rng: _resized(picture, 2),
    "grainy": partial(_noisy, spreads=0.25),
    "noisy": partial(_noisy, spreads=1.0),
    "hazy": lambda picture, rng: (picture + picture.max()) / 2,
    "lifted": lambda picture, rng: np.sqrt(picture),
    "uneven": lambda picture, rng: picture * np.linspace(0.5, 1, picture.shape[1])[:, None],
    "inverted": lambda picture, rng: 1 - picture,
}


def changed(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """Some of the pictures, each with one thing changed that training never varied."""
    method, every = method_of(settings, upstream, runtime), settings.changed_every
    pictures = micrographs(settings.split, settings, runtime)
    some = [each for f in FAMILIES for each in [m for m in pictures if m.family == f][::every]]
    tables = []
    for case, change in CHANGES.items():
        seeded = partial(change, rng=np.random.default_rng(settings.test_seed))  # type: ignore[call-arg]
        tables.append(_scored(method, some, seeded).assign(case=case))
    return Output(tables={"dice": pd.concat(tables)})


def _scored(
    method: Method, pictures: list[Micrograph], change: Method = np.asarray
) -> pd.DataFrame:
    rows = []
    for each in pictures:
        found = method(change(read_picture(each.picture())).clip(0, 1).astype(np.float32))
        size = found.shape[::-1]
        wanted = np.array(Image.fromarray(each.mask()).resize(size, Image.Resampling.NEAREST))
        rows.append(("whole", each.name[:8], each.family, round(dice(found, wanted), 5)))
    return pd.DataFrame(rows, columns=["case", "picture", "family", "dice"])


def examples(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """Of each family, the rule's median picture and its worst, cropped where it errs most."""
    method, metrics, crops = method_of(settings, upstream, runtime), {}, {}
    for family in FAMILIES:
        own = [m for m in micrographs(settings.split, settings, runtime) if m.family == family]
        masks = [method(read_picture(each.picture())).astype(bool) for each in own]
        scores = [dice(found, each.mask()) for found, each in zip(masks, own, strict=True)]
        order = np.argsort(scores, kind="stable")
        for rank, index in {"median": order[len(own) // 2], "worst": order[0]}.items():
            found, wanted = masks[index], own[index].mask()
            window = _fullest(found != wanted)
            picture = Image.fromarray(np.array(own[index].picture().convert("RGB"))[window])
            name = f"{family}.{rank}"
            crops[f"{name}.picture"] = np.array(picture.reduce(REDUCTION))
            for kind, mask in {"found": found, "wanted": wanted}.items():
                crops[f"{name}.{kind}"] = mask[window][::REDUCTION, ::REDUCTION]
            metrics[f"{name}.dice"] = scores[index]
    return Output(metrics, arrays={"crops": crops})


def _fullest(marks: np.ndarray) -> tuple[slice, slice]:
    side = min(WINDOW, *marks.shape)
    shares = ndimage.uniform_filter(marks.astype(float), side, origin=-(side // 2))
    shares = shares[: len(marks) - side + 1, : marks.shape[1] - side + 1]  # by top left corner
    top, left = np.unravel_index(shares.argmax(), shares.shape)
    return slice(top, top + side), slice(left, left + side)


def summary(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """Mean scores and their intervals, by method, case and family, and the checks."""
    each = pd.concat(
        r.table("dice").assign(method=role.split("/")[1]) for role, r in upstream.items()
    )
    each = pd.concat([each.assign(family="every"), each])
    groups = each.groupby(["method", "case", "family"], sort=False).dice
    found = {key: estimate(scores.to_numpy()) for key, scores in groups}
    scores = pd.DataFrame(found.values(), pd.MultiIndex.from_tuples(found, names=groups.keys))
    for other in ("unet", "otsu"):  # picture by picture, which takes out how hard each one is
        ours, theirs = (groups.get_group((m, "whole", "every")).to_numpy() for m in ("aged", other))
        found["lead", other] = estimate(ours - theirs)
    metrics: dict[str, Any] = {
        ".".join([*key, name]): value for key, row in found.items() for name, value in row.items()
    }

    matrix = scores.dice.xs("whole", level="case").unstack()[[*FAMILIES]]
    single = matrix.loc[[*FAMILIES]].to_numpy()
    own, foreign = single.diagonal().mean(), single[~np.eye(len(single), dtype=bool)].mean()
    mixed = matrix.loc["mixed"].mean()
    metrics |= {"matrix.own": own, "matrix.foreign": foreign, "matrix.mixed": mixed}
    claims = {
        "nuclei-found": [metrics[f"{m}.whole.every.dice"] for m in ("aged", "otsu")],
        "nuclei-last": [metrics[f"{m}.longer.every.dice"] for m in ("aged", "unaged")],
        "nuclei-need-their-family": [own - foreign, own - mixed],
    }
    return Output(
        metrics,
        {"scores": scores.reset_index()},
        checks={name: subject for name, (subject, _) in claims.items()},
        controls={name: control for name, (_, control) in claims.items()},
    )


def estimate(scores: np.ndarray) -> dict[str, Any]:
    """The mean, and the middle 95% of the means of pictures drawn again from the same ones."""
    means = np.random.default_rng(0).choice(scores, (RESAMPLES, len(scores))).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return {"n": len(scores), "dice": float(scores.mean()), "low": float(low), "high": float(high)}
