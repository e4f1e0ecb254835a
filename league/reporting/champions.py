"""Loading champions, for the parts of a report that stored results cannot give."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from envs.errors import GameError, UnsupportedError, UserError
from envs.game import Game
from envs.loading import GameSource, load_game
from envs.names import split_options
from envs.tree import Tree
from league.evaluation.exploitability import exact_tree
from league.players import Player
from league.reporting.records import Measurement, Record
from league.store.run import read_policy
from marl.policies.restoring import restore
from marl.solvers.best_response import evaluate_plan
from marl.solvers.plans import has_plan, plan_of

MAX_NODES = {True: 400_000, False: 15_000}
"""By whether the game is compiled: a tree that takes about half a second to build."""


class Champions:
    """What cannot be loaded or played is left out of the report, and `omissions` says why."""

    def __init__(
        self, records: Sequence[Record], game: GameSource | None, trust: Collection[str], play: bool
    ) -> None:
        self.omissions: list[str] = []
        self._trust, self._play = trust, play
        self._games = {} if game is None else _fitting(records, load_game(game))
        self._players: dict[Record, Player | None] = {}
        self._trees: dict[str, Tree | None] = {}

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except (UserError, GameError) as error:
            if str(error) not in self.omissions:
                self.omissions.append(str(error))

    def player(self, record: Record) -> Player | None:
        if self._play and record not in self._players:
            self._players[record], origin = None, record.run.origin
            with self.attempt():
                if origin.name not in self._games:
                    self._games[origin.name] = origin.load()
                game = self._games[origin.name]
                origin.check(game.spec, record.name, chosen=True)
                self._players[record] = self.member(record, game, *record.run.champion)
        return self._players.get(record)

    def member(self, record: Record, game: Game, name: str, sha256: str) -> Player:
        policy = restore(read_policy(record.run.folder, sha256), game.spec, self._trust)
        return Player(name, policy, game, record.run, sha256)

    def tree(self, player: Player) -> Tree | None:
        """Return the game's tree, if it is small and this player can be followed through it."""
        game = player.game
        if not has_plan(player.policy):
            return None
        if game.spec.name not in self._trees:
            self._trees[game.spec.name] = None
            with suppress(UnsupportedError):
                self._trees[game.spec.name] = exact_tree(
                    game, player.policy, MAX_NODES[game.compiled]
                )
        return self._trees[game.spec.name]

    def measured(self, record: Record) -> Record:
        """Add the champion's exact exploitability, where the run has none and it is cheap."""
        if record.champions_exact is not None:
            return record
        if (player := self.player(record)) is None or (tree := self.tree(player)) is None:
            return record
        with suppress(UnsupportedError):  # Some players find only now that they cannot tell.
            value = float(evaluate_plan(tree, plan_of(tree, player.policy)).gains.mean())
            at = record.newest.steps, record.newest.seconds
            found = Measurement(player.name, *at, "exact", value, None)
            record = replace(record, measurements=[*record.measurements, found])
            self._players[record] = player
        return record


def _fitting(records: Sequence[Record], game: Game) -> dict[str, Game]:
    """Give the user's game to the runs that it is a twin or a new home of. There must be one."""
    games, refusals = {}, []
    for record in records:
        origin = record.run.origin
        same_options = split_options(origin.name)[1] == split_options(game.spec.name)[1]
        try:
            origin.check(game.spec, record.name, chosen=same_options)
            games[origin.name] = game
        except UserError as error:
            refusals.append(error)
    if not games:
        raise refusals[0]
    return games
