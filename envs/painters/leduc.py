"""Leduc poker, with the jacks, queens and kings of two suits."""

from envs.arrays import Array
from envs.compiled import TERMINATED
from envs.games import leduc as game
from envs.painters.poker import Card, Hand, PokerPainter

RANKS = "JQK"


class LeducPainter(PokerPainter):
    def hand(self, state: Array) -> Hand:
        cards = [_card(card) for card in state[game.CARDS : game.CARDS + 2]]
        public = None if state[game.PUBLIC] == game.NO_CARD else _card(state[game.PUBLIC])
        folded = [int(state[game.FOLDED]) - 1] if state[game.FOLDED] else []
        flags = state[game.BETTING :].reshape(2, game.ROUND_LENGTH, 2)
        rounds = [_moves(flags[index], index) for index in range(2)]
        rounds[state[game.ROUND]] += [(player, "fold") for player in folded]
        winners, reason = [1 - player for player in folded], ""
        if state[game.TURN] == TERMINATED and public and not folded:
            winners, reason = _showdown([card.rank for card in cards], public.rank)
        stakes = state[game.STAKES : game.STAKES + 2].tolist()
        betting = {f"Round {index + 1}": moves for index, moves in enumerate(rounds)}
        return Hand(
            cards, stakes, folded, int(state[game.TURN]), betting, [public], winners, reason
        )

    def action_name(self, state: Array, agent: int, action: int) -> str:
        return _name(action, bool(state[game.RAISES]), int(state[game.ROUND]))


def _card(number: int) -> Card:
    return Card(RANKS[number // 2], int(number % 2))


def _name(action: int, facing_bet: bool, round_index: int) -> str:
    if action == game.RAISE:
        return f"{'raise' if facing_bet else 'bet'} {2 + 2 * round_index}"
    return "fold" if action == game.FOLD else "call" if facing_bet else "check"


def _moves(flags: Array, round_index: int) -> list[tuple[int, str]]:
    return [
        (move % 2, _name(game.CALL + raised, bool(flags[:move, 1].any()), round_index))
        for move, (called, raised) in enumerate(flags)
        if called or raised
    ]


def _showdown(ranks: list[str], public: str) -> tuple[list[int], str]:
    if ranks[0] == ranks[1]:
        return [0, 1], f"both hold {ranks[0]}"
    if public in ranks:
        winner = ranks.index(public)
        return [winner], f"a pair of {public}s beats {ranks[1 - winner]}"
    winner = ranks.index(max(ranks, key=RANKS.index))
    return [winner], f"{ranks[winner]} beats {ranks[1 - winner]}"
