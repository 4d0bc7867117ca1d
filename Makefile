# Every target does its own set-up. `make demo TORCH=torch` takes the newest torch instead.
PYTHON ?= python3
TORCH ?= torch==2.13.0
VENV ?= .venv
RLLIB_VENV ?= .venv-rllib
BIN := $(VENV)/bin

.PHONY: demo test lint check-install test-rllib benchmark

demo: $(VENV)/.with-train
	$(BIN)/mexitrain train quick --out runs/demo --overwrite
	$(BIN)/mexitrain export runs/demo --out runs/demo-rival.safetensors --force
	$(BIN)/mexitrain eval runs/demo-rival.safetensors --against greedy

test: $(VENV)/.with-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs a wheel into a new environment outside the checkout, and uses it as a user would.
check-install: $(VENV)/.with-dev
	TORCH=$(TORCH) $(BIN)/python tests/check_install.py

# RLlib pins gymnasium, so it has an environment of its own, which holds our oldest supported versions.
test-rllib:
	$(PYTHON) -m venv $(RLLIB_VENV)
	$(RLLIB_VENV)/bin/pip install --quiet $(TORCH)
	$(RLLIB_VENV)/bin/pip install --quiet -e . "ray[rllib]" pytest gymnasium==1.2.2 pettingzoo==1.27.0 sb3-contrib==2.9.2
	$(RLLIB_VENV)/bin/pytest tests/libraries/rllib_check.py tests/envs

benchmark: $(VENV)/.with-train $(VENV)/.with-peers
	$(BIN)/python benchmarks/speed.py

$(VENV)/.with-%: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet -e ".[$*]"
	touch $@
