# Every target does its own set-up. `make demo TORCH=torch` takes the newest torch instead.
PYTHON ?= python3
TORCH ?= torch==2.13.0
# PyPI's torch for Linux brings gigabytes of CUDA. `make demo TORCH_INDEX=` takes that one, for a GPU.
TORCH_INDEX ?= $(if $(filter Linux,$(shell uname)),https://download.pytorch.org/whl/cpu)
VENV ?= .venv
RLLIB_VENV ?= .venv-rllib
LOWEST_VENV ?= .venv-lowest
TESTS ?= tests
BIN := $(VENV)/bin
PYTEST := pytest -n auto --maxprocesses 4 --dist loadfile --max-worker-restart 0

.PHONY: demo test test-quick docs lint check-install check-git-install test-lowest test-rllib benchmark torch

demo: $(VENV)/.with-train
	$(BIN)/mexitrain train quick --out runs/demo --overwrite
	$(BIN)/mexitrain export runs/demo --out runs/demo-rival.safetensors --force
	$(BIN)/mexitrain eval runs/demo-rival.safetensors --against strategist
	@echo "The learning curve is in runs/demo/learning-curve.png"
	@echo "To play against this rival: $(BIN)/mexitrain play --against runs/demo-rival.safetensors"

test: $(VENV)/.with-dev
	$(BIN)/$(PYTEST) $(TESTS)

test-quick: $(VENV)/.with-dev
	$(BIN)/$(PYTEST) -m "not slow" $(TESTS)

docs: $(VENV)/.with-dev
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --keep-going --conf-dir docs . build/docs

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These install into a new environment outside the checkout, and use each extra alone as a user would.
check-install: $(VENV)/.with-dev
	$(BIN)/python tests/check_install.py wheel

check-git-install: $(VENV)/.with-dev
	$(BIN)/python tests/check_install.py git

# The lowest versions have wheels for Python 3.11. The other RL libraries would not install beside them.
test-lowest:
	$(PYTHON) -m venv $(LOWEST_VENV)
	$(PYTHON) tests/lowest_versions.py > $(LOWEST_VENV)/pins.txt
	$(MAKE) torch VENV=$(LOWEST_VENV) TORCH=$$(grep '^torch==' $(LOWEST_VENV)/pins.txt)
	$(LOWEST_VENV)/bin/pip install --quiet -c $(LOWEST_VENV)/pins.txt -e ".[train,web,openspiel,test]"
	$(LOWEST_VENV)/bin/$(PYTEST) --ignore tests/libraries $(TESTS)

# RLlib pins gymnasium, so it has an environment of its own.
test-rllib:
	$(MAKE) torch VENV=$(RLLIB_VENV)
	$(RLLIB_VENV)/bin/pip install --quiet -e . "ray[rllib]" pytest gymnasium==1.2.2 pettingzoo==1.27.0 sb3-contrib==2.9.2
	$(RLLIB_VENV)/bin/pytest tests/libraries/rllib_check.py tests/envs --ignore tests/envs/openspiel

benchmark: $(VENV)/.with-train $(VENV)/.with-peers $(VENV)/.with-web
	$(BIN)/python benchmarks/speed.py

$(VENV)/.with-%: pyproject.toml
	$(MAKE) torch
	$(BIN)/pip install --quiet -e ".[$*]"
	touch $@

# An installed torch stays, and a pip that has been told where to look is not sent elsewhere.
# Torch's own dependencies come with ours, from the usual index.
torch:
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	index=; $(BIN)/pip config list | grep -E '\.(index-url|extra-index-url|find-links|no-index)=' >/dev/null || index='$(TORCH_INDEX)'; \
	$(BIN)/pip show --quiet torch 2>/dev/null || $(BIN)/pip install --quiet --no-deps '$(TORCH)' $${index:+--index-url "$$index"}
