"""PPO's settings, chosen by a game's traits."""

from envs.game import Game
from marl.settings import PpoSettings, filled

ROLLOUT_BYTES = 1 << 27
SMALLEST_ROLLOUT = 512
SHORTEST_HORIZON, LONGEST_HORIZON = 10, 200


def resolved(
    settings: PpoSettings, game: Game, responding: bool, most_steps: int | None = None
) -> PpoSettings:
    spec, duel = game.spec, game.spec.setting == "adversarial"
    bluffing = spec.bluffing and not responding  # Plain policy gradient cycles around a mixture.
    forgetful = bluffing and not spec.perfect_recall  # Its cycles are wider, and need more damping.
    # In a game of turns, a rival can steer play into lines that only exploration has seen.
    wary = duel and spec.turn_based and not (bluffing or responding)
    wanted = 4096 if not game.compiled else 32768 if bluffing else 16384
    if most_steps is not None:
        wanted = min(wanted, max(SMALLEST_ROLLOUT, most_steps * spec.slots))
    view_bytes = spec.observation_size * spec.observation_dtype.itemsize
    rollout = settings.rollout or max(64, min(wanted, ROLLOUT_BYTES // view_bytes))
    steps_per_env = 8 if spec.turn_based or spec.perfect_recall else 32
    if spec.episode_steps:  # Many envs share out the network's cost, but episodes must also end.
        steps_per_env = int(min(max(spec.episode_steps / 2, 8), 128))
    most_envs = 4096 if game.compiled else 512 if spec.episode_steps else 128
    return filled(
        settings,
        envs=min(max(4, rollout // (spec.slots * steps_per_env)), most_envs),
        rollout=rollout,
        epochs=1 if game.compiled else 2,
        minibatch=max(16, rollout // (4 if bluffing else 8)),
        learning_rate=2e-3 if settings.optimiser == "adam" else 1e-2 if game.compiled else 5e-3,
        discount=1.0 if bluffing else 0.99 if duel else None,
        gae_lambda=0.9 if duel else 0.8,
        barrier=0.2 if wary else 0.1 if forgetful else 0.02,
        magnet=1.0 if forgetful else 0.2 if bluffing else 0.0,
    )


def discount_for(decisions_per_episode: float) -> float:
    """Look about two fifths of an episode ahead."""
    return 1 - 1 / min(max(0.4 * decisions_per_episode, SHORTEST_HORIZON), LONGEST_HORIZON)
