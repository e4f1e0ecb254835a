"""The executor on Ray: a task for each call, an actor for each object that stays."""

import os
import sys
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import ray
from ray.exceptions import GetTimeoutError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from envs.cluster.executor import MAX_LOSSES_IN_A_ROW, WorkerHungError, WorkerLostError, using
from envs.cluster.parcels import Parcel, packed, unpacked
from envs.cluster.shipping import lay_out, users_files
from envs.errors import GameError, UserError

T = TypeVar("T")

CALLS_AHEAD_PER_CPU = 4


class _Code(NamedTuple):
    """The user's files, in the object store."""

    digest: str
    reference: Any


class RayExecutor:
    def __init__(self, code: _Code | None = None) -> None:
        """A worker that spreads work of its own passes on the `code` that it was given."""
        self._code, self._passed_on, self._modules = code, code is not None, 0
        self._hired: dict[_Actor, str] = {}

    @property
    def cpus(self) -> int:
        return max(1, int(ray.cluster_resources().get("CPU", 0)))

    def share(self, value: T) -> Callable[[], T]:
        return partial(_fetched, ray.put(packed(value)))

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        code = self._users_code()
        tasks = (_task.remote(code, packed(partial(function, *call))) for call in calls)
        running = deque(islice(tasks, CALLS_AHEAD_PER_CPU * self.cpus))

        def results() -> Iterator[T]:
            while running:
                try:
                    reply = ray.get(running.popleft())
                except RayError as error:
                    raise GameError(f"Ray could not finish a task: {_cause(error)}") from error
                running.extend(islice(tasks, 1))
                yield _outcome(reply)

        return results()

    def hire(self, kind: Callable[..., object], *arguments: Any) -> "_Actor":
        """Actors take turns at working, so one that reserved a CPU could shut the others out.

        Each goes instead to the node that has the fewest of ours for its CPUs.
        """
        self._hired = {actor: node for actor, node in self._hired.items() if not actor.stopped}
        counts = Counter(self._hired.values())
        cpus = {one["NodeID"]: one["Resources"].get("CPU", 1e-9) for one in _living_nodes()}
        node = min(cpus, key=lambda node: (counts[node] + 1) / cpus[node])
        making = packed(partial(kind, *arguments))
        place = NodeAffinitySchedulingStrategy(node, soft=True)
        handle = _host.options(scheduling_strategy=place).remote()
        actor = _Actor(handle, handle.make.remote(self._users_code(), making))
        self._hired[actor] = node
        return actor

    def _users_code(self) -> _Code:
        if self._code is None or not (self._passed_on or self._modules == len(sys.modules)):
            shipment, self._modules = users_files(), len(sys.modules)
            if self._code is None or self._code.digest != shipment.digest:
                self._code = _Code(shipment.digest, ray.put(shipment))
        return self._code

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for actor in self._hired:
            actor.stop()


class _Actor:
    def __init__(self, handle: Any, reply: Any) -> None:
        self._handle, self._reply, self.stopped = handle, reply, False

    # Once the executor has closed, any call to Ray would start a new cluster. Hence the guards.

    def start(self, method: str, *arguments: Any) -> None:
        if not self.stopped:
            self._reply = self._handle.call.remote(method, packed(arguments))

    def result(self, patience: float | None = None) -> Any:
        if self.stopped:
            raise UserError("This worker has stopped, since its use of the cluster has ended.")
        try:
            reply = ray.get(self._reply, timeout=patience)
        except GetTimeoutError:
            raise WorkerHungError(f"hung for {patience:.3g} s") from None
        except RayError as error:
            raise WorkerLostError(f"died ({_cause(error)})") from None
        return _outcome(reply)

    def stop(self) -> None:
        if not self.stopped:
            ray.kill(self._handle)
            self._handle, self._reply, self.stopped = None, None, True


def _living_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def _cause(error: RayError) -> str:
    return str(error).strip().splitlines()[-1].strip()[:300]


def _fetched(reference: Any) -> Any:
    return unpacked(ray.get(reference))


def _outcome(reply: Parcel) -> Any:
    value, error = unpacked(reply)
    if error is not None:
        raise error
    return value


# The rest runs in workers.

_laid_out: list[str] = []


def _settle(code: _Code) -> None:
    os.environ.setdefault("NUMBA_NUM_THREADS", "1")  # Ray does the same for torch.
    if _laid_out != [code.digest]:
        here = ray.get_runtime_context().get_node_id()
        (socket,) = (one["RayletSocketName"] for one in _living_nodes() if one["NodeID"] == here)
        lay_out(ray.get(code.reference), Path(socket).parents[1] / "league")  # Beside Ray's logs.
        _laid_out[:] = [code.digest]


def _reply(work: Callable[[], Any]) -> Parcel:
    """An error comes back as itself, so that the driver treats it as it would its own."""
    try:
        return packed((work(), None))
    except Exception as error:
        raised = error
        if isinstance(error, ModuleNotFoundError):
            raised = UserError(f"A node of the cluster lacks the package '{error.name}'.")
        raised.add_note("In the worker:\n" + "".join(traceback.format_exception(error)))
        return packed((None, raised))


def _run(code: _Code, call: Parcel) -> Parcel:
    _settle(code)
    return _reply(lambda: unpacked(call)())


class _Host:
    def make(self, code: _Code, making: Parcel) -> Parcel:
        _settle(code)
        self._executor = RayExecutor(code)
        with using(self._executor):
            return _reply(lambda: setattr(self, "_guest", unpacked(making)()))

    def call(self, method: str, arguments: Parcel) -> Parcel:
        with using(self._executor):
            return _reply(lambda: getattr(vars(self)["_guest"], method)(*unpacked(arguments)))


_task: Any = ray.remote(num_cpus=1, max_retries=MAX_LOSSES_IN_A_ROW)(_run)
# Ray ignores the node chosen for an actor that asks for nothing at all.
_host: Any = ray.remote(num_cpus=0, memory=1 << 20)(_Host)
