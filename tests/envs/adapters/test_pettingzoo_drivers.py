import mpe2  # noqa: F401
import numpy as np
import pettingzoo
import pytest
from pettingzoo.utils import conversions

from envs import NOBODY, GameError, UserError, load_game
from envs.adapters.share import episode_seed
from tests.envs.adapters.play import moves, one_env, random_play
from tests.envs.adapters.toy_envs import Scripted, Turns


def test_connect_four_pays_the_first_player_on_the_winning_move():
    *before, last = moves("classic/connect_four-v3", [0, 1, 0, 1, 0, 1, 0])
    assert [step.actors[0, 0] for step in before] == [0, 1, 0, 1, 0, 1, 0]
    assert not any(step.rewards.any() or step.done.any() for step in before)
    assert last.rewards.tolist() == [[1, -1]]
    assert last.terminated.all()
    assert last.done.all()


def test_tic_tac_toe_charges_the_loser_without_asking_it_to_act():
    steps = moves("classic/tictactoe-v3", [0, 3, 1, 4, 2])
    assert [step.actors[0, 0] for step in steps] == [0, 1, 0, 1, 0, NOBODY]
    assert steps[-1].rewards.tolist() == [[1, -1]]


def test_rewards_reach_an_agent_that_waits():
    over = {"a": "terminated", "b": "terminated"}
    script = [("a", {"a": 1}, {}), ("b", {"a": 2}, {}), ("b", {"a": 3}, {}), ("a", {}, over)]
    played = one_env(lambda: Turns(script), 4)
    assert played.actors[:4, 0].tolist() == [0, 1, 1, 0]
    assert played.rewards[:, 0].tolist() == [0, 1, 2, 3, 0]


def test_a_fold_pays_a_winner_who_never_acted():
    fold, returns = 2, set()
    for seed in range(4):
        first, last = moves("classic/leduc_holdem-v4", [fold], seed)
        opener = first.actors[0, 0]
        returns.add((last.rewards[0, opener], last.rewards[0, 1 - opener]))
        assert last.terminated.all()
    assert returns == {(-0.5, 0.5)}


@pytest.mark.parametrize("how", ["terminated", "truncated", "both"])
@pytest.mark.parametrize("turns", [False, True])
def test_only_a_pure_truncation_is_truncated_and_keeps_its_final_observation(how, turns):
    script = [("a", {}, {}), ("b", {}, {"a": how, "b": how})]
    ends = {"a": (2, how), "b": (2, how)}
    played = one_env(lambda: Turns(script) if turns else Scripted(ends), 2)
    assert played.truncated[2].tolist() == [how == "truncated"] * 2
    assert played.terminated[2].tolist() == [how != "truncated"] * 2
    assert played.observations[2, 0, 0] == 0
    if how == "truncated":
        assert played.final_observations[2].tolist() == [[2], [2]]


def test_agents_die_apart_and_the_env_resets_once_after_the_last():
    played = one_env(lambda: Scripted({"a": (2, "terminated"), "b": (5, "terminated")}), 5)
    assert played.actors[:, 0].tolist() == [0, 0, NOBODY, NOBODY, NOBODY, 0]
    assert played.alive[:, 0].tolist() == [True, True, False, False, False, True]
    assert np.argwhere(played.terminated).tolist() == [[2, 0], [5, 1]]
    assert played.done.tolist() == [False] * 5 + [True]
    assert played.rewards.sum(axis=0).tolist() == [2, 5]
    assert not played.observations[2:5, 0].any()
    assert not played.masks[2:5, 0].any()


def test_a_turn_based_agent_dies_while_the_other_plays_on():
    script = [("a", {"a": -1}, {"a": "truncated"}), ("b", {}, {}), ("b", {}, {"b": "terminated"})]
    played = one_env(lambda: Turns(script), 3)
    assert played.actors[:, 0].tolist() == [0, 1, 1, 0]
    assert np.argwhere(played.truncated).tolist() == [[1, 0]]
    assert np.argwhere(played.terminated).tolist() == [[3, 1]]
    assert played.rewards[:, 0].tolist() == [0, -1, 0, 0]
    assert played.final_observations[1, 0, 0] == 1


def test_a_departed_agent_needs_no_mask():
    ends = {"a": (1, "truncated"), "b": (3, "terminated")}
    played = one_env(lambda: Scripted(ends, info=lambda *_: {"action_mask": [0, 1]}), 2)
    assert played.masks[2].tolist() == [[False, False], [False, True]]


def test_an_all_zero_mask_names_the_agent():
    def info(env, agent):
        return {"action_mask": np.array([1, 1]) * (agent == "a" or env.time < 2)}

    with pytest.raises(GameError, match=r"step 2 .* b must act, but its action mask allows no"):
        one_env(lambda: Scripted(info=info), 2)


def test_a_listed_agent_joins_late():
    played = one_env(lambda: Scripted(joins={"b": 2}), 3)
    assert played.actors[:, 1].tolist() == [NOBODY, NOBODY, 1, NOBODY]
    assert played.terminated[3].all()


def test_a_parallel_agent_without_an_observation_waits():
    class Waiting(Scripted):
        def step(self, actions):
            observations, *rest = super().step(dict.fromkeys(self.agents, 0))
            return {a: seen for a, seen in observations.items() if a == "a" or self.time > 1}, *rest

    played = one_env(Waiting, 2)
    assert played.actors[:, 1].tolist() == [1, NOBODY, 1]
    assert played.alive.all()


def test_without_restart_a_finished_env_idles_until_reset():
    with load_game(Scripted).batch(2, restart=False, workers=0) as batch:
        *_, last, idle = random_play(batch, 4)
        assert last.done.all()
        assert (idle.actors == NOBODY).all()
        assert not any(
            array.any() for array in (idle.alive, idle.rewards, idle.terminated, idle.done)
        )
        assert batch.reset().alive.all()


def test_an_illegal_action_is_refused_and_no_env_moves():
    with load_game("classic/tictactoe-v3").batch(2, workers=0) as batch:
        with pytest.raises(UserError, match="reset"):
            batch.step([0, 0])
        batch.reset()
        batch.step([4, 4])
        for wrong in 4, 9, -1:
            with pytest.raises(UserError, match=f"Illegal action {wrong} by player_2 in env 1"):
                batch.step([0, wrong])
        assert batch.step([0, 0]).observations.sum(axis=(1, 2)).tolist() == [2, 2]


def test_a_conversion_wrapper_is_seen_through():
    assert not load_game(lambda: conversions.parallel_to_aec(Scripted())).spec.turn_based
    board = pettingzoo.spec("aec", "classic/tictactoe-v3").make
    assert load_game(lambda: conversions.turn_based_aec_to_parallel(board())).spec.turn_based


def test_copies_under_one_seed_play_different_episodes_and_the_seed_repeats_them():
    game = load_game("mpe/simple_spread-v4")
    first, again, other = (game.batch(4, seed, workers=0).reset() for seed in (1, 1, 2))
    assert len(np.unique(np.concatenate([first.observations, other.observations]), axis=0)) == 8
    assert np.array_equal(first.observations, again.observations)


def test_speaker_and_listener_match_the_bare_env_padded_with_zeros():
    name = "mpe/simple_speaker_listener-v4"
    env = pettingzoo.make("parallel", name)
    seen, _ = env.reset(seed=episode_seed(3, 0, 0))
    with load_game(name).batch(1, 3, workers=0) as batch:
        step = batch.reset()
        assert step.masks[0].sum(axis=1).tolist() == [3, 5]
        while env.agents:
            for row, own in zip(step.observations[0], seen.values(), strict=True):
                assert row.tolist() == np.pad(own, (0, 11 - len(own))).tolist()
            actions = batch.random_actions()
            seen, rewards, *_ = env.step(dict(zip(env.agents, actions[0], strict=True)))
            step = batch.step(actions)
            assert step.rewards[0] == pytest.approx(list(rewards.values()))
        assert step.truncated.all()
        assert np.array_equal(step.final_observations[0, 1], seen["listener_0"])


@pytest.mark.parametrize("game", ["texas_holdem_no_limit-v6", "connect_four-v3"])
def test_turns_and_returns_match_pettingzoos_own_loop(game):
    env = pettingzoo.make("aec", f"classic/{game}")
    with load_game(f"classic/{game}").batch(1, workers=0) as batch:
        step = batch.reset()
        for episode in range(10):
            env.reset(seed=episode_seed(0, 0, episode))
            theirs, ours = np.zeros(2), np.zeros(2)
            for agent in env.agent_iter():
                seen, reward, terminated, _, _ = env.last()
                theirs[env.possible_agents.index(agent)] += reward
                if terminated:
                    env.step(None)
                    continue
                assert env.possible_agents[step.actors[0, 0]] == agent
                assert np.array_equal(step.observations[0, 0], seen["observation"].ravel())
                assert np.array_equal(step.masks[0, 0], seen["action_mask"])
                actions = batch.random_actions()
                env.step(actions[0, 0])
                step = batch.step(actions)
                ours += step.rewards[0]
            assert step.done[0]
            assert ours.tolist() == theirs.tolist()
