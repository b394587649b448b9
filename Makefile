PYTHON ?= python3
VENV ?= .venv
CONDA ?= conda
CORES ?= 8
BIN := $(VENV)/bin
SNAKEFILES := Snakefile workflow/rules
# Prints the interpreter's path, or fails if it is too old.
PROBE := -c 'import sys; sys.exit(1) if sys.version_info < (3, 14) else print(sys.executable)'
INSTALL := -m pip install --quiet
EDITABLE := --no-deps --no-build-isolation --editable .

.PHONY: setup setup-test run lint test test-neural test-encoder test-cluster test-conda bench FORCE

setup: $(VENV)/installed

# Replaces an environment whose Python is too old or gone. Where pyenv lacks the version in
# .python-version, its default one answers outside this directory.
$(VENV)/pyvenv.cfg: FORCE
	@$(BIN)/python $(PROBE) >/dev/null 2>&1 || { \
		python=$$({ $(PYTHON) $(PROBE) || { cd / && $(PYTHON) $(PROBE); }; } 2>/dev/null) || { \
			echo "crossfold needs Python 3.14 or later, and $(PYTHON) is older or missing." \
				"Name one, as in: make run PYTHON=python3.15" >&2; exit 1; }; \
		echo "Creating $(VENV) with $$python"; \
		"$$python" -m venv $(if $(wildcard $@),--clear) $(VENV); }

$(VENV)/installed: $(VENV)/pyvenv.cfg envs/requirements.txt pyproject.toml
	$(BIN)/python $(INSTALL) --requirement envs/requirements.txt
	$(BIN)/python $(INSTALL) $(EDITABLE)
	$(BIN)/python -m compileall -q -f --invalidation-mode checked-hash workflow/lib
	touch $@

setup-test: $(VENV)/installed-test

$(VENV)/installed-test: envs/requirements-test.txt $(VENV)/installed
	$(BIN)/python $(INSTALL) --requirement envs/requirements.txt --requirement $<
	touch $@

# A conda environment, for libraries that need a Python of their own.
vpath %.yaml envs benchmarks
.conda/%/installed: %.yaml envs/requirements.txt
	rm -rf $(@D)
	$(CONDA) env create --quiet --yes --prefix "$(CURDIR)/$(@D)" --file $<
	touch $@

# make run STUDY=config/paper.yaml runs another study than the default. VERBOSE=1 shows Snakemake.
run: setup
	@$(BIN)/crossfold run $(if $(STUDY),--configfile $(STUDY)) --cores $(CORES) $(if $(VERBOSE),--verbose)

lint: setup-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	PATH="$$(cd $(BIN) && pwd):$$PATH" snakefmt --check $(SNAKEFILES)
	$(BIN)/snakemake --lint

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# PyTorch gets a directory of its own, so that the other targets run without it.
TORCH := $(abspath $(VENV))/neural/site-packages
$(TORCH)/installed: envs/requirements-neural.txt $(VENV)/installed
	rm -rf $(TORCH)
	$(BIN)/python $(INSTALL) --no-compile --target $(TORCH) --requirement $< \
		--constraint envs/requirements.txt
	touch $@

test-neural: setup-test $(TORCH)/installed
	PYTHONPATH=$(TORCH) $(BIN)/pytest -k "neural or sasrec or lightgcn" tests

# So does the sentence encoder. It needs Python 3.14, and its tests download a model of 23 MB.
ENCODER := $(abspath $(VENV))/encoder/site-packages
$(ENCODER)/installed: envs/requirements-encoder.txt $(VENV)/installed
	rm -rf $(ENCODER)
	$(BIN)/python $(INSTALL) --no-compile --no-deps --target $(ENCODER) --requirement $<
	touch $@

test-encoder: setup-test $(ENCODER)/installed
	PYTHONPATH=$(ENCODER) $(BIN)/pytest tests/encoder

# Needs root, Slurm and munge: see docs/development.md.
test-cluster: setup-test
	tests/cluster/with-slurm.sh $(BIN)/pytest -m cluster tests

# Needs conda on the PATH. Tests the conda deployment, and `lda` with gensim.
test-conda: setup-test .conda/crossfold/installed
	.conda/crossfold/bin/python $(INSTALL) --constraint envs/requirements.txt \
		--constraint envs/requirements-test.txt --editable . pytest pytest-xdist hypothesis
	.conda/crossfold/bin/pytest -m gensim tests/topics
	$(BIN)/pytest -m conda tests

# make bench DATA=directory measures on the real datasets; without it, on simulated ones.
bench: .conda/peers/installed .conda/rectools/installed .conda/neural/installed
	.conda/peers/bin/python $(INSTALL) $(EDITABLE)
	.conda/peers/bin/python -m benchmarks $(if $(DATA),--data $(DATA)) $(CASES)
