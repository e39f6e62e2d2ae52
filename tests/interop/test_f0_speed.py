"""Guards of f0's speed. They count instructions, since times depend on the machine and its load."""

import os
import re
from pathlib import Path

from products import F0, run

# The count is 13.4 million.
MOST_INSTRUCTIONS = 15_000_000


def instructions_for_a_million_values(folder, *options):
    """Start-up is left out. On one core f0 has no threads that wait for each other, so the count is repeatable."""
    assert "avx2" in Path("/proc/cpuinfo").read_text().split(), "the bound is for x86-64 with AVX2"
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    counts = []
    for values in (1, 1_000_001):
        profile = folder / f"profile-{values}"
        valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}"]
        run(*one_core, *valgrind, F0, "-o", folder / f"out-{values}", "-n", str(values), "--seed", "1", *options)
        counts.append(int(re.search(r"^summary: (\d+)$", profile.read_text(), re.MULTILINE)[1]))
    return counts[1] - counts[0]


def test_f0_needs_few_instructions_for_a_million_values(tmp_path):
    # Valgrind hides AVX-512, so f0 takes the same code on every processor that has AVX2.
    assert 1_000_000 < instructions_for_a_million_values(tmp_path) <= MOST_INSTRUCTIONS


def test_the_slower_generator_breaks_the_bound_on_instructions(tmp_path):
    assert instructions_for_a_million_values(tmp_path, "--algorithm", "chacha20") > MOST_INSTRUCTIONS
