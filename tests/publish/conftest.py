"""Real builds and a real browser. Faults are caused in `tiny_book`, never in the book itself."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent
expect.set_options(timeout=60_000)  # a busy machine is not a fault of the page
SUB_PATH = "/some one/ncabook/"
# Of unlike lengths, so that one place is at another height in each edition.
FILLERS = {"en": "Here are more words than any window holds at once. ", "ar": "كلام يطول. "}
BUILDING = (
    *("jupyter_book.cli.main", "jupyter_book.sphinx", "myst_nb.sphinx_ext", "sphinx_design"),
    *("sphinx.builders.html", "sphinx.builders.epub3", "sphinxcontrib.bibtex", "papermill"),
    *("ncabook.publish.extension", "ncabook.publish.pages", "ncabook.publish.kernel", "typer"),
)
# Each context is a window, whose own tabs and address bar would cost more than most pages do.
BARE_WINDOWS = [
    *("--disable-gpu", "--kiosk", "--force-prefers-reduced-motion"),
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    # That replaces Playwright's own list, of which these matter here.
    "DestroyProfileOnBrowserClose,HttpsUpgrades,PaintHolding,MediaRouter,LensOverlay,AimEnabled,"
    "OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch,"
    "AvoidUnnecessaryBeforeUnloadCheckSync",
]


@cache
def warm_python(modules):
    command = [sys.executable, "-P", Path(__file__).with_name("warm.py"), *modules]
    # Torch's threads wait busily for each other, which takes minutes on a shared core.
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_thread
    )
    atexit.register(process.communicate)
    return process


@dataclass
class Book:
    """A folder in which commands run as a user would run them."""

    root: Path
    variables: dict = field(default_factory=dict)
    scripts: Path = SCRIPTS
    loaded: tuple = BUILDING  # the modules that a command finds imported, to save it the time

    @property
    def site(self):
        return self.root / "_build" / "html"

    def environment(self, variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("NCABOOK_")}
        return {**inherited, "NO_COLOR": "1", **self.variables, **variables}

    def start(self, program, *arguments, **variables):
        return subprocess.Popen(
            [self.scripts / program, *map(str, arguments)],
            cwd=self.root,
            env=self.environment(variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, program, *arguments, expect=0, **variables):
        """What the command printed, once it has exited with the expected code."""
        needs_a_new_python = "-m" in arguments or "LC_ALL" in self.variables | variables
        if needs_a_new_python or self.scripts != SCRIPTS or sys.platform != "linux":
            with self.start(program, *arguments, **variables) as process:
                printed = process.communicate()[0]
            code = process.returncode
        else:
            command = [str(part) for part in (SCRIPTS / program, *arguments)]
            with NamedTemporaryFile("r", encoding="utf-8", errors="replace") as log:
                order = [command, str(self.root), self.environment(variables), log.name]
                python = warm_python(self.loaded)
                print(json.dumps(order), file=python.stdin, flush=True)
                code, printed = int(python.stdout.readline()), log.read()
        assert code == expect, printed
        return printed

    def build(self, *options, **keywords):
        return self.run("jupyter-book", "build", *options, ".", **keywords)

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def page(self, name):
        return (self.site / name).read_text(encoding="utf-8")


def copy_tiny_book(folder):
    shutil.copytree(Path(__file__).parent / "tiny_book", folder)
    shutil.copy(ROOT / "_config.yml", folder)
    return Book(folder)


@pytest.fixture(scope="session")
def book_at():
    return Book


@pytest.fixture
def tiny_book(tmp_path):
    return copy_tiny_book(tmp_path / "كتاب صغير")


@pytest.fixture
def english_book(tiny_book):
    """With no Arabic pages, which halves the cost of a build."""
    shutil.rmtree(tiny_book.root / "book" / "ar")
    return tiny_book


@pytest.fixture(scope="session")
def built_tiny_book(tmp_path_factory):
    """Built in a hostile setting: an odd path, an ASCII locale and a decoy `python3` kernel."""
    folder = tmp_path_factory.mktemp("tiny")
    decoy = folder / "jupyter" / "kernels" / "python3" / "kernel.json"
    decoy.parent.mkdir(parents=True)
    decoy.write_text('{"argv": ["false"], "display_name": "decoy", "language": "python"}')
    book = copy_tiny_book(folder / "كتاب صغير")
    (book.root / ".venv").mkdir()
    (book.root / ".venv" / "stray.md").write_text("# Stray {result}`nothing:here`")
    book.build("-W", JUPYTER_PATH=str(folder / "jupyter"), LANG="C", LC_ALL="C")
    return book


@pytest.fixture(scope="session")
def longer_book(tmp_path_factory):
    """`tiny_book` with `longer_book` laid over it, built and printed. It has pages that scroll,
    a summary of seeded runs, and checks with controls."""
    book = copy_tiny_book(tmp_path_factory.mktemp("longer") / "كتاب أطول")
    shutil.copytree(Path(__file__).parent / "longer_book", book.root, dirs_exist_ok=True)
    book.edit("_toc.yml", "book/en/second", "book/en/long")
    book.edit("data/profiles.yml", "[tiny_plan]", "[tiny_plan, longer_plan]")
    book.edit("data/profiles.yml", "  free:\n", "  free:\n    mayBeVoid: [anything-passes]\n")
    for lang, sentence in FILLERS.items():
        (book.root / f"book/{lang}/second.md").unlink()
        book.edit(f"book/{lang}/sums.md", "second.md", "long.md")
        book.edit(f"book/{lang}/long.md", "FILLER", f"{sentence * 8}\n\n" * 12)
        many = "".join(f"### {number}\n\nzebra\n\n" for number in range(45))
        book.edit(f"book/{lang}/long.md", "MANY SECTIONS", many)
    book.run("ncabook", "build", "--pdf")
    return book


def build_smoke_site(folder):
    book = Book(ROOT, {"NCABOOK_CACHE": str(folder / "cache"), "NCABOOK_PROFILE": "smoke"})
    book.build("-W", "--keep-going", "--path-output", folder)


@pytest.fixture(scope="session")
def cold_smoke_build():
    return build_smoke_site


@pytest.fixture(scope="session")
def smoke_folder(tmp_path_factory):
    """Holds `cache` and `_build` of one cold build of the whole book, with warnings as errors.

    While working on a test, set SMOKE_FOLDER to keep the build there and update it between runs.
    """
    folder = Path(os.environ.get("SMOKE_FOLDER") or tmp_path_factory.mktemp("smoke")).resolve()
    build_smoke_site(folder)
    return folder


@pytest.fixture(scope="session")
def smoke_site(smoke_folder):
    return smoke_folder / "_build" / "html"


# Not for the whole session: Playwright holds an event loop, which other tests need to run.
@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "the page tests need Chromium on PATH"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=BARE_WINDOWS)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, serve):
    """Open a file or an address. A console error, or a request that fails or leaves the site,
    fails the test. It asks for `serve` so that a server outlives the pages that load from it."""
    faults = []

    def open_page(target, width=1400, **options):
        address = target.as_uri() if isinstance(target, Path) else target
        origin = "file:" if address.startswith("file:") else "/".join(address.split("/")[:3])

        def watch(request):
            if not request.url.startswith((origin, "data:", "blob:")):
                faults.append(f"request to {request.url}")

        context = browser.new_context(viewport={"width": width, "height": 900}, **options)
        contexts.callback(context.close)
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", watch)
        page.goto(address)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert faults == []


class _UnderSubPath(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        prefix = SUB_PATH.replace(" ", "%20")
        return super().translate_path(path.removeprefix(prefix) if prefix in path else "missing")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    """Serve a folder on loopback, under a sub-path only, and give its address."""

    def start(folder):
        handler = partial(_UnderSubPath, directory=folder)
        server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}{SUB_PATH}"

    with ExitStack() as servers:
        yield start
