PYTHON ?= python3
VENV ?= .venv
WORKSPACE ?= workspace
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# On Linux, PyPI's torch brings gigabytes of CUDA. With no GPU and no index of your own, the CPU build comes first.
CPU_TORCH = if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi > /dev/null && ! $(BIN)/pip config list | grep -q index; \
	then $(BIN)/pip install -q -c constraints.txt --retries 1 --index-url https://download.pytorch.org/whl/cpu torch || true; fi
TYPED = build/typed

.PHONY: run test lint corpus

run: $(VENV)/.installed
	$(BIN)/fangji run -w "$(WORKSPACE)"

test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

# mypy and import-linter cannot follow setuptools' package-dir, so they read a tree of links shaped like the wheel.
lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(TYPED) && mkdir -p $(TYPED)/fangji
	ln -s $(foreach path,$(wildcard app/*) clinic companions flows models normalization_rules plumbing tasks tools warehouse,"$(CURDIR)/$(path)") $(TYPED)/fangji
	MYPYPATH=$(TYPED) $(BIN)/mypy $(TYPED)/fangji benchmarks
	PYTHONPATH=$(TYPED) $(BIN)/lint-imports --no-cache

corpus: $(VENV)/.installed
	@test -n "$(DATA)" || { echo "Usage: make corpus DATA=dir [WORKSPACE=dir] [SITE=url]" >&2; exit 2; }
	$(BIN)/fangji init "$(WORKSPACE)" --data "$(DATA)" $(if $(SITE),--site "$(SITE)")
	$(BIN)/fangji rebuild -w "$(WORKSPACE)"

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	@$(CPU_TORCH)
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	@$(CPU_TORCH)
	$(BIN)/pip install -q -c constraints.txt -e ".[dev,dask]"
	touch $(VENV)/.installed $@
