"""LiteEFG's exact evaluation and CFR+: `python -m peers.liteefg_solve GAME TARGET`."""

import json
import sys
import time

import LiteEFG
import pyspiel
from LiteEFG.baselines import CFRplus
from timing import rate

if __name__ == "__main__":
    tree = LiteEFG.OpenSpielEnv(pyspiel.load_game(sys.argv[1]), regenerate=True)
    solver = CFRplus.graph()
    tree.set_graph(solver)
    strategy, solving = solver.current_strategy(), 0.0

    def exploitability() -> float:
        return sum(tree.exploitability(strategy, "linear-avg-iterate")) / 2

    # Its checks of the target are left off its clock.
    while not solving or exploitability() > float(sys.argv[2]):
        began = time.perf_counter()
        for _ in range(10):
            solver.update_graph(tree)
            tree.update_strategy(strategy)
        solving += time.perf_counter() - began
    print(json.dumps({"solve": solving, "evaluate": 1 / rate(lambda: exploitability() >= 0, 1)}))
