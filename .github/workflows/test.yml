# The tests and the release archive on each real system. .ci/run has all other checks.
name: Test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup default 1.95
      - name: Install micromamba, with which the archive gets an old glibc
        if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - name: Let the tests mount a small disk
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo test --locked
      - run: .ci/release
      - uses: actions/upload-artifact@v4
        with:
          name: fgdb-${{ runner.os }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.whl
            target/dist/*.zip
