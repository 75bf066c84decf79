import json

from click.testing import CliRunner

from drillyard.cli.main import main


def test_one_command_reproduces_and_passes_the_papers_results(tmp_path):
    result = CliRunner().invoke(main, ["plan-paper", "--out", str(tmp_path), "--json"])
    figures = json.loads(result.stdout)
    for experiment in ("tracking", "panda"):
        assert figures[experiment]["default"]["closer"] >= 0.3
        assert figures[experiment]["paper"]["closer"] > 0
    assert figures["via_point"]["default"]["updates"] <= 30
    assert figures["via_point"]["paper"]["miss"] < 0.003
    assert len(list(tmp_path.glob("*.png"))) == 3
