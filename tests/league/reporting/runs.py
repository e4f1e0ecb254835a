"""Run folders with known contents, written without training, and a reader of pages."""

from dataclasses import replace
from html.parser import HTMLParser

import tomli_w

import league
from league.store.index import Member, Result
from league.store.origin import Origin
from league.store.writer import RunWriter

STEPS = 1000


def made_up(folder, game="kuhn", player="random", *, config=(), lines=(), names=2, **options):
    """Each player earns `edge` against those before it, and its own number by itself."""
    loaded = league.load_player(player, game=game)
    origin = replace(Origin.of(loaded.game.spec), **options.get("origin", {}))
    names = [f"main-{at:03}" for at in range(names)] if isinstance(names, int) else names
    edge, last = options.get("edge", 0.25), len(names) - 1
    settings = {"game": origin.name, "steps": STEPS * last, "seed": 0, "learner": "ppo"}
    with RunWriter.create(folder, origin) as writer:
        writer.write_config(tomli_w.dumps(settings | {"scheme": "self_play"} | dict(config)))
        sha256 = writer.write_policy(loaded.policy.stored())
        members = [
            Member(at + 1, name, "main", sha256, STEPS * at, float(at))
            for at, name in enumerate(names)
        ]
        alone = options.get("alone", 0.0)
        results = [
            Result(a, b, side, 100, edge * (a > b) - edge * (a < b) + alone * (a == b), 1.0, 50, 0)
            for a in range(1, last + 2)
            for b in range(max(1, a - 3), min(last + 1, a + 3) + 1)
            for side in range(len(origin.traits.sides))
        ]
        for line in lines:
            writer.log(line)
        writer.commit(members, results if options.get("played", True) else [], (names[-1], sha256))
    return folder


def exact(value, number=1):
    at = {"steps": STEPS * number, "seconds": float(number), "player": f"main-{number:03}"}
    return at | {"exploitability": value, "method": "exact", "exact": True}


def bound(low, high, number=1):
    found = {"method": "league", "exact": False, "interval": [low, high]}
    return exact((low + high) / 2, number) | found


def learning(number, **figures):
    return {"steps": STEPS * number, "seconds": float(number), "entrant": "main"} | figures


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self._words = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append(data)

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]
