"""A hand of poker on a table: cards, stakes, pot, betting, and who won and why."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from envs.arrays import Array
from envs.painters import palette
from envs.painters.canvas import Box, Canvas, Point
from envs.painters.captions import caption, pill
from envs.painters.painter import Painter, Situation

SPADES, HEARTS = range(2)
RANKS = "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"
FELT = palette.mix(palette.BACKGROUND, palette.GREEN, 0.24)
TABLE = Box(0, 0, 1.2, 0.69)
MAX_IN_ONE_ROW = 4


class Card(NamedTuple):
    rank: str
    suit: int = SPADES


@dataclass(frozen=True)
class Hand:
    """Everything about a hand, hidden cards included."""

    cards: Sequence[Card]
    stakes: Sequence[int]
    folded: Sequence[int]
    turn: int
    betting: dict[str, list[tuple[int, str]]]
    """Under each heading, who made each move and what it is called."""
    public: Sequence[Card | None] = ()
    """None where a card has yet to be dealt."""
    winners: Sequence[int] = ()
    """Empty until the hand is over."""
    reason: str = ""
    """Why they won, if it came to a showdown."""


class PokerPainter(Painter):
    """A player sees its own card, and those of whoever reaches a showdown."""

    aspect = TABLE.width
    help = "Click a button to bet."

    @abstractmethod
    def hand(self, state: Array) -> Hand: ...

    def situation(self, state: Array, agent: int) -> Situation:
        """Suits decide nothing, so they are left out."""
        hand = self.hand(state)
        rank, shown = hand.cards[agent].rank, " ".join(card.rank for card in hand.public if card)
        history = ""
        for heading, moves in hand.betting.items():  # A row without a heading goes on the last.
            if history and (moves or (heading and shown)):
                history += " / " if heading else ", "
            history += ", ".join(name for _, name in moves)
        stage = f"With {shown} on the table" if shown else "First round" if hand.public else ""
        return Situation(stage, history.strip(), rank, (*RANKS, rank).index(rank))  # Aces high.

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        hand = self.hand(state)
        players, names = len(hand.cards), self.spec.agent_names
        canvas.rect(TABLE, FELT, radius=0.2 if players == 2 else 0.06)
        showdown = bool(hand.winners) and len(hand.folded) < players - 1
        for player, place in enumerate(_places(players)):
            shown = view in (None, player) or (showdown and player not in hand.folded)
            self._seat(canvas, place, hand, player, shown)
        x, y = TABLE.centre[0], 0.6 if 2 < players <= MAX_IN_ONE_ROW else TABLE.centre[1]
        for card in hand.public:
            box = Box.around((x, y - 0.055), 0.17, 0.24)
            if card is None:
                canvas.rect(box, palette.TEXT, radius=0.018, stroke=0.003, alpha=0.25)
            else:
                _card(canvas, box, card)
        canvas.text(f"pot {sum(hand.stakes)}", (x, y + 0.13 * len(hand.public)), 0.052)
        self._betting(canvas, hand)

        if not hand.winners:
            caption(canvas, f"{names[hand.turn]} to act", self.colours[hand.turn])
        elif len(hand.winners) > 1:
            caption(canvas, f"The pot is split: {hand.reason}")
        else:
            winner = hand.winners[0]
            folds = f"{names[hand.folded[0]]} folds" if len(hand.folded) == 1 else "the others fold"
            gain, why = sum(hand.stakes) - hand.stakes[winner], hand.reason if showdown else folds
            caption(canvas, f"{names[winner]} wins {gain}: {why}", self.colours[winner])

    def _seat(self, canvas: Canvas, place: Box, hand: Hand, player: int, shown: bool) -> None:
        colour, unit, x = self.colours[player], place.height, place.centre[0]
        won, folded = player in hand.winners, player in hand.folded
        canvas.rect(place, palette.BACKGROUND, radius=unit * 0.07, alpha=0.45)
        if won or player == hand.turn:
            canvas.rect(place, colour, radius=unit * 0.07, alpha=0.22 * won)
            canvas.rect(place, colour, radius=unit * 0.07, stroke=0.005)
        size, room = max(unit * 0.085, 0.03), place.width * 0.9
        canvas.text(
            self.spec.agent_names[player], (x, place.y + unit * 0.11), size, colour, room=room
        )
        box = Box.around((x, place.y + unit * 0.48), unit * 0.37, unit * 0.52)
        _card(canvas, box, hand.cards[player] if shown else None)
        if folded:
            canvas.rect(box, palette.BACKGROUND, radius=box.width * 0.1, alpha=0.45)
        stake, y = hand.stakes[player], place.y + unit * 0.87
        label = f"{stake}, folded" if folded else f"{stake} in"
        left = x - canvas.text(label, (x + size * 0.7, y), size, room=room * 0.75) / 2
        for chip in range(stake):
            at = left - size * 0.15, y + size * (0.2 + 0.06 * stake - 0.12 * (chip + 2))
            edge = Box.around(at, size * 1.1, size * 0.4)
            canvas.rect(edge, colour, radius=size)
            canvas.rect(edge, palette.INK, radius=size, stroke=size * 0.04, alpha=0.7)

    def _betting(self, canvas: Canvas, hand: Hand) -> None:
        width = min(0.19, 1 / len(hand.cards))
        total, count = sum(map(len, hand.betting.values())), 0
        for row, (heading, moves) in enumerate(hand.betting.items()):
            y = TABLE.bottom + 0.065 + row * 0.085
            canvas.text(heading if moves else "", (0.02, y), 0.034, palette.MUTED, align="left")
            for column, (player, name) in enumerate(moves):
                count += 1
                box = Box.around(
                    (0.2 + (column + 0.5) * width, y), width - 0.01, min(0.066, width / 2)
                )
                pill(canvas, box, name, self.colours[player], lit=count == total)


def _places(players: int) -> list[Box]:
    """Two players face each other; a few sit in a row, and more sit clockwise in two."""
    if players == 2:
        return [Box.around((x, TABLE.centre[1]), 0.3, 0.46) for x in (0.26, TABLE.width - 0.26)]
    if players <= MAX_IN_ONE_ROW:
        row = Box(0.03, 0.06, TABLE.width - 0.06, 0.46).grid(players, 1)
        return [Box.around(cell.centre, 0.265, 0.46) for cell in row]
    places = []
    for count, y, way in (math.ceil(players / 2), 0.16, 1), (players // 2, TABLE.bottom - 0.16, -1):
        spacing = min(0.36, (TABLE.width - 0.05) / count)
        offsets = (way * spacing * (seat - (count - 1) / 2) for seat in range(count))
        places += [Box.around((TABLE.centre[0] + each, y), 0.215, 0.27) for each in offsets]
    return places


def _card(canvas: Canvas, box: Box, card: Card | None) -> None:
    """None is a card that lies face down."""
    unit, x = box.width, box.centre[0]
    canvas.rect(box, palette.TEXT if card else palette.LINE, radius=unit * 0.1)
    if card is None:
        canvas.rect(box.inset(unit * 0.07), palette.RAISED, radius=unit * 0.06)
        canvas.text("?", box.centre, unit * 0.5, palette.MUTED)
        return
    ink = palette.RED if card.suit == HEARTS else palette.INK
    canvas.text(card.rank, (x, box.y + unit * 0.45), unit * 0.62, ink)
    _suit(canvas, (x, box.y + unit * 1.04), unit * 0.2, card.suit, ink)


def _suit(canvas: Canvas, centre: Point, size: float, suit: int, ink: palette.Colour) -> None:
    """A spade is a heart upside down, on a stem."""
    (x, y), down = centre, size if suit == HEARTS else -size
    for side in -1, 1:
        canvas.circle((x + side * size * 0.47, y - down * 0.33), size * 0.53, ink)
    wide = size * 0.87
    canvas.polygon([(x - wide, y), (x, y - down * 0.3), (x + wide, y), (x, y + down)], ink)
    if suit == SPADES:
        canvas.polygon(
            [(x, y), (x + size * 0.3, y + size * 1.2), (x - size * 0.3, y + size * 1.2)], ink
        )
