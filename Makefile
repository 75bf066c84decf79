# A sourced ROS 2 dictates its own Python. Otherwise it is that of .python-version, if it is installed.
PREFERRED_PYTHON := $(shell command -v python$$(cat .python-version 2> /dev/null || echo 3))
PYTHON ?= $(or $(if $(ROS_DISTRO),,$(PREFERRED_PYTHON)),python3)
STAGE ?= 4
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet
# It does not inherit --jobs: only one pip at a time may write to .venv, and colcon chooses its own number.
SERIAL_MAKE := MAKEFLAGS= $(MAKE) --no-print-directory
# The importable package inside each ROS package, such as src/drillyard/drillyard.
SOURCES := $(patsubst %/__init__.py,%,$(wildcard src/*/*/__init__.py))

# Debian and Ubuntu ship Python without the part that puts pip into a virtual environment.
REQUIRE_VENV = $(PYTHON) -c 'import ensurepip' 2> /dev/null || \
	{ echo "Error: $(PYTHON) cannot make a virtual environment: sudo apt-get install python3-venv" >&2; exit 2; }

REQUIRE_TENSORFLOWS_PYTHON = $(PYTHON) -c 'import sys; sys.exit(sys.version_info >= (3, 15))' || \
	{ echo "Error: TensorFlow has no build for $$($(PYTHON) -V) yet; install Python 3.14" >&2; exit 2; }

.PHONY: train setup ros gazebo ray sb3 robot system test test-pip test-conda lint docs peers benchmarks pins
.DEFAULT_GOAL := train

train: .venv/.base
	$(BIN)/drillyard train nav --stage $(STAGE) --report

setup: .venv/.orca

ros: system setup .venv/.ros
	bash tools/build_workspace.sh

gazebo: system setup
	bash tools/install_gazebo.sh

ray: setup .venv/.ray

sb3: setup
	bash tools/install_sb3.sh

# On the robot itself, with its ROS 2 sourced: dqn_drive and its launch file, without TensorFlow, Numba or Qt.
robot:
	@test -n "$$ROS_DISTRO" || { echo "Error: source ROS 2 and the TurtleBot3's workspace first" >&2; exit 2; }
	@$(REQUIRE_VENV)
	@$(PYTHON) -c 'import colcon_core' 2> /dev/null || \
		{ echo "Error: colcon is missing: sudo apt-get install python3-colcon-common-extensions" >&2; exit 2; }
	$(PYTHON) -m venv --system-site-packages .venv
	$(PIP) -r requirements/robot.txt
	$(BIN)/python -m colcon build --packages-up-to drillyard_bringup

system:
	@bash tools/install_system_packages.sh

# What pip installs and what conda installs lie in different folders, so the two go side by side.
test:
	$(MAKE) --no-print-directory --jobs 2 test-pip test-conda
	$(CONFINE) bash tools/run_tests.sh

test-pip: system .venv/.base
	$(SERIAL_MAKE) .venv/.dev ros ray

test-conda: .venv/.base
	bash tools/install_gazebo.sh --if-possible
	bash tools/install_sb3.sh --if-possible

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCES)
	PYTHONPATH="$(subst $() ,:,$(dir $(SOURCES)))" $(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/python tools/settings_page.py | cmp -s - docs/settings.md || (echo "docs/settings.md is stale: make docs" && false)

docs: .venv/.base
	$(BIN)/python tools/settings_page.py > docs/settings.md

benchmarks: ros gazebo ray peers
	$(CONFINE) bash -c '. tools/env.sh && python -m benchmarks $(ONLY)'

peers: .venv-peers/.installed

.venv-peers/.installed: requirements/benchmarks.txt
	@$(REQUIRE_VENV)
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r requirements/benchmarks.txt
	touch $@

.venv/.base: requirements/base.txt pyproject.toml
	@echo "Installing Drillyard and its libraries into .venv (a minute or two, once)"
	@test -x $(BIN)/pip || $(REQUIRE_TENSORFLOWS_PYTHON)
	@test -x $(BIN)/pip || $(REQUIRE_VENV)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) -r requirements/base.txt
	$(PIP) --no-deps --editable .
	touch $@

# It is compiled where it has no wheel, so `make train` does without it. It does not use what it depends on.
.venv/.orca: .venv/.base requirements/orca.txt
	@echo "Installing RVO2, for people's walks, into .venv"
	$(PIP) --no-deps -r requirements/orca.txt || \
		{ echo "Error: RVO2 did not install; to compile it: sudo apt-get install g++ python3-dev" >&2; exit 2; }
	touch $@

.venv/.dev: .venv/.base requirements/dev.txt
	@echo "Installing the test tools into .venv"
	$(PIP) -r requirements/dev.txt
	touch $@

.venv/.ros: .venv/.base requirements/ros.txt
	@echo "Installing colcon and Qt into .venv"
	$(PIP) -r requirements/ros.txt
	touch $@

.venv/.ray: .venv/.base requirements/ray.txt
	@echo "Installing Ray into .venv"
	$(PIP) -r requirements/ray.txt
	touch $@

# For maintainers; needs uv.
COMPILE := uv pip compile --quiet --no-header --no-annotate --upgrade
PIN := $(COMPILE) --universal --python-version 3.10
PINNED_ELSEWHERE := empy lark-parser numpy pyyaml setuptools typing-extensions
pins:
	$(PIN) --override requirements/wanted/overrides.in --excludes requirements/wanted/excluded.in \
		pyproject.toml -o requirements/base.txt
	echo pyrvo | $(COMPILE) --no-deps - -o requirements/orca.txt
	for name in dev ray robot ros; do $(PIN) requirements/wanted/$$name.in -o requirements/$$name.txt; done
	$(COMPILE) --no-deps --constraint requirements/base.txt requirements/wanted/benchmarks.in -o requirements/benchmarks.txt
	$(PIN) --generate-hashes $(foreach name,$(PINNED_ELSEWHERE),--no-emit-package $(name)) \
		requirements/wanted/ros-wheels.in -o requirements/ros-wheels.txt
