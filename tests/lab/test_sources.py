"""The source part of a key."""

import shutil
import sys

import pytest

from ncabook.lab import syntax
from ncabook.lab.plan import Plan
from ncabook.lab.project import PACKAGE, Project
from ncabook.lab.sources import Sources

# Syntax whose tree differs between Python 3.11, 3.12 and 3.13.
SAMPLE = b"""
class A(B, metaclass=C):
    x: int = 1
    def f(self, a, /, b=None, *c, d, e=u"\\u0627", **g):
        return f"{a!r:>{b}} {{x}}" "y" f"{d=}{e:.3f}" f"", {**g, 1: ...}, lambda: c[1:, ::2]
async def h(x):
    match x:
        case [1, *rest] | {"k": None}:
            del rest
    try:
        yield [y async for y in x if (z := y)]
    except* ValueError:
        raise
"""
SAMPLE_DIGEST = "762425c707f8c7360e61a5ee566b1e357b105cee9920099db63ba2c1afbc38be"


def digest(source):
    return syntax.summarise(source.encode(), "sample.py").digest


def test_the_digest_is_the_same_on_every_python_and_in_every_release():
    assert syntax.summarise(SAMPLE, "sample.py").digest == SAMPLE_DIGEST


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = 1", "x = 1.0"),
        ("x = 1", "x = True"),
        ("x = 1", "x = '1'"),
        ("x = 0", "x = None"),
        ("x = ''", "x = None"),
        ("x = []", "x = ()"),
        ("x = a[1:]", "x = a[:1]"),
        ("x = (a + b) * c", "x = a + b * c"),
        ("x = f'{a:.2f}'", "x = f'{a:.3f}'"),
        ("x = f'a{b}'", "x = f'{b}a'"),
        ("def f(a=1): ...", "def f(a=2): ..."),
        ("def f(*, a=1, b): ...", "def f(*, a, b=1): ..."),
        ("if a:\n  b()\nc()", "if a:\n  b()\n  c()"),
        ("if a:\n  b()\nelse:\n  pass", "if a:\n  pass\nelse:\n  b()"),
    ],
)
def test_code_that_does_something_else_has_another_digest(one, other):
    assert digest(one) != digest(other)


def test_every_form_of_import_is_followed_and_libraries_are_not(book):
    files = {
        "mine/__init__.py": "from .exported import thing",
        "mine/exported.py": "thing = 1",
        "mine/deep/entry.py": (
            "import os, numpy\nimport mine.plain as plain\nfrom .. import thing, sibling\n"
            "from . import cycle\nfrom ncabook.lab import Output\n"
            "if TYPE_CHECKING:\n    import mine.typed\n"
            "def run():\n    from loose import *"
        ),
        "mine/deep/cycle.py": "from mine.deep.entry import run",
        **dict.fromkeys(["mine/plain.py", "mine/sibling.py", "mine/typed.py", "loose.py"], ""),
    }
    for name, source in files.items():
        path = book.root / "code" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    assert list(Sources(Project.find()).of("mine.deep.entry")) == [
        "loose",
        "mine",
        "mine.deep.cycle",
        "mine.deep.entry",
        "mine.exported",
        "mine.plain",
        "mine.sibling",
    ]


def test_an_installed_package_of_experiments_is_followed_but_not_its_neighbours(book):
    site = book.root / "site-packages"
    (site / "theirs").mkdir(parents=True)
    (site / "theirs/entry.py").write_text("import library, theirs.rule")
    (site / "theirs/rule.py").touch()
    (site / "library.py").touch()
    sys.path.append(str(site))
    assert list(Sources(Project.find()).of("theirs.entry")) == ["theirs.entry", "theirs.rule"]


def test_a_damaged_memo_of_digests_is_rebuilt(computed):
    (computed.cache / "sources.json").write_text('{"cut sh')
    computed("status")


@pytest.fixture(scope="module")
def free():
    return Plan.load("free")


@pytest.fixture(scope="module")
def stale_after(free, tmp_path_factory):
    """The real book's experiments that an edit to a copy of the package would make stale."""
    folder = tmp_path_factory.mktemp("edited")
    ignore = shutil.ignore_patterns("__pycache__", "static", "fonts")
    package = shutil.copytree(PACKAGE, folder / "ncabook", ignore=ignore)
    project = Project(folder, folder / "cache")

    def read():
        sources = Sources(project, package)
        return {name: sources.of(e.module) for name, e in free.experiments.items()}

    before = read()

    def edit(pattern, addition):
        originals = {path: path.read_bytes() for path in package.glob(pattern)}
        assert originals
        for path, source in originals.items():
            path.write_bytes(source + addition.encode())
        after = read()
        for path, source in originals.items():
            path.write_bytes(source)
        return set(free.with_downstream(name for name in before if before[name] != after[name]))

    return edit


def named(plan, prefix):
    return {name for name in plan.experiments if name.startswith(prefix)}


def test_a_comment_in_every_file_makes_nothing_stale(stale_after):
    assert stale_after("**/*.py", "\n# a comment\n") == set()


@pytest.mark.parametrize(
    ("file", "part", "other"),
    [("maze/rules.py", "maze/", "growth/"), ("growth/rule.py", "growth/", "maze/")],
)
def test_an_edit_to_a_rule_retrains_its_own_part_only(free, stale_after, file, part, other):
    stale = stale_after(file, "\nEDITED = 1\n")
    assert stale >= named(free, f"{part}train/") != set()
    assert not stale & named(free, other)


@pytest.mark.parametrize(
    "pattern",
    [
        "lab/[!c]*.py",
        "lab/c[!e]*.py",
        "lab/cells.py",
        "automata/kernels/*.py",
        "__init__.py",
        "moved.py",
        "*/figures/*.py",
        "i18n/*.py",
        "cli/*.py",
    ],
)
def test_work_on_anything_but_the_science_retrains_nothing(free, stale_after, pattern):
    # lab/cells.py is the labs' own experiment.
    expected = named(free, "labs/") if pattern == "lab/cells.py" else set()
    assert stale_after(pattern, "\nEDITED = 1\n") == expected


@pytest.mark.parametrize(
    ("setting", "value", "retrained"),
    [
        ("growth.persistSteps", 300, set()),
        ("growth.damageRadius", 0.1, {"pool-damage"}),
        ("growth.poolSize", 64, {"pool", "pool-damage"}),
        ("growth.hidden", 64, {"seed-only", "pool", "pool-damage", "tuned", "first-attempt"}),
    ],
)
def test_a_setting_retrains_only_the_arms_that_read_it(free, setting, value, retrained):
    changed = Plan.load("free", overrides={setting: value})
    stale = {name for name, e in free.experiments.items() if changed.experiments[name] != e}
    assert stale
    assert stale <= named(free, "growth/")
    assert {name.split("/")[2] for name in stale & named(free, "growth/train/")} == retrained
