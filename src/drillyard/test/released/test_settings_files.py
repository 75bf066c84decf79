"""The settings files that release 0.1.0 shipped, and every setting that a manual lists, are still accepted."""

import itertools
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import pytest
import yaml

SKILLS = ["nav", "reach", "valve"]
CUT_SHORT = {"steps": 1, "validation_episodes": 5}  # what `cli.BRIEF` sets


class Setting(NamedTuple):
    name: str
    default: Any
    choices: list[str]


def read(file):
    return yaml.safe_load(file.read_text())


def settings_tables(pages, command):
    """The settings that each version of the reference page lists for a command."""
    tables = []
    for page in pages:
        if page.path != "docs/settings.md":
            continue
        table = []
        for row in re.findall(r"^\| `.*", page.section(f"`drillyard {command}`"), re.MULTILINE):
            name, default, *_, allowed, _ = (cell.strip(" `") for cell in row.strip("|").split("|"))
            choices = allowed.split(", ") if allowed[:1].isalpha() else []
            table.append(Setting(name, json.loads(default), choices))
        assert len(table) > 10
        if table not in tables:
            tables.append(table)
    assert tables
    return tables


def test_the_room_is_the_world_that_the_waffle_trained_in(cli, released):
    in_its_own = cli.json("eval", released / "nav_waffle", "--episodes", 200)
    in_the_room = cli.json(
        "eval", released / "nav_waffle", "--episodes", 200, "--world", released / "room.yaml"
    )
    assert in_the_room.pop("world").endswith("room.yaml")
    assert in_its_own.pop("world").endswith("world.yaml")
    assert in_the_room == in_its_own


def test_the_general_policys_settings_begin_a_run(cli, released):
    file = released / "general_policy.yaml"
    scores = cli.json("train", "nav", "--config", file, *cli.BRIEF)
    assert scores["world"] == "random"
    assert (read(file) | CUT_SHORT).items() <= cli.settings_of(scores["run"]).items()


def test_the_sweep_has_each_variant_with_each_seed(cli, released):
    trials = cli.check_sweep(released / "nav_sweep.yaml").values()
    found = [(trial["learning_rate"], trial["return_steps"], trial["seed"]) for trial in trials]
    assert sorted(found) == list(itertools.product([0.002, 0.008], [1, 4], [0, 1, 2]))
    assert {(trial["stage"], trial["target"]) for trial in trials} == {(4, 0.95)}


def test_the_parameter_files_keys_are_settings(cli, released):
    """The system tests give the same file to the nodes."""
    given = {}
    for node in read(released / "params.yaml").values():
        given |= node["ros__parameters"]
    assert len(given) == 3
    Path("given.yaml").write_text(yaml.safe_dump(given))
    scores = cli.json("train", "nav", "--config", "given.yaml", *cli.BRIEF)
    assert given.items() <= cli.settings_of(scores["run"]).items()


@pytest.mark.parametrize("skill", SKILLS)
def test_a_training_takes_every_listed_setting_at_its_listed_default(cli, pages, skill):
    for table in settings_tables(pages, f"train {skill}"):
        given = {setting.name: setting.default for setting in table} | CUT_SHORT
        Path("given.yaml").write_text(yaml.safe_dump(given))
        # A run keeps only its own algorithm's settings.
        algos = [algo for setting in table if setting.name == "algo" for algo in setting.choices]
        kept = {}
        for options in [*(["--set", f"algo={algo}"] for algo in algos if algo != given["algo"]), []]:
            kept |= cli.settings_of(cli.json("train", skill, "--config", "given.yaml", *options)["run"])
        assert given.items() <= kept.items()


@pytest.mark.parametrize("skill", SKILLS)
def test_a_training_takes_every_listed_choice(cli, pages, skill):
    settings = itertools.chain(*settings_tables(pages, f"train {skill}"))
    choices = {(setting.name, choice) for setting in settings for choice in setting.choices}
    assert choices
    for name, choice in sorted(choices):
        file = Path(f"{name}-{choice}.yaml")
        file.write_text(yaml.safe_dump({"skill": skill, "seeds": [0], "settings": {name: choice}}))
        (trial,) = cli.check_sweep(file).values()
        assert trial[name] == choice


def test_a_plan_takes_every_listed_setting_and_choice(cli, pages, repository):
    plan = ["plan", repository / "config/dmp_demo.csv", "--out", "out", "--no-pictures"]
    for table in settings_tables(pages, "plan"):
        Path("given.yaml").write_text(yaml.safe_dump({setting.name: setting.default for setting in table}))
        assert cli.json(*plan, "--config", "given.yaml")["success"]
        for setting in table:
            for choice in setting.choices:
                assert cli.json(*plan, "--set", f"{setting.name}={choice}", "--set", "updates=2")["success"]
