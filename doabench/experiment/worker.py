"""The process that computes tasks. It lives only as long as the pipe from its supervisor.

It reads pickled tasks from standard input, and answers on standard output with pulses and then one result.
"""

import ctypes
import os
import pickle
import signal
import sys
import threading
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, BinaryIO

PULSE_S = 0.02
_IDLE_S = 120
_PR_SET_PDEATHSIG = 1


class _Answers:
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._last: tuple[str | None, int] = (None, 0)
        self._finished = 0
        self._sent_at = 0.0

    def send(self, *message: Any) -> None:
        pickle.dump(message, self._pipe)
        self._pipe.flush()

    def pulse(self, cell: str | None, trials: int) -> None:
        """Say what runs now, and how many trials have ended. A fast estimator is not reported every time."""
        self._finished += self._last[1]
        if (cell, trials) != self._last or monotonic() - self._sent_at > PULSE_S:
            self.send("pulse", cell, trials, self._finished)
            self._finished, self._sent_at = 0, monotonic()
        self._last = (cell, trials)


def _listen(pipe: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)  # with whatever a plug-in has started
        os._exit(1)


def main() -> None:
    # The pipes move out of the way, so that what an estimator prints goes to standard error.
    pipe, answers = os.fdopen(os.dup(0), "rb"), _Answers(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    if sys.platform == "linux":  # code that never releases the interpreter would keep that thread waiting
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    from doabench.estimators.plugin import described
    from doabench.experiment.compute import compute
    from doabench.experiment.tasks import code_stamp

    while True:
        try:
            request = requests.get(timeout=_IDLE_S)
        except Empty:
            os._exit(0)
        try:
            task, stamp = pickle.loads(request)
            if stamp != code_stamp(task):
                answers.send("broken", "its doabench is not the same as the one that planned the run")
            else:
                answers.send("done", compute(task, answers.pulse))
        except Exception as error:
            answers.send("broken", described(error))


if __name__ == "__main__":
    main()
