"""Timing in turns, and tables."""

import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

Work = Callable[[Path], object]


def sh(command: str, folder: Path) -> str:
    """Runs a shell command, and returns its stderr."""
    done = subprocess.run(
        command, shell=True, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(f"`{command}` failed:\n{done.stderr}")
    return done.stderr


def timed(work: str | Work, folder: Path) -> float:
    start = time.perf_counter()
    if isinstance(work, str):
        sh(work, folder)
    else:
        work(folder)
    return time.perf_counter() - start


def fresh(base: Path) -> Path:
    shutil.rmtree(base / "round", ignore_errors=True)
    (base / "round").mkdir()
    return base / "round"


def race(base: Path, entrants: Mapping[str, str | Work], rounds: int, empty: bool = True) -> dict[str, float]:
    """Each entrant's median time. They take shuffled turns, so that a slow spell of the machine hits them all."""
    times: dict[str, list[float]] = {name: [] for name in entrants}
    order = random.Random(1)
    for _ in range(rounds):
        for name, work in order.sample(list(entrants.items()), len(entrants)):
            times[name].append(timed(work, fresh(base) if empty else base))
    fresh(base)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def against(seconds: float, baseline: float) -> str:
    shown = f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.3f} s" if seconds < 10 else f"{seconds:.1f} s"
    return f"{shown} ({seconds / baseline:.2f}x)"


def table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
