"""Schemes: who each learner plays, and when it is frozen."""

import pkgutil
from typing import TYPE_CHECKING

from envs.errors import unknown

if TYPE_CHECKING:
    from league.schemes.scheme import Scheme

SCHEMES = {
    "self_play": "league.schemes.simple:SELF_PLAY",
    "fictitious": "league.schemes.simple:FICTITIOUS",
    "best_response": "league.schemes.simple:BEST_RESPONSE",
    "pfsp": "league.schemes.pfsp:PFSP",
    "alphastar": "league.schemes.alphastar:ALPHASTAR",
    "psro": "league.schemes.psro:PSRO",
}


def scheme_named(name: str) -> "Scheme":
    if name not in SCHEMES:
        raise unknown("scheme", name, SCHEMES)
    found: Scheme = pkgutil.resolve_name(SCHEMES[name])
    return found
