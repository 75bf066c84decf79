#!/usr/bin/env bash
# Installs PyTorch and Stable-Baselines3 into .venv-sb3, which borrows all else from .venv. `make sb3` calls it.
# With --if-possible, a machine that has no conda is not an error.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix="$PWD/.venv-sb3"
if [ "$prefix/.installed" -nt requirements/torch.txt ] && [ "$prefix/.installed" -nt requirements/benchmarks.txt ]; then
  exit 0
fi
. tools/conda.sh
find_conda "PyTorch for the CPU" "$@"
echo "Installing PyTorch and Stable-Baselines3 into .venv-sb3"
version="$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')"
packages="lib/python$version/site-packages"
rm -rf "$prefix"
"$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  --file requirements/torch.txt "python=$version"
"$prefix/bin/python" -m pip --disable-pip-version-check install --quiet --no-deps --root-user-action ignore \
  "$(grep '^stable-baselines3==' requirements/benchmarks.txt)"
# TensorBoard is hidden, since Stable-Baselines3 would import it and TensorFlow, which takes seconds.
printf '%s\n' "$PWD/src/drillyard" "$PWD/.venv/$packages" "import sys; sys.modules['tensorboard'] = None" \
  > "$prefix/$packages/drillyard.pth"
touch "$prefix/.installed"
