"""Players: policies with a name and a game, loaded from what users write."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.adapters.failures import loading_failure
from envs.adapters.user_code import name_of
from envs.arrays import Floats
from envs.errors import UnsupportedError, UserError, unknown
from envs.game import Game
from envs.loading import GameSource, load_game
from envs.names import split_options
from envs.paths import user_path
from league.built_in_players import BUILT_IN, built_in_policy
from league.outside.actor import Actor
from league.player_options import acting_by
from league.store.index import Member
from league.store.origin import Origin
from league.store.run import Run, read_policy, runs_beside
from league.store.writer import RunWriter
from marl.policies.restoring import restore
from marl.policies.users import UsersPolicy
from marl.policy import Decisions, Stochastic, Storable
from marl.sampling import normalised

LONGEST_NAME = 255
_OPTIONS = re.compile(r"\([^()/@]*\)?$")


@dataclass(frozen=True)
class Player:
    name: str
    policy: Storable
    game: Game
    run: Run | None = None
    sha256: str | None = None

    def probabilities(self, observation: Any, mask: Any = None, agent: str | None = None) -> Floats:
        """Return each action's probability. The observation may be PettingZoo's masked dict."""
        spec, policy = self.game.spec, self.policy
        if not isinstance(policy, Stochastic) or policy.memory_size or not spec.discrete:
            raise UnsupportedError(f"{self.name} is not a memoryless player of Discrete actions.")
        if agent is None and len(spec.roles) > 1:
            raise UserError(f"Say which agent is acting: one of {', '.join(spec.agent_names)}.")
        index = spec.agent_index(agent or spec.agent_names[0])
        seat = spec.agents[index]
        if isinstance(observation, dict) and "action_mask" in observation:
            mask = observation["action_mask"] if mask is None else mask
            observation = observation.get("observation", observation)
        flat = np.asarray(spaces.flatten(seat.observation_space, observation))
        legal = np.ones(seat.choices, np.bool_) if mask is None else np.asarray(mask, np.bool_)
        if flat.shape != (seat.observation_size,) or legal.shape != seat.choices or not legal.any():
            raise UserError(
                f"{seat.name} needs {seat.observation_size} observed numbers and a mask of "
                f"{seat.choices[0]} with a legal action, not {flat.size} and {legal.astype(int)}."
            )
        observations = np.zeros((1, spec.observation_size), spec.observation_dtype)
        masks = np.zeros((1, spec.mask_size), np.bool_)
        observations[0, : flat.size], masks[0, : legal.size] = flat, legal
        decisions = Decisions(observations, masks, np.array([index]), np.empty((1, 0), np.float32))
        table = policy.probabilities(decisions).astype(np.float64)
        return np.asarray(normalised(table, masks)[0, : legal.size])

    def actor(self, seed: int | None = None) -> Actor:
        """Return this player for a PettingZoo or Gymnasium loop of your own."""
        return Actor(self.policy, self.game.spec, seed)

    def openspiel_policy(self) -> Any:
        """Return this player as an OpenSpiel policy; its `game` is OpenSpiel's."""
        try:
            from league.outside.openspiel import OpenSpielPolicy
        except ModuleNotFoundError as error:
            raise loading_failure("An OpenSpiel policy", error) from error
        return OpenSpielPolicy(self.policy, self.game)

    def save(self, folder: str | Path) -> None:
        """Write a run folder that holds only this player."""
        with RunWriter.create(user_path(folder), Origin.of(self.game.spec)) as writer:
            member = Member(1, "player", "fixed", writer.write_policy(self.policy.stored()), 0, 0.0)
            writer.commit([member], [], (member.name, member.sha256))


PlayerSource = str | Path | Player | Callable[..., Any]


def load_player(
    player: PlayerSource, game: GameSource | None = None, *, trust: Collection[str] = ()
) -> Player:
    """Load `RUN`, `RUN@NAME`, `random`, `scripted`, `cfr`, `mcts`, or a function of your own.

    A run's player takes options, as in `RUN(simulations=200)` and `RUN@NAME(greedy=true)`.
    `game` is needed if no run names one, and moves a player to a twin. `trust` lists the code that
    a run may import, such as its encoder.
    """
    return load_players([player], game, trust)[0]


def load_players(
    sources: Sequence[PlayerSource], game: GameSource | None, trust: Collection[str] = ()
) -> list[Player]:
    """Load players for one game: the one given, or else the first that any of them names."""
    found = [_find(source) for source in sources]
    named = (
        item.game if isinstance(item, Player) else item[0].origin.load()
        for item in found
        if isinstance(item, Player | tuple)
    )
    loaded = next(named, None) if game is None else load_game(game)
    if loaded is None:
        raise UserError("No run among the players names a game, so give one with --game.")
    players = []
    for source, item in zip(sources, found, strict=True):
        if isinstance(item, Player):
            Origin.of(item.game.spec).check(loaded.spec, item.name, game is not None)
            players.append(replace(item, game=loaded))
        elif isinstance(item, tuple):
            run, sha256, options = item
            run.origin.check(loaded.spec, str(source), game is not None)
            stored = acting_by(read_policy(run.folder, sha256), options, loaded)
            policy = restore(stored, loaded.spec, trust)
            players.append(Player(str(source), policy, loaded, run, sha256))
        elif callable(item):
            policy = UsersPolicy.of(name_of(item), item, {}, loaded.spec)
            players.append(Player(getattr(item, "__name__", "function"), policy, loaded))
        elif ":" in split_options(item)[0]:
            players.append(Player(item, UsersPolicy.named(item, loaded.spec), loaded))
        else:
            players.append(Player(item, built_in_policy(item, loaded), loaded))
    return players


def _find(
    source: PlayerSource,
) -> Player | tuple[Run, str, dict[str, Any]] | Callable[..., Any] | str:
    """Return a run with a player's SHA-256 and options, or the source if it names no run."""
    if not isinstance(source, str | Path):
        return source
    text = name = str(source)
    if isinstance(source, str) and text.partition("(")[0].strip() in BUILT_IN:
        return text
    if text == "human":
        raise UserError("A human can take a seat only in `league watch`.")
    if max(map(len, os.fsencode(text).split(b"/"))) > LONGEST_NAME and ":" not in text:
        raise UserError(f"No player has a name as long as '{text[:40]}...'.")
    # A folder's own name may end in brackets.
    if (bracketed := _OPTIONS.search(text)) and not user_path(text).is_dir():
        name = text[: bracketed.start()]
    path = user_path(name)
    folder, _, member = str(path).rpartition("@")
    whole = bool(name) and path.is_dir()
    if whole or (folder and Path(folder).is_dir()):
        run = Run.open(path if whole else folder)
        _, options = split_options("RUN" + text[len(name) :])
        return run, run.champion[1] if whole else run.sha256_of(member), options
    if ":" in text:
        return text
    if name.endswith(".py"):
        raise UserError(f"Name the player's function too, as in {name}:play.")
    raise unknown(
        "player", folder or name, [*BUILT_IN, "human", *runs_beside(Path(folder or path))]
    )
