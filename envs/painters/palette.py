"""Every colour that is drawn. Sides follow Okabe and Ito's set for colour-blind readers."""

from envs.spec import GameSpec

Colour = tuple[int, int, int]

BACKGROUND: Colour = (17, 20, 27)
PANEL: Colour = (26, 30, 40)
BOARD: Colour = (36, 42, 55)
"""The ground that a game is played on."""
RAISED: Colour = (52, 60, 77)
"""Things that stand on the board: cells, buttons, the backs of cards."""
LINE: Colour = (86, 97, 120)
MUTED: Colour = (156, 166, 185)
TEXT: Colour = (238, 241, 246)
INK: Colour = BACKGROUND
"""Text on a light or coloured ground."""

SKY: Colour = (86, 180, 233)
ORANGE: Colour = (230, 159, 0)
GREEN: Colour = (0, 158, 115)
PINK: Colour = (204, 121, 167)
YELLOW: Colour = (240, 228, 66)
RED: Colour = (213, 94, 0)
BLUE: Colour = (66, 124, 240)
SIDES = (
    SKY,
    ORANGE,
    GREEN,
    PINK,
    YELLOW,
    RED,
    BLUE,
    (221, 221, 221),
    (153, 136, 238),
    (170, 238, 187),
)


def agent_colours(spec: GameSpec) -> tuple[Colour, ...]:
    """Return each agent's colour, which is that of its side."""
    sides = list(spec.sides)
    return tuple(SIDES[sides.index(agent.team or agent.name) % len(SIDES)] for agent in spec.agents)


def mix(start: Colour, end: Colour, share: float) -> Colour:
    """Return the colour that lies `share` of the way from `start` to `end`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue
