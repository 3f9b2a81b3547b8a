"""Each test causes its fault for real."""

import json
import os
import signal
import sys

import psutil
import pytest

from ncabook.lab import Experiment, Profile
from ncabook.lab.job import Outcome
from ncabook.lab.machine import Resources
from ncabook.lab.plan import Plan
from ncabook.lab.project import PACKAGE
from ncabook.lab.run import Order, fulfil
from ncabook.lab.workers import LocalExecutor

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or limits")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix_only
@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_a_stopped_run_leaves_no_child_and_resumes_to_the_same_bytes(
    book, unbroken, monkeypatch, how
):
    monkeypatch.setenv("NCABOOK_CHECKPOINT_SECONDS", "0")
    book.hold("step5")
    run = book.spawn(
        "run",
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    book.held("step5")
    children = psutil.Process(run.pid).children(recursive=True)
    assert children
    if how == "ctrl-c":
        os.killpg(run.pid, signal.SIGINT)  # a terminal signals the whole group
    else:
        run.kill()  # the parent alone
    book.wait_for(lambda: all(map(has_ended, children)))
    output, _ = run.communicate()
    assert run.returncode != 0
    assert "Traceback" not in output
    assert set(book.states().values()) == {"missing"}

    book.release("step5")
    monkeypatch.delenv("NCABOOK_CHECKPOINT_SECONDS")
    (book.probe / "fail-step4").touch()  # starting over would pass here
    assert "fit/train: resuming from its checkpoint" in book("run").err
    assert book.files() == unbroken
    assert list((book.cache / "unfinished").iterdir()) == []


def test_a_receipts_seconds_include_the_work_that_a_checkpoint_brought_back(book, monkeypatch):
    monkeypatch.setenv("NCABOOK_CHECKPOINT_SECONDS", "0")
    (book.probe / "fail-step3").touch()
    book("run", "fit/train", code=1)
    (checkpoint,) = book.cache.rglob("checkpoint-*.safetensors")
    os.utime(checkpoint, (0, checkpoint.stat().st_mtime + 1000))
    (book.probe / "fail-step3").unlink()
    book("run", "fit/train")
    assert book.plan().result("fit/train").receipt["seconds"] >= 1000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "section"),
    [
        ("growth/train/pool-damage/0", "growth"),
        ("growth/train/tuned/0", "tuned"),
        ("maze/train/plain/0", "plain"),
    ],
)
def test_real_training_resumes_after_kill_9_to_the_same_bytes(book, monkeypatch, name, section):
    monkeypatch.setenv("NCABOOK_ROOT", str(PACKAGE.parents[1]))
    setting = f"{section}.updates"
    command = ["run", name, "--profile", "smoke", "--set", f"{setting}=400"]

    def files():
        return Plan.load("smoke", overrides={setting: 400}).result(name).receipt["files"]

    run = book.spawn(*command, env=os.environ | {"NCABOOK_CHECKPOINT_SECONDS": "0"})
    book.wait_for(lambda: any(book.cache.glob("unfinished/*/checkpoint-*.safetensors")))
    children = psutil.Process(run.pid).children(recursive=True)
    run.kill()
    book.wait_for(lambda: all(map(has_ended, children)))
    assert "resuming from its checkpoint" in book(*command).err
    resumed = files()
    assert "resuming" not in book(*command, "--force").err
    assert files() == resumed


def test_a_damaged_checkpoint_is_not_trusted(book, unbroken, monkeypatch):
    monkeypatch.setenv("NCABOOK_CHECKPOINT_SECONDS", "0")
    (book.probe / "fail-step3").touch()
    book("run", "fit/train", code=1)
    (checkpoint,) = book.cache.rglob("checkpoint-*.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-8] + bytes(8))
    (book.probe / "fail-step3").unlink()
    monkeypatch.delenv("NCABOOK_CHECKPOINT_SECONDS")
    book("run", "fit/train")
    assert "resumed" not in book.calls()
    assert book.plan().result("fit/train").receipt["files"] == unbroken["fit/train"]


def test_two_runs_at_once_share_the_work_and_repeat_none(book, unbroken):
    book.hold("step5")
    first = book.spawn("run")
    book.held("step5")
    second = book.spawn("run")
    assert "fit/train: another run is computing it" in second.stdout.readline()
    book.wait_for(lambda: book.plan().find("note"))  # the second run took what was free
    book.release("step5")
    assert (first.wait(), second.wait()) == (0, 0)
    assert sorted(book.calls()) == ["note", "score", "train"]
    assert book.files() == unbroken


def test_independent_experiments_run_side_by_side_and_survive_a_killed_worker(book):
    book.hold("train")
    book.hold("note")
    run = book.spawn("run", "--jobs", 2)
    trainer, other = psutil.Process(book.held("train")), book.held("note")
    assert trainer.pid != other
    assert trainer.environ()["OMP_NUM_THREADS"] == "1"
    trainer.kill()
    book.release("note")
    output, _ = run.communicate()
    assert run.returncode == 1
    assert "fit/train: its worker process ended with code" in output
    assert book.states() == {"note": "fresh", "fit/train": "missing", "fit/score": "missing"}


@pytest.mark.parametrize(("jobs", "threads"), [(1, [4]), (2, [2, 2]), (3, [1, 1, 2])])
def test_the_cores_are_shared_out_and_never_exceeded(book, monkeypatch, jobs, threads):
    def compute(executor, job, threads, report):
        given.append(threads)
        return Outcome({"seconds": 0})

    given = []
    monkeypatch.setenv("NCABOOK_THREADS", "4")
    monkeypatch.setattr("ncabook.lab.workers.LocalExecutor.compute", compute)
    experiments = [Experiment(f"note{number}", "toy.note:note") for number in range(jobs)]
    plan = Plan(book.plan().project, Profile("free", {}), experiments)
    fulfil([Order(plan, name, inspect=lambda *_: 0) for name in plan.experiments], Resources(4))
    assert sorted(given) == threads


def test_a_worker_may_be_taken_again_the_moment_that_it_is_idle(book, monkeypatch):
    class Worker:
        killed = 0

        def compute(self, request, report):
            if request.job == "first":  # it has ended, and another thread is quicker than its own
                executor.compute("second", 1, report)
                executor.close()
            return request.job

        def kill(self):
            self.killed += 1

    worker, executor = Worker(), LocalExecutor(book.plan().project, 2, 2)
    monkeypatch.setattr("ncabook.lab.workers._Worker.take", lambda *_: worker)
    assert executor.compute("first", 1, print) == "first"
    assert worker.killed == 1


def test_a_worker_loads_beforehand_only_what_importing_the_code_would(book):
    book.edit("code/toy/note.py", "\ndef note(", "\nfrom toy import deep\ndef note(")
    (book.root / "code/toy/deep.py").write_text("import json.tool\ndef later():\n    import torch")
    plan = book.plan()
    imports = plan.sources.imports(plan.code("note"))
    assert "json.tool" in imports and "torch" not in imports


def test_a_script_with_no_main_guard_runs_once(book):
    script = "import ncabook\nprint('start')\nncabook.setup('toy').result('note')"
    (book.root / "script.py").write_text(script)
    run = book.spawn(module="script")
    assert (run.communicate()[0].count("start"), run.returncode) == (1, 0)


def test_a_failure_stops_only_what_needs_it_and_is_not_remembered_as_a_result(book):
    (book.probe / "fail-train").touch()
    error = book("run", code=1).err
    assert "fit/train: ZeroDivisionError: asked to fail at train" in error
    assert "Traceback" in (book.cache / "logs/fit/train.log").read_text(encoding="utf-8")
    assert book.calls() == ["train", "note"]
    assert book.states() == {"note": "fresh", "fit/train": "missing", "fit/score": "missing"}


def test_source_edited_during_a_run_is_never_stored_under_the_old_key(book):
    book.hold("train")
    run = book.spawn("run")
    book.held("train")
    book.edit("code/toy/note.py", "len(words)", "-1")
    book.release("train")
    output, _ = run.communicate()
    assert "note: the worker's toy.note:note is not the code that this run started with" in output
    book.edit("code/toy/note.py", "-1", "len(words)")
    assert book.states() == {"note": "missing", "fit/train": "fresh", "fit/score": "fresh"}


def truncate(path):
    path.write_bytes(path.read_bytes()[:-9])


def edit_a_number(path):
    content = json.loads(path.read_bytes())
    path.write_text(json.dumps(content | {"seconds": 1234.5}))


@pytest.mark.parametrize(
    ("file", "harm"),
    [
        ("weights.safetensors", truncate),
        ("weights.safetensors", os.remove),
        ("metrics.json", edit_a_number),
        ("receipt.json", truncate),
        ("receipt.json", edit_a_number),
    ],
)
def test_a_damaged_result_is_detected_named_and_recomputed(computed, unbroken, file, harm):
    path = computed.plan().result("fit/train").path / file
    harm(path)
    assert f"stale   fit/train: damaged: {path}" in computed("status", code=1).out
    assert str(path) in computed("run").err
    assert computed.calls() == ["train"]
    assert computed.files() == unbroken


def with_room_for(size):
    """No file of the process can grow past `size` bytes, as on a disk that fills up."""
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@posix_only
@pytest.mark.parametrize(
    "command",
    [["run", "fit/train", "--force"], ["run", "note", "--force"], ["freeze"]],
    ids=" ".join,
)
def test_a_full_disk_gives_a_message_and_keeps_the_old_results(computed, monkeypatch, command):
    def stored():
        folders = [computed.cache / "results", computed.root / "data"]
        return {p: p.read_bytes() for f in folders for p in f.rglob("*") if p.is_file()}

    computed("freeze")
    before = stored()
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    # Room for the metrics, but not for the weights or a receipt.
    run = computed.spawn(*command, preexec_fn=with_room_for(500))
    output, _ = run.communicate()
    assert run.returncode == 1
    assert "cannot write" in output
    assert "Traceback" not in output
    assert stored() == before
    computed("status")


def test_it_runs_in_the_c_locale(book):
    run = book.spawn("run", "note", "--out", "جدول.csv", env=os.environ | {"LC_ALL": "C"})
    assert "Metrics: جدول.csv" in run.communicate()[0]
    assert (book.root / "جدول.csv").read_text().splitlines()[-1] == "note,words,2"
