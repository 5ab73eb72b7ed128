export PATH := $(CURDIR)/.venv/bin:$(PATH)

RUN_PACKAGES := gcc libc6-dev libegl1 libgl1 libgl1-mesa-dri fonts-dejavu-core \
	libfreenect0.5 libopenhmd0 libopenni2-0 libusb-1.0-0
TEST_PACKAGES := fonts-lohit-deva fonts-noto-color-emoji fonts-tlwg-loma-otf fonts-wqy-microhei \
	chromium g++ git iproute2 libfreenect-bin libfreenect-dev liblo-tools \
	libopenni2-dev libxss1 nftables pulseaudio pulseaudio-utils systemd \
	vde-switch vde-wirefilter xdotool xvfb
WINDOWS_PACKAGES := gcc-mingw-w64-x86-64-win32 g++-mingw-w64-x86-64-win32 wine wine64 xauth
WINDOWS_PYTHONS := 3.11 3.12 3.13
WINE_PYTHON := 3.12
# openni comes as source, and needs wheel and a newer setuptools than a new environment has.
BUILD_TOOLS := cmake cython cython-cmake ninja numpy scikit-build-core setuptools wheel
SOURCES := $(shell find core plugins pipelines -name __pycache__ -prune -o -type f -print)
INSTALL := .venv/bin/python -m pip install --quiet --constraint constraints.txt
INSTALL_SELF := $(INSTALL) --no-build-isolation --config-settings build-dir=build --editable
# As in a worker, numpy gets one thread: a pool's idle ones would spin against the other tests.
PYTEST := OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --numprocesses 3 --dist worksteal

.PHONY: run test test-slow test-all test-windows windows-wheel windows-packages
.PHONY: monado soak fuzz sanitize release-check lint bench weights docs setup clean run-packages test-packages

run: setup
	@if [ -n "$$DISPLAY" ]; then \
		.venv/bin/pipe run kinect-table.toml; \
	else \
		.venv/bin/pipe run kinect-table.toml --headless --for 3 --snapshot out && \
		echo "There is no display, so the table ran headless. Its picture is out/window.png"; \
	fi

test: setup test-packages .venv/.dev
	$(PYTEST) -m "not slow and not soak"

test-slow: setup test-packages .venv/.dev
	$(PYTEST) -m "slow and not soak"

test-all: test test-slow

windows-wheel: windows-packages .venv/.dev
	scripts/windows/wheel $(WINDOWS_PYTHONS)

build/windows/.installed: .venv/.dev $(SOURCES) | test-packages windows-packages
	scripts/windows/wheel $(WINE_PYTHON)
	scripts/windows/with-wine scripts/windows/install $(WINE_PYTHON)
	@touch $@

# TESTS chooses among them, as pytest's arguments do.
test-windows: build/windows/.installed
	OPENBLAS_NUM_THREADS=1 scripts/windows/with-wine \
		wine build/windows/venv$(WINE_PYTHON)/Scripts/python.exe \
		-m pytest --numprocesses 4 --dist worksteal $(TESTS)

monado:
	scripts/monado

soak: setup test-packages .venv/.dev
	$(PYTEST) tests/soak -rP
	$(PYTEST) -m soak
	SWEEP=10 .venv/bin/pytest tests/haptics/test_proxy.py --numprocesses 2

fuzz: setup .venv/.dev
	FUZZ_CASES=$(or $(CASES),5000) FUZZ_SEED=$(or $(SEED),$$(date +%s)) \
		.venv/bin/pytest tests/test_fuzz.py -rP --numprocesses 2

sanitize: setup test-packages .venv/.dev
	scripts/sanitize

release-check: setup test-packages .venv/.dev
	PYTHONS="$(PYTHONS)" .venv/bin/pytest tests/release
	$(MAKE) test-windows TESTS="-m '' tests/test_systems.py"

lint: .venv/.dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/mypy --platform win32 --cache-dir .mypy_cache/windows core/sensepipe/platform/windows/*.py
	.venv/bin/cython-lint ext/*.pyx ext/*.pxd ext/platform/*.pyx ext/platform/*.pxd ext/haptics/*.pyx ext/haptics/*.pxd ext/surface/*
	@# -S leaves out the editable install, which makes the whole checkout look like one package.
	PYTHONPATH=core:plugins:$$(echo .venv/lib/*/site-packages) .venv/bin/python -S .venv/bin/lint-imports

bench: setup test-packages .venv/.bench build/peers build/mediapipe
	@for name in $(or $(ONLY),peers systems table scene materials animation loading window warp timing ending tracker surface accuracy face color_people sandbox touch servo physics blocks headset throwing phone sound reload network); do \
		echo; echo "bench/$$name.py"; .venv/bin/python bench/$$name.py || exit; \
	done

build/peers: bench/contest/requirements.txt | setup
	.venv/bin/python -m venv $@
	$@/bin/pip install --quiet --requirement $<
	@touch $@

# It needs numpy 1. It has no wheel for Python 3.13, where bench/face.py leaves it out.
build/mediapipe: | setup
	.venv/bin/python -m venv $@
	$@/bin/pip install --quiet mediapipe==0.10.21 || rm -rf $@

weights: .venv/.training
	$(MAKE) -j2 -C training $(ONLY)

docs: setup .venv/.dev
	.venv/bin/pipe nodes --markdown > docs/nodes.md
	.venv/bin/python scripts/api_reference.py

setup: .venv/.built
	@.venv/bin/python -m compileall -q core plugins pipelines  # or each worker might, at each start

clean:
	rm -rf .venv build dist out

run-packages:
	@scripts/system-packages $(RUN_PACKAGES) $$(scripts/make-venv --packages)

test-packages:
	@scripts/system-packages $(TEST_PACKAGES)

windows-packages:
	@scripts/system-packages $(WINDOWS_PACKAGES)

.venv/.built: pyproject.toml constraints.txt $(wildcard ext/* ext/*/*) | run-packages
	@[ -x .venv/bin/pip ] || scripts/make-venv
	@echo "Installing Python packages into .venv, and building the Cython modules"
	@$(INSTALL) $(BUILD_TOOLS)
	@$(INSTALL_SELF) '.[kinect]'
	@touch $@

.venv/.dev .venv/.bench .venv/.training: .venv/.%: .venv/.built
	@echo "Installing the $* packages into .venv"
	@$(INSTALL_SELF) '.[$*]'
	@touch $@
