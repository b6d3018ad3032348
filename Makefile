PYTHON ?= python3
PIP = -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-quick lint docs test-newest

demo: .venv-demo/installed
	@PATH="$(CURDIR)/.venv-demo/bin:$$PATH" sh examples/demo.sh

test: .venv/installed
	.venv/bin/pytest --numprocesses auto --maxprocesses 8

test-quick: .venv/installed
	.venv/bin/pytest --numprocesses auto --maxprocesses 8 -m "not slow"

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/installed
	.venv/bin/rlvet rules --markdown > docs/rules.md

# What .venv cannot hold: RLlib keeps it from the newest Gymnasium, and OpenEnv from verifiers.
test-newest: .venv-newest/installed
	.venv-newest/bin/pytest --numprocesses auto --maxprocesses 8 \
		tests/adapters/test_targets.py tests/rollout/test_properties.py \
		tests/rollout/test_masks.py tests/probes/test_collector_checks.py \
		tests/commands/text/test_verifiers.py \
		tests/rules/test_contract_and_semantics.py::test_a_sound_environment_stays_quiet

# pip does not compile an editable install, and each worker would start the slower for it.
.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python $(PIP) --editable .
	.venv-demo/bin/python -m compileall -q src
	@touch $@

# PyTorch comes first and is pinned, or Stable-Baselines3 pulls in the newest CUDA build.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python $(PIP) torch==2.13.0
	.venv/bin/python $(PIP) --editable '.[dev]'
	.venv/bin/python -m compileall -q src
	@touch $@

.venv-newest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-newest
	.venv-newest/bin/python $(PIP) --editable '.[verifiers]' \
		gym==0.25.2 hypothesis pettingzoo pytest pytest-xdist
	.venv-newest/bin/python -m compileall -q src
	@touch $@
