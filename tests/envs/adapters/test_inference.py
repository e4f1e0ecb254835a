import pytest

from envs import UserError, load_game
from tests.envs.adapters.toy_envs import Scripted

TAG = "mpe/simple_tag-v4"


def paying(pay, agents=("p_0", "p_1"), length=1):
    return load_game(lambda: Scripted(dict.fromkeys(agents, (length, "terminated")), pay=pay)).spec


@pytest.mark.parametrize(
    ("game", "setting", "win_or_lose", "roles"),
    [
        ("classic/connect_four-v3", "adversarial", True, ("player_0", "player_1")),
        ("classic/leduc_holdem-v4", "adversarial", False, ("player_0", "player_1")),
        ("classic/rps-v2", "adversarial", False, ("player_0", "player_1")),
        ("mpe/simple_spread-v4", "cooperative", False, ("agent",)),
        ("mpe/simple_speaker_listener-v4", "cooperative", False, ("speaker", "listener")),
        (TAG, "competitive", False, ("adversary", "agent")),
        ("gymnasium:CartPole-v1", "cooperative", False, ("agent",)),
    ],
)
def test_public_games_get_their_known_setting_and_roles(game, setting, win_or_lose, roles):
    spec = load_game(game).spec
    assert (spec.setting, spec.win_or_lose, spec.roles) == (setting, win_or_lose, roles)
    assert spec.inferred


def test_teams_follow_names_and_shared_rewards():
    assert load_game(TAG).spec.sides == {"adversary": (0, 1, 2), "agent": (3,)}
    assert list(load_game("mpe/simple_crypto-v3").spec.sides.values()) == [(0,), (1, 2)]


def test_partners_with_one_stem_are_found_by_their_rewards():
    def pay(env, agent, actions):
        return (1 if actions["p_0"] == actions["p_1"] else -1) * (-1) ** int(agent[-1])

    spec = paying(pay, ["p_0", "p_1", "p_2", "p_3"])
    assert (spec.setting, spec.sides) == ("adversarial", {"team_0": (0, 2), "team_1": (1, 3)})


def test_one_for_a_win_and_none_for_a_loss_is_adversarial():
    spec = paying(
        lambda env, agent, actions: (actions["p_0"] == actions["p_1"]) == (agent == "p_0")
    )
    assert (spec.setting, spec.win_or_lose) == ("adversarial", True)


def test_the_prisoners_dilemma_is_competitive():
    def pay(env, agent, actions):
        return 3 * actions[agent] - 2 * sum(actions.values())

    assert paying(pay, length=5).setting == "competitive"


def test_agents_that_see_the_same_get_a_role_each():
    assert paying(lambda *_: 1.0).roles == ("p_0", "p_1")


def test_an_endless_env_is_probed_for_a_bounded_time():
    assert paying(lambda *_: 1.0, length=-1).setting == "cooperative"


def test_overrides_are_declared_and_travel_with_the_name():
    options = (
        "setting=adversarial, teams={wolves:[adversary], sheep:[agent_0]}, roles={adversary_0:boss}"
    )
    spec = load_game(f"{TAG}({options})").spec
    assert spec.sides == {"wolves": (0, 1, 2), "sheep": (3,)}
    assert (spec.setting, spec.roles) == ("adversarial", ("boss", "adversary", "agent"))
    assert not spec.teams_inferred
    assert load_game(TAG).spec.teams_inferred
    assert load_game(spec.name).spec == spec


def test_a_factorys_own_parameter_wins_and_the_prefix_reaches_ours():
    given = []

    def make(teams=1):
        given.append(teams)
        return Scripted()

    spec = load_game(make, teams=5, league_teams={"x": ["a"], "y": ["b"]}).spec
    assert (set(given), spec.sides) == ({5}, {"x": (0,), "y": (1,)})
    assert spec.setting == "competitive"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("setting=coperative", "Did you mean 'cooperative'"),
        ("teams={a:[speeker_0]}", "Did you mean 'speaker_0'"),
        ("teams={a:[speaker_0],b:[speaker_0]}", "speaker_0 is in two teams"),
        ("teams={listener_0:[speaker_0]}", "name of an agent"),
        ("teams=2", "must map names"),
        ("roles={all:[speaker_0,listener_0]}", "their spaces differ"),
    ],
)
def test_a_wrong_override_is_refused(options, message):
    with pytest.raises(UserError, match=message):
        load_game(f"mpe/simple_speaker_listener-v4(max_cycles=2,{options})")
