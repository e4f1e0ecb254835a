"""The frozen players of a run in training. Only the few in use are in memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np

from envs.arrays import Ints
from envs.cluster.executor import Executor
from envs.spec import GameSpec
from league.store.index import Member
from league.store.run import read_policy
from league.store.writer import RunWriter
from marl.policies.restoring import restore
from marl.policies.sending import Sent, sent
from marl.policy import Storable

IN_MEMORY = 32


class Pool:
    def __init__(self, writer: RunWriter, spec: GameSpec, trusted: Collection[str]) -> None:
        self._writer, self._spec, self._trusted = writer, spec, trusted
        self.members: list[Member] = []
        self._lineages: dict[str, list[int]] = defaultdict(list)
        self._fixed: dict[int, Storable] = {}
        self._sent: list[tuple[str, Sent]] = []
        self.policy = lru_cache(IN_MEMORY)(self._load)

    def admit(self, members: Iterable[Member]) -> None:
        for member in members:
            self.members.append(member)
            self._lineages[member.lineage].append(member.id)

    def add(
        self, lineage: str, policy: Storable, steps: int, seconds: float, name: str = ""
    ) -> Member:
        given, name = bool(name), name or f"{lineage}-{len(self._lineages[lineage]):03}"
        sha256 = self._writer.write_policy(policy.stored())
        self.admit([Member(len(self.members) + 1, name, lineage, sha256, steps, round(seconds, 3))])
        if given:  # It may be a function that could not be imported again.
            self._fixed[len(self.members)] = policy
        return self.members[-1]

    def frozen(self, *lineages: str) -> Ints:
        if not lineages:
            return np.arange(1, len(self.members) + 1)
        return np.array(sorted(one for name in lineages for one in self._lineages[name]), np.int64)

    def sent(self, executor: Executor) -> list[tuple[str, Sent]]:
        """Return every player with its lineage. Each is put in the cluster's store once."""
        for member in self.members[len(self._sent) :]:
            self._sent.append((member.lineage, sent(self._load(member.id), self._spec, executor)))
        return list(self._sent)

    def _load(self, player: int) -> Storable:
        if player in self._fixed:
            return self._fixed[player]
        stored = read_policy(self._writer.folder, self.members[player - 1].sha256)
        return restore(stored, self._spec, self._trusted)
