# Every target sets up its own environment: only Python 3.11+ and make are needed.
.DEFAULT_GOAL := report
.DELETE_ON_ERROR:

# Values reach commands through the environment, so that neither make nor the shell interprets them.
SETTINGS := DATA K LABEL OUT TEMPLATE ARGS
unexport $(SETTINGS)
MAKEOVERRIDES :=
$(foreach name,$(SETTINGS),$(eval export KT_$(name) := $$(value $(name))))

# An active conda environment is used only if it has what environment.yml installs.
IN_OUR_CONDA := $(shell cd "$${CONDA_PREFIX:-/nonexistent}/bin" 2>/dev/null && \
	test -x kmeans-toolkit -a -x jupyter-lab -a -x lint-imports && echo yes)
ifdef IN_OUR_CONDA
BIN := "$$CONDA_PREFIX"/bin
RUNTIME :=
ENVIRONMENT :=
else
BIN := .venv/bin
RUNTIME := .venv/runtime-installed
ENVIRONMENT := .venv/installed
endif

PYTHON ?= python3
PY := $(BIN)/python
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --no-deps
INSTALL := $(PY) $(PIP_INSTALL)
# Runs Python with ARGS appended: split at spaces and quotes, and otherwise as typed.
PY_WITH_ARGS = exec $(PY) -c 'import os, shlex, sys; sys.tracebacklimit = 0; \
	os.execv(sys.executable, [sys.executable, *sys.argv[1:], *shlex.split(os.environ["KT_ARGS"])])'
REPORTS := $(patsubst reports/%.yml,report-%,$(wildcard reports/*.yml))
COMPILE := $(PY) -m uv pip compile pyproject.toml --universal --python-version 3.11 \
	--no-header --no-annotate --quiet
COMPILE_ALL := $(COMPILE) --extra lab --extra dev

.PHONY: report reports $(REPORTS) test test-hosted test-spark test-postgres lab lint format bench lock

report: $(RUNTIME)
	@$(PY_WITH_ARGS) -m kmeans_toolkit report $${KT_DATA:+"$$KT_DATA"} $${KT_K:+"--k=$$KT_K"} \
		$${KT_LABEL:+"--label=$$KT_LABEL"} $${KT_OUT:+"--out=$$KT_OUT"} \
		$${KT_TEMPLATE:+"--template=$$KT_TEMPLATE"}

reports: $(REPORTS)

# The command decides what changed: only it knows which data and template a parameter file names.
$(REPORTS): report-%: $(RUNTIME)
	@exec $(PY) -m kmeans_toolkit report --if-changed --config "reports/$*.yml"

test: $(ENVIRONMENT)
	@$(PY_WITH_ARGS) -m pytest -n 2

# The same tests, on the older versions that a hosted notebook has.
test-hosted: PY := .venv-hosted/bin/python
test-hosted: .venv-hosted/installed
	@$(PY_WITH_ARGS) -m pytest -n 2

test-spark: $(ENVIRONMENT)
	$(INSTALL) -r requirements/spark.lock
	@$(PY_WITH_ARGS) -m pytest tests/spark

# Needs PostgreSQL's server programs. The tests start a server of their own.
test-postgres: $(ENVIRONMENT)
	@$(PY_WITH_ARGS) -m pytest tests/postgres

lab: $(ENVIRONMENT)
	@$(PY_WITH_ARGS) -m jupyterlab --FileContentsManager.preferred_dir=notebooks

lint: $(ENVIRONMENT)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(BIN)/lint-imports

format: $(ENVIRONMENT)
	$(PY) -m ruff check --fix-only .
	$(PY) -m ruff format .

bench: $(ENVIRONMENT)
	$(INSTALL) -r requirements/bench.lock -r requirements/spark.lock
	@$(PY_WITH_ARGS) -m benchmarks

lock: $(ENVIRONMENT)
	$(INSTALL) uv
	$(COMPILE_ALL) --output-file requirements/main.lock
	$(COMPILE_ALL) --constraint requirements/hosted.txt --output-file requirements/hosted.lock
	$(COMPILE) --group examples --constraint requirements/main.lock --output-file requirements/runtime.lock
	for extra in bench spark; do \
		cp requirements/$$extra.lock requirements/all.tmp && \
		$(COMPILE_ALL) --extra $$extra --constraint requirements/main.lock --output-file requirements/all.tmp && \
		grep -vxFf requirements/main.lock requirements/all.tmp > requirements/$$extra.lock || exit 1; \
	done
	rm requirements/all.tmp

.venv/bin/pip .venv-hosted/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "kmeans-toolkit needs Python 3.11 or newer, and $(PYTHON) is older or missing." \
		"Name another, as in: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(@:/bin/pip=)
	@$(@D)/python $(PIP_INSTALL) 'pip>=26' || true  # optional: it takes half the time of pip 23

# Compiling every module would double the wait for a first report, which imports few of them.
# Python compiles those on first use, and must be free to keep the result.
unexport PYTHONDONTWRITEBYTECODE
.venv/runtime-installed: requirements/runtime.lock pyproject.toml | .venv/bin/pip
	@echo "Installing the pinned packages in .venv; the first time takes up to a minute." >&2
	$(INSTALL) --no-compile -r requirements/runtime.lock --editable .
	@touch $@

.venv/installed: requirements/main.lock .venv/runtime-installed
	@echo "Adding JupyterLab and the development tools to .venv." >&2
	$(INSTALL) --no-compile -r requirements/main.lock
	@$(PY) -m compileall -qq -j 0 -x '/tests/' .venv/lib || true  # some packages hold files that do not compile
	@touch $@

.venv-hosted/installed: requirements/hosted.lock pyproject.toml | .venv-hosted/bin/pip
	.venv-hosted/bin/python $(PIP_INSTALL) -r requirements/hosted.lock --editable .
	@touch $@
