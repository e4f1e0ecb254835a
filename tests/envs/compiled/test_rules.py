import pytest
from gymnasium import spaces

import envs
from tests.envs.compiled.toys import agents, toy


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        (toy(state_size=0), "state_size must be from 1"),
        (toy({"agents": ()}), "needs agents"),
        (toy({"agents": agents() * 2}), "a name of its own"),
        (toy({"agents": agents(seen=spaces.Discrete(2))}), "Box observations"),
        (toy({"agents": agents(acts=spaces.Box(0, 1))}), "Discrete actions"),
        (toy({"agents": agents(acts=spaces.Discrete(3, start=1))}), "count from 0"),
    ],
)
def test_rules_that_the_drivers_cannot_run_are_refused(factory, message):
    with pytest.raises(envs.UserError, match=message):
        factory()
