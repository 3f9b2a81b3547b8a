"""Builds of the tiny book: what they make, what they redo, and how they fail."""

import json
import re
import shutil
import time

import psutil
import pytest
from bs4 import BeautifulSoup

SUMS = "book/en/sums.md"


def chapters_run(printed):
    return sorted(re.findall(r"Running (book/\S+\.md)", printed))


def snapshot(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def soup(book, name):
    return BeautifulSoup(book.page(name), "html.parser")


@pytest.mark.parametrize(("lang", "other"), [("en", "ar"), ("ar", "en")])
def test_one_build_makes_both_editions(built_tiny_book, lang, other):
    page = soup(built_tiny_book, f"book/{lang}/sums.html")
    assert f"total: 55 in {lang}" in page.get_text()
    assert page.select_one(".language-switch")["href"] == f"../{other}/sums.html"
    total = page.select("a.bound")[1]
    assert (total.get_text(), total["href"]) == ("55", "receipts.html#metric-sums--total--total")
    assert page.select_one("a.verdict.passed")
    assert page.select_one("div.math math")
    assert page.select_one(".source-listing pre").get_text().startswith("def total(")
    assert not page.select(".banner")


def test_the_editions_share_one_run(built_tiny_book):
    assert len(list((built_tiny_book.root / ".ncabook/results").rglob("receipt.json"))) == 1


def test_only_pages_in_the_contents_are_built(built_tiny_book):
    assert not list(built_tiny_book.site.rglob("stray*"))


def test_the_arabic_frame_has_no_english(built_tiny_book):
    page = soup(built_tiny_book, "book/ar/second.html")
    for element in page.select("pre, .language-switch"):
        element.decompose()
    labels = [
        element.get(name, "")
        for element in page.body.find_all()
        for name in ("title", "aria-label", "placeholder", "data-done")
    ]
    text = " ".join([*page.body.find_all(string=True), *labels])
    assert re.findall("[A-Za-z]+", text) == ["MIT"]


def test_a_download_is_executed_and_has_plain_prose(built_tiny_book):
    cells = json.loads(built_tiny_book.page("book/ar/sums.ipynb"))["cells"]
    text = "\n".join("".join(cell["source"]) for cell in cells)
    assert 'LANG = "ar"' in text
    assert "\u206655\u2069" in text
    assert "\u206632×48\u2069" in text
    assert "def total(" in text
    assert not re.search(r"\{(result|setting|check|term|cite:p|source|dropdown)\}", text)
    assert "&lt;" in text
    assert text.count("<img") == 1  # in the listed source, where Markdown shows it as code
    assert "total: 55 in ar" in json.dumps([cell.get("outputs") for cell in cells])


def test_a_rebuild_redoes_only_what_changed(english_book):
    book = english_book
    both = ["book/en/second.md", SUMS]
    assert chapters_run(book.build("-W")) == both

    book.edit(SUMS, "It fell by", "It dropped by")
    book.edit("book/en/second.md", "leaked:", "seen:")
    book.edit("book/en/second.md", "# Second", "# Renamed")
    printed = book.build("-W")
    assert chapters_run(printed) == ["book/en/second.md"]
    assert "sums/total took" not in printed
    assert "It dropped by" in book.page("book/en/sums.html")
    assert "seen: False False" in book.page("book/en/second.html")
    assert "Renamed" in book.page("book/en/receipts.html")

    # No page's file changes here, so only the extension can tell that they are stale.
    assert chapters_run(book.build("-W", NCABOOK_PROFILE="smoke")) == both
    page = soup(book, "book/en/sums.html")
    assert "total: 6 in en" in page.get_text()
    assert "measured 6, needs at least 50" in page.select_one("a.verdict.failed").get_text()
    assert "no evidence" in page.select_one(".banner").get_text()
    assert len(list((book.site / "_images").iterdir())) == 1


FAULTS = {
    "cell": ([(SUMS, 'print("total:"', 'print(1 / 0, "total:"')], ["ZeroDivisionError", SUMS]),
    "required check": (
        [("data/profiles.yml", "last: 10", "last: 2")],
        ["required check failed", "large-enough is 3"],
    ),
    "names": (
        [
            (SUMS, "total:drop", "total:dorp"),
            (SUMS, "sums.last", "sums.lats"),
            (SUMS, "{check}`large-enough`", "{check}`huge`"),
            (SUMS, "{term}`sum`", "{term}`product`"),
            (SUMS, "tiny_sums.total", "tiny_sums.mean"),
            (SUMS, "total:file", "total:file|.2f"),
        ],
        ["'dorp'", "Did you mean 'drop'", "'lats'", "'huge'", "'product'", "'mean'", "'.2f'"],
    ),
}


@pytest.mark.parametrize(("edits", "messages"), FAULTS.values(), ids=FAULTS)
def test_a_fault_fails_the_build_and_fails_it_again(english_book, edits, messages):
    for edit in edits:
        english_book.edit(*edit)
    for _ in range(2):
        printed = english_book.build(expect=1)
        assert [message for message in messages if message not in printed] == []


@pytest.mark.slow
def test_a_warning_in_the_arabic_fails_a_strict_build_every_time(tiny_book):
    tiny_book.edit("book/ar/sums.md", "{cite:p}`growing`", "{cite:p}`grwoing`")
    for _ in range(2):
        assert "grwoing" in tiny_book.build("-W", expect=1)


def test_an_unknown_profile_is_refused_with_the_valid_names(tiny_book):
    printed = tiny_book.run("ncabook", "build", "--profile", "fre", expect=2)
    assert "free, smoke, failing" in printed
    assert "Traceback" not in printed


@pytest.mark.slow
def test_a_failed_build_leaves_the_previous_site_whole(tiny_book):
    tiny_book.run("ncabook", "build")
    before = snapshot(tiny_book.site)
    tiny_book.edit(SUMS, "It fell by", "It dropped by")
    tiny_book.edit("book/ar/sums.md", "total:drop", "total:dorp")
    printed = tiny_book.run("ncabook", "build", expect=1)
    assert "'dorp'" in printed
    assert "Traceback" not in printed
    assert snapshot(tiny_book.site) == before


@pytest.mark.parametrize("out", ["data", "_toc.yml", "."])
def test_a_site_never_replaces_other_files(tiny_book, out):
    before = snapshot(tiny_book.root)
    assert "not a built book" in tiny_book.run("ncabook", "build", "--out", out, expect=2)
    assert snapshot(tiny_book.root) == before


def test_papermill_opens_a_chapter_saved_with_a_bom_and_crlf(tiny_book):
    chapter = tiny_book.root / SUMS
    chapter.write_bytes(b"\xef\xbb\xbf" + chapter.read_bytes().replace(b"\n", b"\r\n"))
    tiny_book.run("papermill", SUMS, "out.ipynb", "-p", "PROFILE", "smoke", "-p", "LANG", "ar")
    assert "total: 6 in ar" in (tiny_book.root / "out.ipynb").read_text(encoding="utf-8")


@pytest.mark.slow
def test_papermill_refuses_a_misspelt_parameter(tiny_book):
    printed = tiny_book.run(
        "papermill", tiny_book.root / SUMS, "out.ipynb", "-p", "profile", "smoke", expect=1
    )
    assert "PROFILE, LANG, FORCE" in printed


def test_init_makes_a_copy_and_overwrites_nothing(book_at, tmp_path):
    here = book_at(tmp_path)
    here.run("ncabook", "init", "نسخة أولى")
    copy = tmp_path / "نسخة أولى"
    for name in ("_toc.yml", "book/ar/index.md", "data/profiles.yml", "references.bib"):
        assert (copy / name).is_file()
    (copy / "_toc.yml").write_text("mine")
    assert "not empty" in here.run("ncabook", "init", copy, expect=2)
    assert (copy / "_toc.yml").read_text() == "mine"


@pytest.mark.slow
def test_a_preview_builds_one_page_while_another_is_broken(tiny_book):
    tiny_book.edit("book/ar/second.md", "import sys", "1 / 0")
    printed = tiny_book.run("python", "-m", "ncabook.publish.preview", "sums", "--lang", "ar")
    assert chapters_run(printed) == ["book/ar/sums.md"]
    assert "total: 55 in ar" in (tiny_book.root / "_build/preview/book/ar/sums.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.slow
def test_builds_at_once_share_their_work_and_agree(tiny_book):
    commands = [("jupyter-book", "build", ".")] * 2 + [("ncabook", "build", "--out", "other")] * 2
    processes = [tiny_book.start(*command) for command in commands]
    printed = "".join(process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0] * 4, printed
    assert printed.count("sums/total took") == 1
    assert chapters_run(printed) == sorted(set(chapters_run(printed)))
    site, other = snapshot(tiny_book.site), snapshot(tiny_book.root / "other")
    assert site.keys() == other.keys()
    assert [name for name in site if site[name] != other[name]] == []


@pytest.mark.slow
def test_a_killed_build_leaves_no_process_and_the_next_one_works(tiny_book):
    originals = tiny_book.root.with_name("originals")
    shutil.copytree(tiny_book.root / "book", originals)
    for lang in ("en", "ar"):
        hang = f"import time; open('{lang}.started', 'w').close(); time.sleep(600)"
        tiny_book.edit(f"book/{lang}/second.md", "import sys", hang)
    with tiny_book.start("jupyter-book", "build", ".") as build:
        while len(list(tiny_book.root.glob("*.started"))) < 2:
            assert build.poll() is None
            time.sleep(0.1)
        children = psutil.Process(build.pid).children(recursive=True)
        build.kill()
        build.communicate(timeout=60)  # the pipe closes only when its last holder is gone
    assert len(children) >= 3  # the Arabic build and two kernels
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    shutil.copytree(originals, tiny_book.root / "book", dirs_exist_ok=True)
    tiny_book.build("-W")
