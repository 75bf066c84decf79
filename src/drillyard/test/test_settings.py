import pytest

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import read_settings
from drillyard.nav.settings import NavSettings
from drillyard.nav.skill import SKILL
from drillyard.settings import as_dict, build, describe
from drillyard.skills import SKILLS, find_skill

ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize("name", SKILLS)
def test_every_setting_has_help_and_survives_a_round_trip(name):
    skill = find_skill(name)
    config = skill.configure({})
    assert build(skill.settings, as_dict(config)) == config
    assert all(about.help.endswith(".") for about in describe(skill.settings).values())


def test_a_keyword_may_have_any_letter_case_and_a_path_keeps_its_own():
    config = SKILL.configure({"preset": "Manual", "robot": "WAFFLE", "world": "Random", "reward": "Wary"})
    assert (config.batch_size, config.robot, config.world, config.reward) == (
        128,
        "waffle",
        "random",
        "wary",
    )
    config = SKILL.configure({"world": "Home.yaml", "reward": "Mine.py:Smooth"})
    assert (config.world, config.reward) == ("Home.yaml", "Mine.py:Smooth")


def test_only_a_burger_on_a_stage_is_wary_by_default():
    choices = [{}, {"robot": "waffle"}, {"world": "random"}]
    assert [SKILL.configure(given).reward for given in choices] == ["wary", "progress", "progress"]


def test_the_user_wins_over_the_preset():
    config = SKILL.configure({"preset": "manual", "batch_size": 32})
    assert (config.batch_size, config.hidden_layers, config.reward) == (32, (512, 256, 128), "manual")
    assert (config.learning_rate, config.discount_factor, config.epsilon_decay) == (0.0007, 0.99, 6000)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"beems": 3}, "did you mean 'beams'"),
        ({"stage": 5}, "stage: should be less than or equal to 4"),
        ({"speed": float("nan")}, "speed: should be a finite number"),
        ({"speed": 0.25}, "the burger drives at most 0.22"),
        ({"turn_rates": [2.0, -2.0], "robot": "waffle"}, "turns at most 1.82"),
    ],
)
def test_a_wrong_setting_is_named(given, message):
    with pytest.raises(InputError, match=message):
        build(NavSettings, given)


@pytest.mark.parametrize(
    "content",
    [
        b"max_steps: 5\n",
        b"\xef\xbb\xbf# Mine\r\n\r\nMax-Steps: 5\r\n",
        "MAX STEPS: 5".encode("utf-16"),
        b'{"max_steps": 5}',
    ],
)
def test_a_settings_file_reads_however_it_was_saved(tmp_path, content):
    (tmp_path / "a.yaml").write_bytes(content)
    assert read_settings(tmp_path / "a.yaml") == {"max_steps": 5}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\na: 2", "line 2: 'a' is given twice"),
        ("a b: 1\nA-B: 2", "in two spellings"),
        ("a = 1", "key: value"),
        ("a: !!python/name:print", "could not determine a constructor"),
        ("reward: mine.py:reward", "names code to run"),
        ("a: " + "[" * 40 + "]" * 40, "nested deeper"),
        (ALIAS_BOMB, "more than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_settings_file_is_refused(tmp_path, content, message):
    (tmp_path / "a.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "a.yaml")
