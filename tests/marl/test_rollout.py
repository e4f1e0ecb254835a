import numpy as np
import pytest
import torch
from gymnasium import spaces

from envs import Agent, GameSpec, load_game
from envs.batch import NOBODY, Batch, Step
from marl.experience import Choice
from marl.networks.network import Network
from marl.networks.policy import NetworkPolicy
from marl.objectives import Objective
from marl.opponents import SelfPlay
from marl.policy import Decisions
from marl.returns import ENDED, OPEN, advantages
from marl.rollout import Rollout
from marl.settings import NetworkSettings
from tests import tiny_games as tiny


class Listed:
    """Plays the listed actions in turn, and values every observation at 10."""

    memory_size = 0

    def __init__(self, actions=()):
        self.actions = list(actions)

    def choose(self, decisions, rng):
        count = len(decisions)
        action = self.actions.pop(0) if self.actions else decisions.masks.argmax(axis=1)
        return Choice(np.full(count, action), decisions.memory, np.zeros(count), np.full(count, 10))


def collect(batch, actor, steps, opponents=None):
    rollout = Rollout(batch, actor, opponents or SelfPlay(), Objective(batch.spec), size=10_000)
    return rollout.collect(np.random.default_rng(0), lambda taken: taken >= steps)


def played(game, actions):
    with load_game(game).batch(1, workers=0) as batch:
        return collect(batch, Listed(actions), len(actions))


@pytest.mark.parametrize("game", ["connect_four", "classic/connect_four-v3"])
def test_win_is_paid_to_the_first_players_last_action(game):
    experience, episodes, _ = played(game, [0, 1, 0, 1, 0, 1, 0])
    assert experience.rewards.tolist() == [0, 0, 0, 0, 0, -1, 1]
    assert episodes.returns.tolist() == [[1, -1]]


@pytest.mark.parametrize("game", ["tic_tac_toe", "classic/tictactoe-v3"])
def test_loss_is_paid_to_the_losers_second_action_and_nothing_else_is_stored(game):
    experience, _, _ = played(game, [0, 3, 1, 4, 2])
    assert experience.actions.tolist() == [0, 3, 1, 4, 2]
    assert experience.rewards.tolist() == [0, 0, 0, -1, 1]
    assert experience.following.tolist() == [2, 3, 4, ENDED, ENDED]


class Script(Batch):
    """One env of two agents that follows a list of (actors, rewards, terminated) steps."""

    def __init__(self, first, steps):
        agents = tuple(Agent(n, n, spaces.Box(0, 1, (1,)), spaces.Discrete(2)) for n in "ab")
        super().__init__(GameSpec(agents, "competitive", len(first) == 1), 1, 0, True)
        self.first, self.steps, self.now = first, list(steps), Step.allocate(self.spec, 1)
        self.now.masks[:] = True

    def reset(self):
        self.now.actors[0] = self.first
        return self.now

    def step(self, actions):
        self.now.actors[0], self.now.rewards[0], self.now.terminated[0] = self.steps.pop(0)
        self.now.done[0] = not self.steps
        return self.now

    def random_actions(self):
        raise NotImplementedError


def test_rewards_that_arrive_while_an_agent_waits_go_to_its_preceding_action():
    steps = [([1], [1, 0], False), ([1], [2, 0], False), ([0], [3, 0], False), ([0], [0, 0], True)]
    experience, _, _ = collect(Script([0], steps), Listed(), 4)
    assert experience.rewards[experience.agents == 0].tolist() == [6, 0]


def test_winner_who_never_acted_has_a_return_and_no_decision():
    experience, episodes, _ = collect(Script([0], [([0], [-0.5, 0.5], True)]), Listed(), 1)
    assert experience.agents.tolist() == [0]
    assert episodes.returns.tolist() == [[-0.5, 0.5]]


def test_no_decision_follows_a_death():
    both, second = [0, 1], [NOBODY, 1]
    steps = [(both, 1, False), (second, 1, [True, False])]
    steps += [(second, [0, 1], False)] * 2 + [(both, [0, 1], [False, True])]
    experience, episodes, _ = collect(Script(both, steps), Listed(), 5)
    assert np.bincount(experience.agents).tolist() == [2, 5]
    assert (experience.following == ENDED).sum() == 2
    assert episodes.returns.tolist() == [[2, 5]]


class Ends(tiny.Tiny):
    def __init__(self, terminated, truncated):
        super().__init__()
        self.flags = terminated, truncated

    def pay(self, actions):
        return [1.0]

    def step(self, actions):
        observations, rewards, _, _, infos = super().step(actions)
        return observations, rewards, *({"agent_0": flag} for flag in self.flags), infos


@pytest.mark.parametrize(
    ("terminated", "truncated", "target"), [(False, True, 10), (True, False, 1), (True, True, 1)]
)
def test_truncation_bootstraps_from_final_observation(terminated, truncated, target):
    experience, _, _ = played(lambda: Ends(terminated, truncated), [0])
    gains = advantages(experience.rewards, experience.values, experience.following, 0.9, 1.0)
    assert gains[0] + experience.values[0] == pytest.approx(target)


@pytest.mark.parametrize("options", [{}, {"recurrent": True}, {"stack": 2}], ids=str)
def test_every_probability_ratio_is_one_before_the_first_update(options):
    game = load_game("leduc")
    network = Network.for_game(game.spec, NetworkSettings(**options), seed=0)
    for weights in network.parameters():
        weights.data.normal_(std=0.2, generator=torch.Generator().manual_seed(0))
    experience, _, _ = collect(game.batch(64), NetworkPolicy(network), 1000)
    from marl.minibatches import minibatches

    batches = minibatches(experience, 200, "recurrent" in options, np.random.default_rng(0))
    assert sum(len(batch.rows) for batch in batches) == (experience.following != OPEN).sum()
    for rows, starts in batches:
        decisions = experience.decisions().rows(rows)
        policy = network.distribution(network.forward(decisions, starts), decisions)
        logs = policy.log_probability(torch.tensor(experience.actions[rows]))
        assert logs.numpy(force=True) == pytest.approx(experience.log_probabilities[rows], abs=1e-4)


def test_open_decisions_are_carried_into_the_next_rollout_and_paid_there():
    batch, rng = load_game("tic_tac_toe").batch(1), np.random.default_rng(0)
    rollout = Rollout(batch, Listed([0, 3, 1, 4, 2]), SelfPlay(), Objective(batch.spec), size=100)
    first, _, _ = rollout.collect(rng, lambda steps: steps >= 4)
    assert first.following.tolist() == [2, 3, OPEN, OPEN]
    second, _, _ = rollout.collect(rng, lambda steps: True)
    assert second.actions.tolist() == [1, 4, 2]
    assert second.rewards.tolist() == [0, -1, 1]


class Always:
    memory_size = 0

    def __init__(self, action):
        self.action = action

    def act(self, decisions: Decisions, rng):
        return np.full(len(decisions), self.action), decisions.memory


class Alternating:
    """Hands out paper and scissors in turn, each under a new number, and keeps neither."""

    drawn = 0

    def draw(self, rng):
        self.drawn += 1
        return self.drawn

    def policy(self, opponent):
        return Always(1 + opponent % 2)


def test_episode_finishes_against_the_opponent_that_it_began_with():
    batch, rng = load_game("rps(rounds=5)").batch(8), np.random.default_rng(0)
    rollout = Rollout(batch, Listed(), Alternating(), Objective(batch.spec), size=16)
    met = set()
    for _ in range(20):
        _, episodes, _ = rollout.collect(rng, lambda steps: False)
        own = episodes.returns[np.arange(len(episodes.sides)), episodes.sides]
        assert own.tolist() == np.where(episodes.opponents % 2, 5, -5).tolist()
        met |= set(episodes.opponents.tolist())
    assert len(met) > 4


def test_pixels_stay_bytes_in_a_rollout():
    experience, _, _ = played(tiny.Pixels, [0])
    assert experience.observations.dtype == np.uint8
