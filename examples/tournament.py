"""Six methods learn tic-tac-toe for the same time, and then meet each other and a search.

python examples/tournament.py [FOLDER] [SECONDS]
"""

import sys
from pathlib import Path

import league

LEARNERS = "q_learning", "monte_carlo", "dqn", "a2c", "ppo", "alphazero"


def main(folder: str = "runs/tournament", seconds: str = "10") -> None:
    players = {name: league.load_player(name, "tic_tac_toe") for name in ("random", "mcts")}
    for name in LEARNERS:
        league.train("tic_tac_toe", Path(folder, name), learner=name, seconds=float(seconds))
        players[name] = league.load_player(Path(folder, name))

    print("| Player | Exact exploitability | Rating on the Elo scale (95%) |")
    print("|---|---|---|")
    entered = [league.Player(name, one.policy, one.game) for name, one in players.items()]
    for row in league.standings(*entered, episodes=2000).players:
        exact = ""  # A search states no probabilities, so it has no exact figure.
        if row.name != "mcts":
            exact = f"{league.exploitability(players[row.name], method='exact').exploitability:.4f}"
        low, high = row.interval
        print(f"| `{row.name}` | {exact} | {row.rating:+.0f} ± {(high - low) / 2:.0f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
