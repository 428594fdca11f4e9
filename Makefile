# `make run PYTHON=python3.13` picks the interpreter, and later calls keep it.
BIN := .venv/bin
READY := .venv/.ready
# An older release with a wheel is better than a newer one that has to be compiled.
INSTALL := -m pip install --quiet --prefer-binary
ADD_COUNTER = $(@D)/bin/python $(INSTALL) --editable ".[sat]" 2>/dev/null || \
    echo 'Going on without the optional model counter; pip install ".[sat]" says why.'
PYTEST := $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal
WINE := sh scripts/wine

.PHONY: run test quick lint bench pictures libraries app wine wine-app

run: $(READY)
	$(BIN)/bethelab

# The kernels are compiled first, or every worker would compile them all.
test: $(READY)
	$(BIN)/bethelab-cli precompile
	$(PYTEST)

# The model, BP and exact answers against their oracles, the window's main job, and the tutorial.
quick: $(READY)
	$(PYTEST) @tests/quick.txt

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY="sweeps exact"` runs some of them.
bench: .venv-bench/.ready
	.venv-bench/bin/python -m benchmarks $(ONLY)

pictures: $(READY)
	$(BIN)/python scripts/pictures.py

# The self-contained application and its installer, in dist/.
app: .venv-app/.ready
	.venv-app/bin/python installers/build.py

# The commands, exports, a sweep on two workers and the quick tests, with Windows Python.
wine: .venv-wine/.ready
	$(WINE) python -P installers/check.py
	$(WINE) python -m pytest -q @tests/quick.txt @tests/portability.txt

# The Windows application: built, installed and tried under wine.
wine-app: .venv-app/.ready .venv-wine/.ready
	$(WINE) python installers/build.py folder
	$(WINE) "$$(.venv-app/bin/python installers/build.py installer win32)" /S
	WINEPATH= $(WINE) .venv-wine/prefix/drive_c/users/*/AppData/Local/Programs/Bethe*/bethelab-cli.exe \
	    -P installers/check.py

libraries:
	@sh scripts/qt-libraries

.venv/pyvenv.cfg .venv-app/pyvenv.cfg .venv-bench/pyvenv.cfg: libraries
	@sh scripts/environment $(@D)

$(READY): pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python $(INSTALL) --editable ".[dev]"
	@$(ADD_COUNTER)
	touch $@

.venv-app/.ready: pyproject.toml .venv-app/pyvenv.cfg
	.venv-app/bin/python $(INSTALL) --editable ".[app,video]"
	@$(ADD_COUNTER)
	touch $@

.venv-wine/.ready: pyproject.toml scripts/wine
	$(WINE) install
	touch $@

# The peers have an environment of their own. With its dependencies PGMax would bring TensorFlow.
.venv-bench/.ready: pyproject.toml benchmarks/peers.txt .venv-bench/pyvenv.cfg
	.venv-bench/bin/python $(INSTALL) --editable ".[sat]" --requirement benchmarks/peers.txt
	.venv-bench/bin/python $(INSTALL) --no-deps pgmax==0.6.1
	touch $@
