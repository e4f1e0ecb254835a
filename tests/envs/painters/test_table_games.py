"""The painters of the games that wait for each move."""

from collections import defaultdict

import numpy as np
import pytest

from envs.compiled.chance import streams
from envs.loading import load_game
from envs.painters.rendering import painter_of

HEIGHT = 120
slow = pytest.mark.slow


def played(game, episodes):
    """Yield (batch, step, moves so far as (agent, action)) at every moment of random play."""
    batch = game.batch(1, seed=0, restart=False)
    for _ in range(episodes):
        step, moves = batch.reset(), ()
        yield batch, step, moves
        while not step.done[0]:
            actions = batch.random_actions()
            moves += tuple(zip(step.actors[0].tolist(), actions[0].tolist(), strict=True))
            step = batch.step(actions)
            yield batch, step, moves


def assert_only_the_full_view_differs(painter, groups):
    """`groups` maps (agent, what it knows) to states that the agent cannot tell apart."""
    compared = [(agent, states) for (agent, _), states in groups.items() if len(states) > 1]
    assert compared
    for agent, states in compared[:60]:
        first, *_, last = states.values()
        views = [painter.picture(state, agent, HEIGHT) for state in (first, last)]
        assert np.array_equal(*views)
    assert any(
        len({painter.picture(state, None, HEIGHT).tobytes() for state in states.values()}) > 1
        for _, states in compared
    )


@pytest.mark.parametrize(
    "name",
    [
        "leduc",
        *(
            pytest.param(name, marks=slow)
            for name in ("kuhn(players=3)", "liars_dice", "phantom_ttt", "auction", "signal")
        ),
    ],
)
def test_a_view_is_the_same_when_only_hidden_things_differ(name):
    game, groups = load_game(name), defaultdict(dict)
    for batch, step, moves in played(game, 300):
        for agent in range(0 if step.done[0] else len(game.spec.agents)):
            own = tuple(move for move in moves if move[0] == agent)
            known = batch.observe(0, agent).tobytes(), step.actors.tobytes(), own
            groups[agent, known][batch.states.tobytes()] = batch.snapshot()
    longest_first = sorted(groups.items(), key=lambda item: -len(item[0][1][2]))
    for ordered in groups, dict(longest_first):
        assert_only_the_full_view_differs(painter_of(game.rules), ordered)


@pytest.mark.parametrize(
    ("name", "stays_secret"),
    [
        ("leduc", lambda moves: moves[-1][1] == 0),
        pytest.param("auction", lambda moves: moves[0][1] != moves[1][1], marks=slow),
    ],
)
def test_folded_cards_and_private_values_stay_hidden_at_the_end(name, stays_secret):
    game, groups = load_game(name), defaultdict(dict)
    for batch, step, moves in played(game, 400):
        for agent in (0, 1) if step.done[0] and stays_secret(moves) else ():
            known = batch.observe(0, agent).tobytes(), moves
            groups[agent, known][batch.states.tobytes()] = batch.snapshot()
    assert_only_the_full_view_differs(painter_of(game.rules), groups)


@pytest.mark.parametrize("name", ["leduc", pytest.param("kuhn(players=3)", marks=slow)])
def test_the_hand_shown_agrees_with_the_moves_and_the_rewards(name):
    game = load_game(name)
    painter, named, before = painter_of(game.rules), [], None
    for batch, step, moves in played(game, 200):
        named = [*named, (moves[-1][0], painter.action_name(before, *moves[-1]))] if moves else []
        before = batch.snapshot()
        hand = painter.hand(before)
        assert [move for row in hand.betting.values() for move in row] == named
        assert bool(hand.winners) == step.done[0]
        if hand.winners:
            paid = -np.array(hand.stakes, float)
            paid[hand.winners] += sum(hand.stakes) / len(hand.winners)
            assert paid.tolist() == step.rewards[0].tolist()


@slow
@pytest.mark.parametrize(
    "name", ["tic_tac_toe", "phantom_ttt", "connect_four", "liars_dice", "signal", "rps"]
)
def test_a_move_shows_where_it_is_clicked(name):
    game = load_game(name)
    painter, batch = painter_of(game.rules), game.batch(1, restart=False)
    step = batch.reset()
    agent, legal = int(step.actors[0, 0]), np.flatnonzero(step.masks[0, 0])
    points = [(x, y) for x in range(0, int(HEIGHT * painter.aspect), 2) for y in range(0, 108, 2)]
    clicks = [painter.clicked(batch.snapshot(), agent, np.divide(at, HEIGHT)) for at in points]
    for action in legal:
        batch.reset()
        before = painter.picture(batch.snapshot(), None, HEIGHT)
        batch.step(np.full(batch.action_shape, action))
        change = np.abs(painter.picture(batch.snapshot(), None, HEIGHT) - before.astype(int))
        changed = defaultdict(int)
        for (x, y), click in zip(points, clicks, strict=True):
            changed[click] += change[y, x].sum()
        assert max(legal, key=changed.get) == action


@slow
@pytest.mark.parametrize(
    "name",
    [
        "kuhn(players=10)",
        "liars_dice(dice=5,sides=12)",
        "auction(bidders=10,max_value=100,price=second)",
        "signal(targets=26,symbols=26)",
        "matrix(payoffs=[[[(1,2,3),(0,0,0)]],[[(2,2,2),(0,1,0)]]],rounds=7)",
    ],
)
def test_every_move_changes_the_picture_at_the_largest_options(name):
    """The rules run uncompiled here, which is quicker for one episode."""
    rules, chance = load_game(name).rules, streams(0, 1)[0]
    painter, agents = painter_of(rules), rules.spec.agents
    state = np.zeros(rules.state_size, rules.state_dtype)
    rules.start(state, chance)
    pictures = [painter.picture(state, None, 240).tobytes()]
    while (turn := rules.turn(state)) >= 0:
        mask = np.ones(agents[turn].choices, bool)
        if rules.legal is not None:
            rules.legal(state, turn, mask)
        legal = np.flatnonzero(mask)
        actions = legal[len(legal) // 2] % np.ravel([agent.choices for agent in agents])
        rules.apply(state, actions, np.zeros(len(agents)), chance)
        pictures.append(painter.picture(state, None, 240).tobytes())
    assert len(set(pictures)) == len(pictures) > 1
