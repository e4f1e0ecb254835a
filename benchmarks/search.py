"""AlphaZero's strength after a short run, and the speed of `mcts` beside OpenSpiel's C++ search."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import pyspiel
from tables import heading, row, short
from timing import machine, rate

import envs
import league
from league.evaluation.estimates import Estimate
from league.players import Player
from marl.seating import Seating

ROLLOUTS, SIMULATIONS = 1000, 200
OPENING_MOVES = 2, 4


def openspiel_bot(game: pyspiel.Game, seed: int) -> pyspiel.MCTSBot:
    """With the settings of OpenSpiel's own example: c = 2, one rollout a leaf, and its solver."""
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(game, evaluator, 2.0, ROLLOUTS, 1000, True, seed, False)


def tic_tac_toe(given: argparse.Namespace) -> None:
    heading("Game", "Seconds", "Seed", "Steps", "Exact exploitability, greedy network")
    for seed in given.seeds:
        with tempfile.TemporaryDirectory() as run:
            seconds = given.seconds or 60
            done = league.train("tic_tac_toe", run, learner="alphazero", seconds=seconds, seed=seed)
            exact = league.exploitability(run, method="exact").exploitability
        row("`tic_tac_toe`", f"{seconds:g}", str(seed), short(done.steps), f"{exact:.4f}")


def against_openspiel(player: Player, openings: int, seed: int) -> np.ndarray:
    """Return (openings, 2) scores: each random opening is played from both seats.

    OpenSpiel's game and ours take the same moves, and must agree on each result.
    """
    theirs, rng = pyspiel.load_game("connect_four"), np.random.default_rng(seed)
    states = [theirs.new_initial_state() for _ in range(2 * openings)]
    bot, games = openspiel_bot(theirs, seed), np.arange(len(states))
    lengths = rng.integers(OPENING_MOVES[0], OPENING_MOVES[1] + 1, openings).repeat(2)
    moves = rng.integers(7, size=(openings, OPENING_MOVES[1])).repeat(2, axis=0)
    seats, returns = games % 2, np.zeros((len(states), 2))
    with player.game.batch(len(states), seed, restart=False) as batch:
        seating = Seating(batch, {0: player.policy}, seats[:, None] != np.arange(2))
        step, ply = batch.reset(), 0
        while step.alive.any():
            actions = seating.act(step, rng)
            for at, state in enumerate(states):
                if state.is_terminal():
                    continue
                if ply < lengths[at]:
                    actions[at] = moves[at, ply]
                elif state.current_player() != seats[at]:
                    actions[at] = bot.step(state)
                state.apply_action(int(actions[at, 0]))
            step, ply = batch.step(actions), ply + 1
            returns += step.rewards
    assert returns.tolist() == [state.returns() for state in states]
    return (1 + returns[games, seats].reshape(openings, 2)) / 2


def connect_four(given: argparse.Namespace) -> None:
    heading("Player", "Seconds", "Steps", "Score (95%)", "Won, drawn, lost")
    seed = given.seeds[0]
    with tempfile.TemporaryDirectory() as folder:
        run, seconds = given.out or folder, given.seconds or 600
        done = league.train("connect_four", run, learner="alphazero", seconds=seconds, seed=seed)
        for options in f"(simulations={SIMULATIONS})", "":
            scores = against_openspiel(league.load_player(run + options), given.openings, seed)
            pairs = scores.mean(axis=1)  # The two games of an opening are not independent.
            score = Estimate.of(pairs.mean(), pairs.var(ddof=1), len(pairs))
            figure = "{:.1%} ({:.1%} to {:.1%})".format(score.mean, *score.interval)
            record = ", ".join(str((scores == result).sum()) for result in (1, 0.5, 0))
            row(f"`RUN{options}`", f"{seconds:g}", short(done.steps), figure, record)


def our_searches(name: str, count: int) -> Callable[[], int]:
    policy = league.load_player(f"mcts(simulations={ROLLOUTS},exploration=2)", name).policy
    batch, rng = envs.make_batch(name, num_envs=count), np.random.default_rng(0)
    decisions = Seating(batch, {}, np.zeros(2)).decisions(batch.reset(), 0, 0)
    return lambda: int(policy.search(decisions, rng).visits.sum())


def their_searches(name: str) -> Callable[[], int]:
    game = pyspiel.load_game(name)
    search = partial(openspiel_bot(game, 0).mcts_search, game.new_initial_state())
    return lambda: search().explore_count


def speed(given: argparse.Namespace) -> None:
    """Both search the first position, and count the simulations that they really made."""
    heading("Game", "`mcts`, one search", "OpenSpiel", "Ratio", "`mcts`, 1,000 at once, all cores")
    seconds = given.seconds or 5
    for name in "tic_tac_toe", "connect_four":
        ours, theirs = rate(our_searches(name, 1), seconds), rate(their_searches(name), seconds)
        many = rate(our_searches(name, 1000), seconds)
        row(f"`{name}`", short(ours), short(theirs), f"{ours / theirs:.1f}x", short(many))


WORK = {"tic_tac_toe": tic_tac_toe, "connect_four": connect_four, "speed": speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORK, default=WORK)
    parser.add_argument("--seeds", nargs="+", type=int, default=[11], help="connect_four uses one")
    parser.add_argument("--seconds", type=float, help="in place of 60, 600 and 5")
    parser.add_argument("--openings", type=int, default=200, help="each is played from both seats")
    parser.add_argument("--out", help="a new folder in which to keep the connect_four run")
    given = parser.parse_args()
    print(machine())
    for work in given.work:
        WORK[work](given)


if __name__ == "__main__":
    main()
