"""Guards of f0's speed. They count instructions, since times depend on the machine and its load."""

import os
import re
from pathlib import Path

import pytest

from products import F0, LIBRARY, REPO, run

# The counts for a million values are in docs/performance.md.
MOST_IN_FILES = {"": 15_000_000, "--columns=a,b,c,d": 47_000_000, "--distribution=normal": 205_000_000}
MOST_IN_ARRAYS = {"distribution normal": 51_000_000, "distribution poisson mean 4": 33_000_000}


def instructions(folder, command):
    """On one core f0 has no threads that wait for each other, so the count is repeatable.

    Valgrind hides AVX-512, so f0 takes the same code on every processor that has AVX2.
    """
    assert "avx2" in Path("/proc/cpuinfo").read_text().split(), "the bounds are for x86-64 with AVX2"
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    profile = folder / "profile"
    run(*one_core, "valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}", *command, cwd=folder)
    return int(re.search(r"^summary: (\d+)$", profile.read_text(), re.MULTILINE)[1])


def in_a_file(folder, flags):
    """For a million values, without start-up."""
    rows = 1_000_000 // (flags.count(",") + 1)
    few, many = (instructions(folder, [F0, "-o", "out", f"-n{n}", "--seed=1", *flags.split()]) for n in (21, rows + 21))
    return many - few


def in_an_array(folder, params):
    """For a million values, without start-up."""
    # Printing the values would take far longer than making them.
    (folder / "quiet.h").write_text("#include <stdio.h>\n#define printf(...) 0\n")
    source = REPO / "docs/examples/values.c"
    run("cc", "-O1", "-include", "quiet.h", "-I", REPO / "include", source, "-o", "values", "-ldl", cwd=folder)
    few, many = (instructions(folder, ["./values", LIBRARY, "n", n, *params.split()]) for n in ("1", "1000001"))
    return many - few


@pytest.mark.parametrize("flags", MOST_IN_FILES)
def test_f0_needs_few_instructions_for_a_million_values(tmp_path, flags):
    assert 1_000_000 < in_a_file(tmp_path, flags) <= MOST_IN_FILES[flags]


@pytest.mark.parametrize("params", MOST_IN_ARRAYS)
def test_so_does_an_array(tmp_path, params):
    assert 1_000_000 < in_an_array(tmp_path, f"seed 1 {params}") <= MOST_IN_ARRAYS[params]


def test_the_slower_generator_breaks_the_bounds(tmp_path):
    assert in_a_file(tmp_path, "--algorithm=chacha20") > MOST_IN_FILES[""]
    assert in_an_array(tmp_path, "distribution normal algorithm chacha20") > MOST_IN_ARRAYS["distribution normal"]
