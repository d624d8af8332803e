PYTHON ?= python3
PEER_PYTHON ?= python3.12
PORT ?= 8000
# Optional: a folder of evaluation recordings, as docs/performance.md describes it.
SPEECH ?=

BIN := .venv/bin

.PHONY: run test lint bench constraints

run: .venv/has-intona .intona-key
	@INTONA_API_KEY="$$(cat .intona-key)" exec sh examples/run.sh $(BIN)/intona $(PORT)

test: .venv/has-test
	$(BIN)/pytest

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test .venv/has-bench .peers/has-peers
	$(BIN)/python -m bench.speed $(if $(SPEECH),$(SPEECH)/class) --peer-python .peers/bin/python
ifneq ($(SPEECH),)
	$(BIN)/python -m bench.classic_pitch $(SPEECH) --sample 20
	$(BIN)/python -m bench.speech_pitch $(SPEECH)
	$(BIN)/python -m bench.figures $(SPEECH)
endif

# Resolves every version afresh, for all supported systems and Pythons. Run the tests afterwards.
constraints: .venv/has-lint
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) deploy/check_system.py
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into .venv ...'
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable '.$(if $(filter intona,$*),,[$*])'
	@touch $@

.peers/has-peers: constraints.txt
	$(PEER_PYTHON) -m venv .peers
	.peers/bin/pip install --quiet --constraint constraints.txt 'librosa>=1' av dtaidistance praat-parselmouth
	@touch $@

.intona-key: | $(BIN)/pip
	@umask 077 && $(BIN)/python -c 'import secrets; print("intona_" + secrets.token_urlsafe(32))' > $@
