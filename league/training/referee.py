"""League matches. Each new player meets a panel of earlier ones, whose table stays full."""

from dataclasses import dataclass, field

import numpy as np

from league.evaluation.arena import Arena
from league.evaluation.payoffs import Pair, Payoffs, lineups_for, play_pairs
from league.schemes.scheme import FIXED, MAIN, Scheme
from league.store.index import Result
from league.store.origin import Traits
from league.training.pool import Pool
from marl.policies.cached import views_repeat
from marl.policies.mixture import Mixture

# Each is by whether the game is compiled.
FEWEST_EPISODES = {True: 8, False: 2}
"""For each lineup."""
PETTY_DECISIONS = {True: 100_000, False: 1500}
"""Matches this small are played even on credit."""


@dataclass
class Ledger:
    """What a checkpoint keeps of the referee."""

    panel: list[int] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    """Among the panel."""
    weights: list[list[float]] = field(default_factory=list)
    """(sides, panel) the scheme's mixture, if it has one."""
    credit: float = 0.0
    """Steps that matches may still take."""
    episode_steps: float = 0.0
    """How long episodes have lately been, or 0 if none has ended yet."""


class Referee:
    """Matches are paid for in steps, never seconds, so that a run in steps is repeatable."""

    def __init__(
        self, arena: Arena, pool: Pool, scheme: Scheme, ledger: Ledger, apart: bool
    ) -> None:
        """`apart` says that players cannot share an episode, and only play by themselves."""
        self._arena, self._pool, self._scheme, self.ledger = arena, pool, scheme, ledger
        self._traits, self._apart = Traits.of(arena.game.spec), apart
        ledger.results = [Result(*row) for row in ledger.results]

    def note_training(self, steps: int, episodes: int) -> None:
        game = self._arena.game
        # A step of a match is cheap where answers are cached, and dear where the env is Python.
        bargain = (3 if views_repeat(game.spec) else 1) if game.compiled else 0.5
        self.ledger.credit += bargain * self._scheme.match_share * steps
        if episodes:
            self.ledger.episode_steps = steps / episodes

    def seat(self, players: list[int]) -> None:
        """Put players on the panel. They play once the next newcomer does."""
        self.ledger.panel += players

    def receive(self, newcomer: int, rng: np.random.Generator, last: bool) -> list[Result]:
        """Play the newcomer's matches, unless too little has been trained to pay for them."""
        ledger = self.ledger
        panel, played = [*ledger.panel, newcomer], {row[:2] for row in ledger.results}
        pairs = [(a, b) for a in panel for b in panel if a <= b and (a == b or not self._apart)]
        results = self._play([pair for pair in pairs if pair not in played], rng, last)
        if not results:
            # A partner is rated by playing alone, which costs far less than joining the panel.
            cooperative = self._traits.setting == "cooperative"
            return self._play([(newcomer, newcomer)], rng, last) if cooperative else []
        ledger.panel, ledger.results = panel, ledger.results + results
        self._solve()
        while len(self._leavers()) > self._scheme.panel_size:
            self._dismiss(min(self._leavers()[:-1], key=self._worth))
        return results

    def _play(self, pairs: list[Pair], rng: np.random.Generator, last: bool) -> list[Result]:
        ledger, arena, game = self.ledger, self._arena, self._arena.game
        fewest = FEWEST_EPISODES[game.compiled] * len(lineups_for(pairs, len(self._traits.sides)))
        length = ledger.episode_steps or np.inf  # Until one has ended, episodes may be endless.
        # Where a network answers each of a compiled game's views, even petty matches add up.
        petty = last or not (game.compiled and ledger.results) or views_repeat(game.spec)
        # The champion is rated on credit, up to a tenth of all training.
        overdraft = (
            petty * PETTY_DECISIONS[game.compiled] / game.spec.slots,
            last * self._pool.members[-1].steps / 10,
        )
        if fewest * length > max(ledger.credit, *overdraft) and not self._scheme.mixture:
            return []
        before, episodes = arena.steps, max(fewest, int(ledger.credit / length))
        results = play_pairs(arena, pairs, self._pool.policy, episodes, rng)
        ledger.credit = max(0, ledger.credit - (arena.steps - before))
        return results

    def mixture(self) -> Mixture:
        """Return the scheme's mixture; before any match, that is the first main player alone."""
        sides = self._arena.shares.argmax(axis=0)
        if not self.ledger.weights:
            return Mixture(
                [self._pool.policy(self._pool.frozen(MAIN)[0])], np.ones((len(sides), 1))
            )
        weights = np.array(self.ledger.weights)[sides]
        used = np.flatnonzero(weights.any(axis=0))
        return Mixture([self._pool.policy(self.ledger.panel[at]) for at in used], weights[:, used])

    def _solve(self) -> None:
        if self._scheme.mixture:
            payoffs = Payoffs(self.ledger.results, len(self._traits.sides))
            self.ledger.weights = self._scheme.mixture(
                payoffs, self.ledger.panel, self._traits
            ).tolist()

    def _leavers(self) -> list[int]:
        return [one for one in self.ledger.panel if self._pool.members[one - 1].lineage != FIXED]

    def _worth(self, player: int) -> float:
        """Its weight in the mixture, or else the gap that it would leave in the history."""
        if self.ledger.weights:
            return sum(side[self.ledger.panel.index(player)] for side in self.ledger.weights)
        players = self._leavers()
        at = players.index(player)
        return (
            (players[at + 1] - players[at - 1]) / (players[-1] + 1 - player) ** 0.5
            if at
            else np.inf
        )

    def _dismiss(self, player: int) -> None:
        self.ledger.panel.remove(player)
        self.ledger.results = [row for row in self.ledger.results if player not in row[:2]]
        self._solve()
