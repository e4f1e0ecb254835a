"""A process that steps a share of a batch: the parent's handle on it, and its own main loop."""

import fcntl
import os
import pickle
import select
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from envs.adapters.board import mapped_board
from envs.adapters.failures import loading_failure
from envs.adapters.share import Plan, Share
from envs.cluster.executor import WorkerLostError
from envs.errors import GameError, UserError

RESET, STEP = b"reset", b"step"
START_SECONDS, CLOSING_SECONDS = 120.0, 2.0
_POLL_SECONDS = 0.25

# A fresh interpreter, and not multiprocessing, which would import the user's script again. The
# parent decides when to stop, so the signals that ask for that are ignored from the first line.
_MAIN = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
home, numbers, *paths = sys.argv[1:]
sys.path[:] = [home, *paths]
from envs.adapters.worker import serve
sys.path[:] = paths
serve(*map(int, numbers.split()))
"""
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Worker:
    """Every message, of which the first is the pickled plan, gets one reply."""

    def __init__(self, envs: range, num_envs: int, memory: int) -> None:
        self.envs, self.busy = envs, False
        self._connection, theirs = Pipe()
        self._inbox = select.poll()  # Made once: Connection.poll builds a selector on each call.
        self._inbox.register(self._connection, select.POLLIN)
        lifeline, self._lifeline = Pipe(duplex=False)
        with theirs, lifeline:
            descriptors = theirs.fileno(), lifeline.fileno(), memory
            numbers = " ".join(map(str, (*descriptors, num_envs, envs.start, envs.stop)))
            home = str(Path(__file__).parents[2])
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _MAIN, home, numbers, *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=descriptors,
                env=_ONE_THREAD | dict(os.environ),
                process_group=0,
            )

    def send(self, message: bytes) -> None:
        self.busy = True
        with suppress(ConnectionError):  # Waiting for the reply finds out why.
            self._connection.send_bytes(message)

    def wait(self, patience: float) -> None:
        """Return once the worker has done as told, or raise what its envs raised."""
        # Polls are counted, not the clock, so that suspending the command is not taken for a hang.
        for _ in range(max(1, round(patience / _POLL_SECONDS))):
            if self._inbox.poll(1000 * _POLL_SECONDS) or self.process.poll() is not None:
                break
        else:
            raise WorkerLostError(f"hung for {patience:.3g} s")
        try:
            reply = self._connection.recv_bytes() if self._inbox.poll(0) else None
        except (EOFError, ConnectionError):
            reply = None
        if reply is None:
            self.stop()
            code = self.process.returncode
            cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            raise WorkerLostError(f"died ({cause})")
        self.busy = False
        if reply:
            raise pickle.loads(reply)

    def dismiss(self) -> None:
        """Ask the worker to close its envs and exit."""
        self._connection.close()

    def stop(self, grace: float = CLOSING_SECONDS) -> None:
        self.dismiss()
        try:
            self.process.wait(grace)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._lifeline.close()


def serve(pipe: int, lifeline: int, memory: int, num_envs: int, first: int, last: int) -> None:
    # When the parent's end of the lifeline closes, for whatever reason, the kernel sends SIGIO,
    # which ends this process even if an env is stuck in C code.
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    held = Connection(lifeline, writable=False)
    if held.poll():
        return  # It closed before that was arranged.
    share = None
    with held, Connection(pipe) as connection, suppress(EOFError, ConnectionError):
        while True:
            message, reply = connection.recv_bytes(), b""
            try:
                if share is None:
                    share = _share(message, memory, num_envs, range(first, last))
                elif message == RESET:
                    share.reset()
                else:
                    share.step()
            except (GameError, UserError) as error:
                error.add_note("In the worker:\n" + "".join(traceback.format_exception(error)))
                reply = pickle.dumps(error)
            connection.send_bytes(reply)
    if share is not None:
        share.close()


def unpickled_plan(message: bytes) -> Plan:
    try:
        plan: Plan = pickle.loads(message)
    except Exception as error:
        raise loading_failure("the game in a worker", error) from error
    return plan


def _share(message: bytes, memory: int, num_envs: int, envs: range) -> Share:
    plan = unpickled_plan(message)
    return Share(plan, mapped_board(plan.spec, num_envs, memory), envs)
