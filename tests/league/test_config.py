import pytest

from envs.errors import UserError
from league.config import TrainConfig, config_text, overridden, read_config

CLEAN = 'steps = 1000000\nscheme = "pfsp"\n[ppo]\nlearning_rate = 1.0\n'


def read(tmp_path, content):
    (tmp_path / "config.toml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return read_config(tmp_path / "config.toml")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("1000000", "1e6"),
        CLEAN.replace("1.0", "1"),
        CLEAN.replace("learning_rate", "learning-rate"),
    ],
)
def test_file_as_people_save_it_reads_as_a_clean_one(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, CLEAN) != TrainConfig()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("secnds = 3", "Did you mean 'seconds'"),
        ("epochs = 3", "Did you mean 'ppo.epochs'"),
        ("[ppo]\nepochs = 0", "ppo.epochs must be from 1 to 100"),
        ("[ppo]\nepochs = 1.5", "ppo.epochs must be a whole number"),
        ("[ppo]\ncritic = 'centrl'", "central"),
        ("ppo = 3", "table"),
        ("seconds = nan", "seconds must be from"),
        ("seconds = 1\nsteps = 2", "not both"),
        ("seconds =", "line 1|end of document"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_file_names_the_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_budget_in_one_unit_replaces_one_in_the_other():
    config = overridden(TrainConfig(seconds=5.0), {"steps": 100})
    assert (config.seconds, config.steps) == (None, 100)


def test_written_config_reads_back(tmp_path):
    config = overridden(
        TrainConfig(), {"learner": "ppo", "against": ['a"\nb'], "ppo": {"epochs": 3}}
    )
    assert read(tmp_path, config_text(config, "kuhn")) == config
