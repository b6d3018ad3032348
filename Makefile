PYTHON ?= python3
NEWEST_PYTHON ?= python3.15
PIP = -m pip install --quiet --disable-pip-version-check
PYTEST = pytest --numprocesses auto --maxprocesses 8
LIGHT_TEST_TOOLS = gym==0.25.2 hypothesis pettingzoo pygame-ce pytest pytest-xdist scipy

.PHONY: demo test test-quick lint docs test-newest test-lowest test-newest-python

demo: .venv-demo/installed
	@PATH="$(CURDIR)/.venv-demo/bin:$$PATH" sh examples/demo.sh

test: .venv/installed
	.venv/bin/$(PYTEST)

test-quick: .venv/installed
	.venv/bin/$(PYTEST) -m "not slow"

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/installed
	.venv/bin/rlvet rules --markdown > docs/rules.md

# What .venv cannot hold: RLlib keeps it from the newest Gymnasium, and OpenEnv from verifiers.
test-newest: .venv-newest/installed
	.venv-newest/bin/$(PYTEST) \
		tests/adapters/test_targets.py tests/rollout/test_properties.py \
		tests/rollout/test_masks.py tests/probes/test_collector_checks.py \
		tests/commands/text/test_verifiers.py \
		tests/rules/test_contract_and_semantics.py::test_a_sound_environment_stays_quiet

# These two leave out PyTorch and the frameworks built on it, and the tests that need those.
test-lowest: .venv-lowest/installed
	.venv-lowest/bin/$(PYTEST) -m "not slow"

test-newest-python: .venv-newest-python/installed
	.venv-newest-python/bin/$(PYTEST) -m "not slow"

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

.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	sed -n 's/^ *"\(.*\)>=\(.*\)",$$/\1==\2/p; s/^pettingzoo = ."\(.*\)>=\(.*\)".$$/\1==\2/p' \
		pyproject.toml > .venv-lowest/lowest.txt
	.venv-lowest/bin/python $(PIP) --constraint .venv-lowest/lowest.txt --editable . \
		$(LIGHT_TEST_TOOLS) mpe2
	.venv-lowest/bin/python -m compileall -q src
	@touch $@

# PettingZoo has no recent release for Python 3.15, and mpe2 does not work with the old one.
.venv-newest-python/installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv .venv-newest-python
	.venv-newest-python/bin/python $(PIP) --editable . $(LIGHT_TEST_TOOLS)
	.venv-newest-python/bin/python -m compileall -q src
	@touch $@
