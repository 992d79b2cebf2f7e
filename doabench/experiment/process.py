"""One worker process, seen from outside: start it, give it a task, and kill it if it hangs."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from doabench.experiment.store import Block
from doabench.experiment.tasks import Task, code_stamp
from doabench.experiment.worker import PULSE_S

# The number of threads can change the last bits of a result, so it is always one.
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


class RunError(RuntimeError):
    """The run cannot go on, through no fault of the config. What is stored is kept."""


class WorkerLostError(Exception):
    """The process died or hung, while the estimator of `cell` was running, or else during other work."""

    def __init__(self, cause: str, cell: str | None, timed_out: bool) -> None:
        super().__init__(cause)
        self.cell = cell
        self.timed_out = timed_out


class WorkerProcess:
    """`warm` holds what has been run once in this process, and so is loaded and compiled."""

    def __init__(self) -> None:
        self.warm: set[object] = set()
        self._answers: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=self._serve, args=(started,), daemon=True).start()
        self._process = started.result()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def compute(self, task: Task, timeout_s: float, advance: Callable[[int], None]) -> list[Block]:
        """Allow `timeout_s` for each trial that an estimator has in hand."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # a dead process shows below
            pickle.dump(pickle.dumps((task, code_stamp(task))), self._process.stdin)
            self._process.stdin.flush()
        cell, trials, counted = None, 0, 0
        while True:
            try:
                kind, *content = self._answers.get(timeout=trials * timeout_s + PULSE_S if cell else None)
            except Empty:
                kind, content = "hung", []
            if kind != "pulse":
                break
            cell, trials, finished = content
            counted += finished
            advance(finished)
        advance((task.size if kind == "done" else 0) - counted)
        if kind == "done":
            return list(content[0])
        if kind == "broken":
            raise RunError(f"A worker cannot compute this experiment: {content[0]}.")
        self.kill()
        if kind == "hung":
            raise WorkerLostError(f"it ran past the limit of {timeout_s:g} s (timeout_s)", cell, True)
        status = self._process.returncode
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise WorkerLostError(f"its worker died ({how})", cell, False)

    def kill(self) -> None:
        """End the process and whatever it has started."""
        if self._process.returncode is None:
            with suppress(OSError):
                self._process.kill() if sys.platform == "win32" else os.killpg(
                    self._process.pid, signal.SIGKILL
                )
        self._process.wait()

    def _serve(self, started: "Future[subprocess.Popen[bytes]]") -> None:
        """Linux ends the worker with the thread that started it, so this one starts it and stays with it."""
        settings = dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "doabench.experiment.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | settings,
                start_new_session=True,
            )
        except OSError as error:
            started.set_exception(error)
            return
        started.set_result(process)
        assert process.stdin and process.stdout
        with suppress(EOFError, pickle.UnpicklingError), process.stdout:
            while True:
                self._answers.put(pickle.load(process.stdout))
        self._answers.put(("died",))
        with suppress(OSError):
            process.stdin.close()
