"""Showing how a run is going, on standard error."""

import threading
from datetime import timedelta
from time import monotonic
from typing import Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from doabench.experiment.supervisor import Watcher
from doabench.report.terminal import console

_TICK_S = 0.25
_LOG_EVERY_S = 15
_SLOW_START_S = 3


class ProgressBar(Watcher):
    """A bar with the time left on a terminal; in a log, a line now and then."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._began = self._logged = self._ticked = monotonic()
        self._working_s = 0.0
        self._warming: dict[str, float] = {}
        self._announced: set[str] = set()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._console = console(stderr=True)
        self._live = self._console.is_terminal
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
        self._bar = Progress(*columns, console=self._console, transient=True, auto_refresh=False)
        self._line = self._bar.add_task("", total=total)
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._ticker.join()
        if self._live:
            self._bar.stop()

    def advance(self, estimates: int) -> None:
        with self._lock:
            self._done += estimates

    def warming(self, name: str, active: bool) -> None:
        others = {other: since for other, since in self._warming.copy().items() if other != name}
        self._warming = others | ({name: monotonic()} if active else {})

    def warn(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    def _tick(self) -> None:
        while not self._stopped.wait(_TICK_S):
            now, warming = monotonic(), self._warming
            # Time spent compiling says nothing about the time left.
            self._working_s += 0 if warming or not self._done else now - self._ticked
            self._ticked = now
            for name, since in warming.items():
                if now - since > _SLOW_START_S and name not in self._announced:
                    self._announced.add(name)
                    self.warn(f"Warming up {name}. A first use compiles code, which is kept for later runs.")
            if self._live:
                self._bar.update(self._line, completed=self._done, description=self._status(), refresh=True)
            elif now - self._logged > max(_LOG_EVERY_S, (now - self._began) / 20):
                self._logged = now
                self.warn(self._status())

    def _status(self) -> str:
        left = "starting"
        if self._done and self._working_s:
            left = f"{timedelta(seconds=round(self._working_s * (self._total / self._done - 1)))} left"
        return f"{self._done}/{self._total} trials, {left}"
