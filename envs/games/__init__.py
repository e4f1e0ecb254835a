"""The built-in games. Each entry names a function that takes options and returns Rules."""

GAMES = {
    "kuhn": "envs.games.kuhn:kuhn",
    "leduc": "envs.games.leduc:leduc",
    "liars_dice": "envs.games.liars_dice:liars_dice",
    "tic_tac_toe": "envs.games.tic_tac_toe:tic_tac_toe",
    "phantom_ttt": "envs.games.phantom_ttt:phantom_ttt",
    "connect_four": "envs.games.connect_four:connect_four",
    "rps": "envs.games.matrix:rps",
    "pong": "envs.games.pong:pong",
    "soccer": "envs.games.soccer:soccer",
    "hide_and_seek": "envs.games.hide_and_seek:hide_and_seek",
    "spread": "envs.games.spread:spread",
    "signal": "envs.games.signal:signal",
    "foraging": "envs.games.foraging:foraging",
    "tag": "envs.games.tag:tag",
    "auction": "envs.games.auction:auction",
    "commons": "envs.games.commons:commons",
    "matrix": "envs.games.matrix:matrix",
}
# These have no Parallel form. They are listed so that registering with PettingZoo loads no game.
TURN_BASED = {"kuhn", "leduc", "liars_dice", "tic_tac_toe", "phantom_ttt", "connect_four", "signal"}
