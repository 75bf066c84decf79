import pytest

from drillyard.core.errors import InputError
from drillyard.nav.settings import NavSettings
from drillyard.nav.skill import SKILL
from drillyard.nav.task.interface import nav_interface
from drillyard.settings import as_dict, build
from drillyard.settings.files import read_settings
from drillyard.skills import SKILLS, find_skill

ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize("name", SKILLS)
def test_every_setting_has_help_and_survives_a_round_trip(name):
    skill = find_skill(name)
    config = skill.configure({"env": "CartPole-v1"} if name == "gym" else {})
    assert skill.schema.build(config.flat()) == config
    assert len(config.flat()) == sum(len(as_dict(part)) for part in config.parts)  # no two parts share a key
    assert all(about.help.endswith(".") for about in skill.schema.describe().values())


def test_a_keyword_may_have_any_letter_case_and_a_path_keeps_its_own():
    config = SKILL.configure({"preset": "Manual", "robot": "WAFFLE", "world": "Random", "reward": "Wary"})
    assert (config.algorithm.batch_size, config.task.robot, config.task.world, config.task.reward) == (
        128,
        "waffle",
        "random",
        "wary",
    )
    config = SKILL.configure({"world": "Home.yaml", "reward": "Mine.py:Smooth"})
    assert (config.task.world, config.task.reward) == ("Home.yaml", "Mine.py:Smooth")


def test_only_a_burger_on_a_stage_is_wary_by_default():
    choices = [{}, {"robot": "waffle"}, {"world": "random"}]
    assert [SKILL.configure(given).task.reward for given in choices] == ["wary", "progress", "progress"]


def test_the_user_wins_over_the_preset():
    config = SKILL.configure({"preset": "manual", "batch_size": 32})
    dqn = config.algorithm
    assert (dqn.batch_size, dqn.hidden_layers, config.task.reward) == (32, (512, 256, 128), "manual")
    assert (dqn.learning_rate, dqn.discount_factor, dqn.epsilon_decay) == (0.0007, 0.99, 6000)


def test_flat_keys_go_to_the_task_the_algorithm_and_the_loop():
    config = find_skill("reach").configure(
        {"Algo": "SAC", "tolerance": 0.02, "target entropy": -2, "seed": 3}
    )
    assert (config.task.tolerance, config.algorithm.target_entropy, config.loop.seed) == (0.02, -2, 3)
    assert "noise" not in config.flat()


@pytest.mark.parametrize(
    ("skill", "given", "message"),
    [
        (
            "nav",
            {"algo": "sac"},
            "sac takes .* continuous actions, but this task has .*; the choices are dqn, ppo$",
        ),
        ("reach", {"algo": "sarsa"}, "the choices are ddpg, td3, sac, ppo$"),
        ("reach", {"algo": "dpg"}, "did you mean 'ddpg'"),
        ("valve", {"batch_size": 8}, "unknown key 'batch_size'"),
        ("nav", {"target": 95}, "target: should be above 0 and at most 1"),
    ],
)
def test_an_algorithm_or_a_target_that_does_not_fit_is_refused(skill, given, message):
    with pytest.raises(InputError, match=message):
        find_skill(skill).configure(given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"beems": 3}, "did you mean 'beams'"),
        ({"robot": "burgr"}, "did you mean 'burger'"),
        ({"stage": 5}, "stage: should be less than or equal to 4"),
        ({"speed": float("nan")}, "speed: should be a finite number"),
        ({"world": "Barn"}, "barn is for the pilot"),
        ({"speed": 0.25}, "the burger drives at most 0.22"),
        ({"turn_rates": [2.0, -2.0], "robot": "waffle"}, "turns at most 1.82"),
    ],
)
def test_a_wrong_setting_is_named(given, message):
    with pytest.raises(InputError, match=message):
        nav_interface(build(NavSettings, given))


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
