PYTHON ?= python3
SPECTRA ?= ../shared/spectra
# auto: the machine's QGIS, else conda-forge's in .qgis. Also: system, conda, or several.
QGIS ?= auto

BIN := .venv/bin
ENGINE := $(BIN)/plastic-mapper

.PHONY: demo test lint test-engine test-plugin qgis screenshot model bench package wheels

demo: $(ENGINE)
	rm -rf demo
	$(ENGINE) demo --out demo

test: lint test-engine test-plugin

lint: $(ENGINE)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/bandit --quiet --recursive plastic_mapper
	$(BIN)/flake8 --select QGS101,QGS102,QGS103,QGS104,QGS107,QGS108,QGS4 plastic_mapper/plugin

test-engine: $(ENGINE)
	$(BIN)/pytest tests/engine

test-plugin: $(ENGINE) build/wheels
	for each in $(QGIS); do QGIS=$$each scripts/with-qgis pytest tests/plugin || exit 1; done

package: $(ENGINE)
	rm -rf dist
	$(BIN)/python scripts/package.py dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

# All that "Set up the engine" needs without internet, for this system and version of Python.
wheels: build/wheels
build/wheels: pyproject.toml | $(ENGINE)
	rm -rf $@
	$(BIN)/pip download --quiet --only-binary :all: --dest $@.partial . uv torch==2.13.0
	mv $@.partial $@

qgis: demo
	$(BIN)/python scripts/make_profile.py build/profile
	QGIS=$(QGIS) scripts/with-qgis qgis --profiles-path build/profile --code scripts/open_demo.py

SHOTS := $(CURDIR)/build/screenshot
screenshot: build/wheels
	rm -rf $(SHOTS)
	$(BIN)/python scripts/make_profile.py $(SHOTS) --empty
	QGIS=$(QGIS) ZIP=$$($(BIN)/python scripts/package.py $(SHOTS)) WHEELS=$(CURDIR)/build/wheels \
		SCREENSHOTS=$(SHOTS) PLASTIC_MAPPER_HOME=$(SHOTS)/engine \
		xvfb-run -a -s "-screen 0 1440x900x24" scripts/with-qgis qgis \
		--profiles-path $(SHOTS) --code scripts/drive_dock.py
	cp $(addprefix $(SHOTS)/,setup.png totals.png review.png crew.png change.png) docs

# Two trainings side by side: the model that ships, and a twin that the scores can be fair to.
TRAIN = OMP_NUM_THREADS=1 $(ENGINE) train --spectra $(SPECTRA) --device cpu --overwrite
model: $(ENGINE)
	$(TRAIN) --hold-out --out build/held-out-twin.safetensors --json >/dev/null & \
	$(TRAIN) --out build/new-model.safetensors && wait $$!
	$(ENGINE) evaluate --spectra $(SPECTRA) --model build/held-out-twin.safetensors \
		--record-in build/new-model.safetensors
	mv build/new-model.safetensors models/plastic-swir60.safetensors

bench: $(ENGINE)
	$(BIN)/python -m benchmarks.whole_commands $(CASES)
	$(BIN)/python -m benchmarks.change
	$(BIN)/python -m benchmarks.network

$(ENGINE): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"The engine needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
