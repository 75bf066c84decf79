"""What earlier releases wrote and what their manuals show, used as a user would use it.

These tests know only the command and the Python names in the manuals, so that they outlast any change inside.
"""

import json
import logging
import os
import re
import shlex
import shutil
import signal
import socket
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
import yaml
from click.testing import CliRunner

from drillyard.cli.main import main

ROOT = Path(__file__).resolve().parents[4]
DATA = Path(__file__).parent / "data"

CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INLINE_COMMAND = re.compile(r"(drillyard|make|ros2|python|pip|xacro|docker|\.) ")


@dataclass(frozen=True)
class Page:
    path: str  # from the repository's root
    text: str

    def blocks(self, language):
        return [code for kind, code in CODE_BLOCK.findall(self.text) if kind == language]

    def spans(self):
        """The inline code."""
        return re.findall(r"`([^`]+)`", CODE_BLOCK.sub("", self.text))

    def section(self, heading):
        return self.text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def read_pages():
    """The pages of every stored manual, and of today's."""
    pages = []
    for manual in sorted((DATA / "manuals").glob("*.txt")):
        _, *parts = re.split(r"^==> (.+) <==\n", manual.read_text(), flags=re.MULTILINE)
        pages += [Page(path, text) for path, text in zip(parts[::2], parts[1::2], strict=True)]
    for file in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        pages.append(Page(str(file.relative_to(ROOT)), file.read_text()))
    return pages


def read_commands(pages):
    """Each shell command once, as a tuple of words."""
    in_blocks = set()
    inline = set()
    for page in pages:
        for block in page.blocks("sh"):
            for line in re.split(r"\n|&&", block.replace("\\\n", " ")):
                in_blocks.add(tuple(shlex.split(line, comments=True)))
        inline |= {tuple(shlex.split(span)) for span in page.spans() if INLINE_COMMAND.match(span)}

    def begins_another(words):
        """As `drillyard eval` does, which a sentence uses as a name."""
        return any(other != words and other[: len(words)] == words for other in in_blocks | inline)

    whole = {words for words in inline if not begins_another(words)}
    return sorted(words for words in in_blocks | whole if words)


def read_blocks(pages, language):
    """Each code block once, with the path of its page."""
    return sorted({(page.path, code) for page in pages for code in page.blocks(language)})


PAGES = read_pages()
COMMANDS = read_commands(PAGES)


def pytest_generate_tests(metafunc):
    """Each example of the manuals is a test of its own."""
    if "shown_command" in metafunc.fixturenames:
        ours = [words[1:] for words in COMMANDS if words[0] == "drillyard"]
        metafunc.parametrize("shown_command", ours, ids=" ".join)
    for language in ("python", "yaml"):
        if f"shown_{language}" in metafunc.fixturenames:
            blocks = read_blocks(PAGES, language)
            metafunc.parametrize(f"shown_{language}", blocks, ids=[path for path, _ in blocks])


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def pages():
    return PAGES


@pytest.fixture(scope="session")
def commands():
    return COMMANDS


@pytest.fixture
def released(tmp_path):
    """A copy of release 0.1.0's files."""
    return Path(shutil.copytree(DATA / "0.1.0", tmp_path / "released"))


class Command:
    """`drillyard`, run in this process so that TensorFlow loads once."""

    # A training that ends after one step of each robot.
    BRIEF = ("--set", "steps=1", "--set", "validation_episodes=5")

    def run(self, *words, status=0):
        result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *words):
        return json.loads(self.run(*words, "--json").stdout)

    def settings_of(self, run):
        return yaml.safe_load(Path(run, "run.yaml").read_text())["settings"]

    def check_sweep(self, file, *options):
        """The settings of each trial of a sweep, by the name of its folder. Nothing is trained.

        A sweep checks and lays out all its trials before it looks for its cluster, and here there is none.
        """
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            host, port = closed.getsockname()
            result = self.run("sweep", file, *options, "--address", f"{host}:{port}", status=1)
        assert "Ray" in result.stderr
        runs = Path("runs", Path(file).stem).glob("variant*-seed*")
        return {run.name: self.settings_of(run) for run in runs}


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """The command, with the test's folder as its working folder and its home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    # The command takes the process for its own. Later tests need its log, signals and variables as they were.
    log = logging.getLogger("drillyard")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", log.propagate)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with mock.patch.dict(os.environ):
        yield Command()
    for number, handler in handlers.items():
        signal.signal(number, handler)
