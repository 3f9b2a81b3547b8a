"""Worker processes. Each job runs in a fork of one that has torch loaded, so none sees another.

The pools of `multiprocessing` would run a user's script again in each child, and cannot start
under a Dask worker. So a worker is a plain subprocess, which speaks pickle on its standard streams.
"""

import atexit
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module, invalidate_caches
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from ncabook.lab import machine
from ncabook.lab.job import Job, Outcome, execute
from ncabook.lab.processes import private_streams, sweep_rarely
from ncabook.lab.project import Project

Report = Callable[[int, int], None]

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_READ_AT_START = ("OMP", "OPENBLAS", "MKL", "NUMBA", "TORCH", "TRITON", "CUDA", "PYTHON", "LC_")
_IDLE_SECONDS = 60
_SECONDS_BETWEEN_REPORTS = 0.2


class LocalExecutor:
    def __init__(self, project: Project, jobs: int, cores: int, imports: Iterable[str] = ()):
        """`imports` are modules that the jobs will import."""
        self.jobs, self.cores = jobs, max(cores, jobs)
        self._libraries = _libraries_among(imports)
        self._path = [str(Path(entry).resolve()) for entry in sys.path]
        # Sums in torch and BLAS depend on the number of threads, so theirs never varies in a run.
        # The kernels' sums do not, and they are given whatever cores are idle.
        self._environment = {**os.environ, **project.environment()}
        self._environment |= dict.fromkeys(_THREAD_VARIABLES, str(self.cores // jobs))
        # A list, since one job may take a worker before the last has struck it off.
        self._busy: list[_Worker] = []
        self._is_closed = False

    def compute(self, job: Job, threads: int, report: Report) -> Outcome:
        self._busy.append(worker := _Worker.take(self._environment, self._path))
        if self._is_closed:
            worker.kill()
        environment = self._environment | {"NCABOOK_THREADS": str(threads)}
        request = _Request(job, environment, self._path, Path.cwd(), self._libraries)
        try:
            return worker.compute(request, report)
        finally:
            self._busy.remove(worker)

    def close(self) -> None:
        self._is_closed = True
        for worker in list(self._busy):
            worker.kill()


@dataclass(frozen=True)
class _Request:
    job: Job
    environment: dict[str, str]
    path: list[str]
    folder: Path
    libraries: set[str]


def _libraries_among(modules: Iterable[str]) -> set[str]:
    return {name for name in modules if name.partition(".")[0] in machine.LIBRARIES}


class _Worker:
    """It waits a minute for another job, of this run or the next, since torch is slow to load."""

    idle: dict["_Worker", threading.Timer] = {}
    lock = threading.Lock()

    def __init__(self, environment: dict[str, str], path: list[str], kind: Any) -> None:
        self.kind = kind
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONPATH": os.pathsep.join(path)},
            cwd=Path(sys.executable).parent,  # it must not hold on to the user's folder
        )

    @classmethod
    def take(cls, environment: dict[str, str], path: list[str]) -> "_Worker":
        kind = os.getpid(), {n: v for n, v in environment.items() if n.startswith(_READ_AT_START)}
        with cls.lock:
            for worker in cls.idle:
                if worker.kind == kind and worker._process.poll() is None:
                    cls.idle.pop(worker).cancel()
                    return worker
        return cls(environment, path, kind)

    def compute(self, request: _Request, report: Report) -> Outcome:
        assert self._process.stdin and self._process.stdout
        try:
            _send(self._process.stdin, request)
            while not isinstance(reply := pickle.load(self._process.stdout), Outcome):
                report(*reply)
        except (OSError, EOFError, pickle.UnpicklingError):
            return Outcome.died(self._end())
        if request.job.can_fork:
            timer = threading.Timer(_IDLE_SECONDS, self.retire)
            timer.daemon = True
            with self.lock:  # another job may be looking through them
                self.idle[self] = timer
            timer.start()
        else:
            self._end()
        return reply

    def retire(self) -> None:
        with self.lock:
            if self.idle.pop(self, None):
                self.kill()
                self._end()

    def kill(self) -> None:
        """Safe at any moment, since every write is atomic."""
        with suppress(psutil.NoSuchProcess):
            for fork in psutil.Process(self._process.pid).children():
                fork.kill()
        self._process.kill()

    def _end(self) -> int:
        with suppress(OSError), self._process:  # which closes its pipes, and waits for it
            pass
        return self._process.wait()


@atexit.register
def _retire_all() -> None:
    for worker in list(_Worker.idle):
        if worker.kind[0] == os.getpid():  # not one that a fork inherited
            worker.retire()


def _send(pipe: Any, message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the run's to handle
    sweep_rarely()
    requests, replies = private_streams()
    sys.stdout = sys.stderr
    libraries: set[str] = set()
    with suppress(EOFError, BrokenPipeError):  # the run has gone
        while (request := pickle.load(requests)).job.can_fork:
            # Loaded here, they cost the forks nothing.
            for name in sorted((libraries | request.libraries) - sys.modules.keys()):
                with suppress(Exception), warnings.catch_warnings(action="ignore"):
                    import_module(name)
            if "numba" in sys.modules:
                _start_numba()
            outcome, libraries = _compute_in_a_fork(request, requests, replies)
            _send(replies, outcome)
        _send(replies, _compute(request, requests, replies))
    os._exit(0)


@cache
def _start_numba() -> None:
    """It fills its tables on first use, which would take each fork longer than a small job."""
    sys.modules["numba"].njit(lambda: 0)()


def _compute_in_a_fork(request: _Request, *pipes: BinaryIO) -> tuple[Outcome, set[str]]:
    """With the modules of the libraries that the job loaded."""

    def answer(sender: Connection) -> None:
        outcome = _compute(request, *pipes)
        sys.stderr.flush()
        sender.send((outcome, _libraries_among([*sys.modules])))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    fork = multiprocessing.get_context("fork").Process(target=answer, args=[sender])
    with receiver:
        with sender:
            fork.start()
        with suppress(EOFError):
            reply = receiver.recv()
            fork.kill()  # a thread that the job left must not keep it
            fork.join()
            return reply
    fork.join()
    return Outcome.died(fork.exitcode or 0), set()


def _compute(request: _Request, requests: BinaryIO, replies: BinaryIO) -> Outcome:
    last_report = 0.0

    def end_with_the_run() -> None:
        os.read(requests.fileno(), 1)  # the pipe closes however the run ends, even by kill -9
        os._exit(0)

    def report(done: int, total: int) -> None:
        nonlocal last_report
        if time.monotonic() - last_report >= _SECONDS_BETWEEN_REPORTS:
            last_report = time.monotonic()
            _send(replies, (int(done), int(total)))

    threading.Thread(target=end_with_the_run, daemon=True).start()
    os.chdir(request.folder)
    os.environ.clear()
    os.environ.update(request.environment)
    sys.path[:] = request.path
    invalidate_caches()
    return execute(request.job, Project.find(), report)
