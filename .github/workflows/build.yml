name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  whole-suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - run: sudo sh scripts/qt-libraries
      - run: make lint test

  application:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, extras: ",sat" }
          - { os: windows-2025, extras: "" }
          - { os: macos-15, extras: ",sat" }
          - { os: macos-15-intel, extras: "" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        run: sudo sh scripts/qt-libraries
      - if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress
          printf '%s\n' 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - run: python -m pip install --prefer-binary ".[app,video${{ matrix.extras }}]" hypothesis pandas pytest pytest-qt
      - name: Test
        env:
          # Off screen, Qt finds no fonts on Windows by itself.
          QT_QPA_FONTDIR: ${{ runner.os == 'Windows' && 'C:\Windows\Fonts' || '' }}
        run: python -m pytest -q @tests/quick.txt @tests/portability.txt
      - name: Try the wheel
        run: python -P installers/check.py
      - name: Build
        run: python installers/build.py
      - name: Install the application, and try it
        run: |
          case $RUNNER_OS in
            Linux) sudo apt-get install -y ./dist/*.deb; folder=/opt/bethelab ;;
            Windows) "$(echo dist/*-setup.exe)" //S; folder="$LOCALAPPDATA/Programs/Bethe Lab" ;;
            macOS) hdiutil attach dist/*.dmg; folder="/Volumes/Bethe Lab/Bethe Lab.app/Contents/MacOS" ;;
          esac
          "$folder/bethelab-cli" -P installers/check.py
      - uses: actions/upload-artifact@v4
        with:
          name: bethelab-${{ matrix.os }}
          path: dist/bethelab-*
          if-no-files-found: error

  # The kernels use numba's internals, so pyproject.toml admits only releases that have been tried.
  # When the newest passes and is past that limit, the limit can rise.
  numba:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        numba: ["numba==0.61.2", "numba"]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: sudo sh scripts/qt-libraries
      - run: python -m pip install --prefer-binary --editable ".[dev]"
      - run: python -m pip install --upgrade "${{ matrix.numba }}"
      - run: bethelab-cli precompile
      - run: python -m pytest -q --numprocesses auto @tests/quick.txt @tests/portability.txt tests/bp tests/sampling
      - name: Say whether the limit can rise
        run: |
          version=$(python -c 'import numba; print(numba.__version__)')
          python -m pip check | grep '^bethelab .*numba' || exit 0
          echo "::error::numba $version passes. Raise the limit in pyproject.toml."
          exit 1
