"""Kuhn poker, with the highest cards of one suit."""

from envs.arrays import Array
from envs.compiled import TERMINATED
from envs.games.kuhn import BET, BETS, CARDS, MOVES, TURN
from envs.painters.poker import RANKS, Card, Hand, PokerPainter


class KuhnPainter(PokerPainter):
    def hand(self, state: Array) -> Hand:
        players, bets = len(self.spec.agents), int(state[BETS])
        cards = [Card(RANKS[-players - 1 :][card]) for card in state[CARDS : CARDS + players]]
        moves = [
            (move % players, _name(bets >> move & 1, facing_bet=bets % (1 << move) > 0))
            for move in range(state[MOVES])
        ]
        stakes = [
            1 + ((bets >> player | bets >> (player + players)) & 1) for player in range(players)
        ]
        folded = [player for player, name in moves if name == "fold"]
        row = max(players, 5)
        betting = {"Betting": moves[:row], "": moves[row:]}
        if state[TURN] != TERMINATED:
            return Hand(cards, stakes, folded, int(state[TURN]), betting)
        ranked = sorted(set(range(players)) - set(folded), key=lambda each: -state[CARDS + each])
        reason = " beats ".join(cards[player].rank for player in ranked[:2])
        return Hand(cards, stakes, folded, TERMINATED, betting, (), ranked[:1], reason)

    def action_name(self, state: Array, agent: int, action: int) -> str:
        return _name(action, facing_bet=bool(state[BETS]))


def _name(action: int, facing_bet: bool) -> str:
    if facing_bet:
        return "call" if action == BET else "fold"
    return "bet" if action == BET else "check"
