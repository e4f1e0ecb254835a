"""Comparing the card, board and matrix games with their originals and with known values."""

import numpy as np
import pettingzoo
import pyspiel
from gymnasium.utils.env_checker import data_equivalence

import envs
from envs.names import split_options
from envs.tree import build_tree
from marl.solvers.best_response import evaluate


def assert_plays_like_openspiel(name, dealt, episodes=200):
    """`dealt(state)` lists an episode's chance outcomes so far, as OpenSpiel numbers them."""
    game = envs.load_game(name)
    twin, options = split_options(game.spec.twins[0].removeprefix("openspiel:"))
    original = pyspiel.load_game(twin, options)
    assert original.num_distinct_actions() == game.spec.mask_size
    batch = game.batch(episodes, seed=1, restart=False)
    step = batch.reset()
    playing = {env: original.new_initial_state() for env in range(episodes)}
    while playing:
        for env, theirs in playing.copy().items():
            while theirs.is_chance_node():
                draws = sum(item.player < 0 for item in theirs.full_history())
                outcome = int(dealt(batch.states[env])[draws])
                assert outcome in theirs.legal_actions()
                theirs.apply_action(outcome)
            for seat in range(original.num_players()):
                assert batch.observe(env, seat).tolist() == theirs.information_state_tensor(seat)
            assert step.rewards[env].tolist() == theirs.returns()
            assert step.terminated[env].tolist() == [theirs.is_terminal()] * original.num_players()
            if theirs.is_terminal():
                del playing[env]
                continue
            assert step.actors[env, 0] == theirs.current_player()
            assert step.observations[env, 0].tolist() == theirs.information_state_tensor()
            assert step.masks[env, 0].tolist() == theirs.legal_actions_mask()
        actions = batch.random_actions()
        for env, theirs in playing.items():
            theirs.apply_action(int(actions[env, 0]))
        step = batch.step(actions)


def assert_plays_like_pettingzoo(name, episodes):
    """Return how many episodes ended with each return for the first player."""
    ours = envs.aec_env(name)
    theirs = pettingzoo.make("aec", envs.load_game(name).spec.twins[0])
    assert ours.possible_agents == theirs.possible_agents
    for agent in ours.possible_agents:
        assert ours.observation_space(agent) == theirs.observation_space(agent)
        assert ours.action_space(agent) == theirs.action_space(agent)
    rng, results = np.random.default_rng(0), {-1: 0, 0: 0, 1: 0}
    for _ in range(episodes):
        ours.reset()
        theirs.reset()
        for agent in theirs.agent_iter():
            assert (ours.agent_selection, ours.agents) == (agent, theirs.agents)
            assert ours.rewards == theirs.rewards
            (seen, *rest), (expected, *expected_rest) = ours.last(), theirs.last()
            assert rest == expected_rest
            for each in theirs.agents:
                pair = (env.observe(each)["observation"] for env in (ours, theirs))
                assert data_equivalence(*pair)
            action = None
            if not theirs.terminations[agent]:
                assert data_equivalence(seen, expected)
                action = rng.choice(np.flatnonzero(expected["action_mask"]))
            elif agent == ours.possible_agents[0]:
                results[rest[0]] += 1
            ours.step(action)
            theirs.step(action)
        assert not ours.agents
    return results


def tree_of(name):
    return build_tree(envs.load_game(name))


def uniform_play(tree):
    return evaluate(tree, tree.view_masks / tree.view_masks.sum(axis=1, keepdims=True))


def play(name, *moves):
    """Return the last step of one episode with the given moves."""
    batch = envs.make_batch(name, 1)
    batch.reset()
    for move in moves:
        assert not batch.current.done[0]
        step = batch.step(np.array([move]))
    return step
