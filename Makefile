# `make demo` shows the product and `make test` checks it. Both run `make setup` first.

SHELL := bash
.SHELLFLAGS := -eo pipefail -c
.PHONY: setup demo test test-ros results pins clean
.NOTPARALLEL:

PYTHON ?= python3
BIN := .venv/bin
# Many tests wait on an arm that moves in real time, so even two cores can serve three at once.
WORKERS ?= 3
# A ROS 2 that is sourced now, else the one that .venv was made for, else the rclpy wheels.
MADE_FOR := $(shell cat .venv/ros 2>/dev/null)
ROS := $(or $(ROS_DISTRO),$(MADE_FOR),wheels)
PIP := $(BIN)/python -m pip install --quiet --use-pep517 --constraint requirements/pins.txt
REQUIREMENTS := -r requirements/colcon.txt
COLCON := PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/colcon --log-base build/log --log-level error \
	build --paths . --merge-install --symlink-install --cmake-args --no-warn-unused-cli -Wno-dev \
	-DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$(CURDIR)/$(BIN)/python" \
	-DPYTHON_EXECUTABLE="$(CURDIR)/$(BIN)/python"

ifeq ($(ROS),wheels)
REQUIREMENTS += -r requirements/ros-wheels.txt
WITH_ROS :=
else
WITH_ROS := if [ -f install/setup.bash ]; then source install/setup.bash; fi;
endif

setup: .venv/installed
ifeq ($(ROS),wheels)
	AMENT_PREFIX_PATH="$(CURDIR)/.venv" CMAKE_PREFIX_PATH="$(CURDIR)/.venv" $(COLCON)
	@# Let .venv/bin/python find the messages and their libraries with nothing sourced.
	@ln -sf "$(CURDIR)"/install/lib/libneural_actuator_ros_*.so .venv/lib/
	@site=$$(echo .venv/lib/python3*/site-packages); \
	echo "$(CURDIR)"/install/lib/python3*/site-packages/neural_actuator_ros \
		> "$$site/neural_actuator_ros.pkg"
else
	$(if $(ROS_DISTRO),,$(WITH_ROS)) $(COLCON)
endif

ifneq ($(MADE_FOR),)
ifneq ($(MADE_FOR),$(ROS))
ifneq ($(MAKECMDGOALS),clean)
$(error .venv was made for ROS 2 from '$(MADE_FOR)', but '$(ROS)' is sourced. Run `make clean` first)
endif
endif
endif

.venv/installed: pyproject.toml $(wildcard requirements/*.txt)
	@[ $(ROS) != wheels ] || $(PYTHON) -c 'import platform, sys; \
	sys.exit(platform.machine() != "x86_64" or not (3, 10) <= sys.version_info < (3, 14))' || { \
	echo "Without ROS 2, this needs x86-64 and Python 3.10 to 3.13. Source a ROS 2," \
		"or choose an interpreter: make PYTHON=python3.12" >&2; exit 1; }
	[ -x $(BIN)/pip ] || $(PYTHON) -m venv .venv
	@echo $(ROS) > .venv/ros
	@# A sourced ROS would show pip its own packages as if they were installed here.
	env -u PYTHONPATH $(PIP) $(REQUIREMENTS) --editable .
ifeq ($(ROS),wheels)
	@# The wheels' CMake exports name the Python folders of the machine that built them.
	@find .venv/share -name '*.cmake' -exec grep -lZ /opt/python/ {} + \
		| xargs -0r sed -i -E 's|/opt/python/[^;"]*;?||g' || [ $$? = 1 ]
endif
	@touch $@

.venv/installed-dev: .venv/installed
	env -u PYTHONPATH $(PIP) --editable '.[classifiers,dev,download,rl,train]'
	@touch $@

demo: setup
	$(BIN)/neural-actuator demo --force

test: setup .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(WITH_ROS) OMP_NUM_THREADS=1 $(BIN)/pytest -p xdist --numprocesses $(WORKERS) --dist loadfile

# The tests that depend on the ROS distribution. They need no PyTorch.
test-ros: setup
	env -u PYTHONPATH $(PIP) --editable '.[dev]'
	$(WITH_ROS) $(BIN)/pytest test/nodes test/recordings/test_bag_*.py

results: .venv/installed-dev
	$(BIN)/python benchmarks/neural_actuator_accuracy.py so101
	$(BIN)/python benchmarks/neural_actuator_accuracy.py omx
	$(BIN)/python benchmarks/next_inputs.py --out out/next
	$(BIN)/python benchmarks/force_accuracy.py

# After a change of dependencies. Versions already pinned stay, unless given UPGRADE=--upgrade.
pins: .venv/installed-dev
	$(BIN)/uv pip compile pyproject.toml requirements/colcon.txt requirements/ros-wheels.txt \
		--all-extras --universal --python-version 3.10 --only-binary :all: --no-binary empy \
		--no-annotate --quiet $(UPGRADE) \
		--custom-compile-command "make pins" --output-file requirements/pins.txt

clean:
	rm -rf .venv build install
