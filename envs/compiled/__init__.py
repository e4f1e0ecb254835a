"""All that is needed to write a compiled game."""

from envs.compiled.bits import write_bits
from envs.compiled.chance import flip, pick, uniform
from envs.compiled.rules import EVERYONE, TERMINATED, TRUNCATED, Rules
from envs.jit import inline as rule

__all__ = [
    "EVERYONE",
    "TERMINATED",
    "TRUNCATED",
    "Rules",
    "flip",
    "pick",
    "rule",
    "uniform",
    "write_bits",
]
