import subprocess
from pathlib import Path


def test_the_adapters_checks_pass_where_stable_baselines3_is(sb3_python):
    checks = Path(__file__).with_name("adapter_checks.py")
    command = [sb3_python, "-m", "pytest", "-p", "no:cacheprovider", checks]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
