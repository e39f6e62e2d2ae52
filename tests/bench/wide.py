"""Times f0 at random settings beside NumPy, Polars and randompack, all in this process, and lists the worst first.

BENCH_SEED draws the same settings again, and BENCH_SETTINGS says how many there are of each size.
"""

import os
import random
import shutil
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy
import polars
import randompack

import fgdb
from settings import Setting, random_setting
from timing import fresh, table

# A setting with more text than this gets fewer rows.
MOST_BYTES = 1_500_000_000
SHOWN = 8
Entrants = Mapping[str, Callable[[Path], object]]


def load_f0() -> fgdb.NativeBlock:
    return fgdb.load(Path(shutil.which("f0") or "f0").with_name("libf0_plugin.so"))


def least_times(base: Path, entrants: Entrants, rounds: int) -> dict[str, float]:
    """The entrants take turns. Freeing a result is not timed."""
    times = dict.fromkeys(entrants, float("inf"))
    for _ in range(rounds):
        for name, work in entrants.items():
            folder = fresh(base)
            start = time.perf_counter()
            result = work(folder)
            times[name] = min(times[name], time.perf_counter() - start)
            del result
    return times


def numpy_table(setting: Setting) -> dict[str, Any]:
    generator = numpy.random.default_rng(1)
    return {f"c{number}": one.in_numpy(generator, setting.rows) for number, one in enumerate(setting.variables)}


def rounded(setting: Setting, columns: list[Any]) -> list[Any]:
    if setting.decimals is None:
        return columns
    with numpy.errstate(all="ignore"):
        return [one.round(setting.decimals, out=one) if one.dtype == float else one for one in columns]


def array_entrants(f0: fgdb.NativeBlock, setting: Setting) -> Entrants:
    def with_randompack(_folder: Path) -> object:
        generator = randompack.Rng()
        generator.seed(1)
        return rounded(setting, [draw(generator, setting.rows) for draw in draws if draw])

    params, draws = setting.params(), [one.in_randompack for one in setting.variables]
    entrants = {
        "f0": lambda _folder: f0.table(**params),
        "NumPy": lambda _folder: rounded(setting, list(numpy_table(setting).values())),
    }
    return entrants | ({"randompack": with_randompack} if all(draws) else {})


def csv_entrants(f0: fgdb.NativeBlock, setting: Setting) -> Entrants:
    def with_polars(folder: Path) -> None:
        polars.DataFrame(numpy_table(setting)).write_csv(folder / "data.csv", float_precision=setting.decimals)

    params = setting.params()
    return {"f0": lambda folder: f0.run(folder, **params), "NumPy": with_polars}


def npy_entrants(f0: fgdb.NativeBlock, setting: Setting) -> Entrants:
    def with_numpy(folder: Path) -> None:
        columns = rounded(setting, list(numpy_table(setting).values()))
        numpy.save(folder / "data.npy", columns[0] if len(columns) == 1 else numpy.rec.fromarrays(columns))

    params = setting.params()
    return {"f0": lambda folder: f0.run(folder, format="npy", **params), "NumPy": with_numpy}


def usable_setting(f0: fgdb.NativeBlock, chance: random.Random, values: int, base: Path) -> Setting:
    """f0 refuses a few settings, such as too few decimals for a uniform range."""
    while True:
        setting = random_setting(chance, values)
        try:
            f0.run(folder := fresh(base), **setting.params() | {"n": min(setting.rows, 100)})
        except fgdb.Error:
            continue
        row_bytes = (folder / "data.csv").stat().st_size // 100 + 1
        return setting._replace(rows=min(setting.rows, MOST_BYTES // row_bytes))


def report(title: str, results: list[tuple[Setting, dict[str, float]]]) -> None:
    def gain(times: dict[str, float], peer: str = "NumPy") -> float:
        return times[peer] / times["f0"]

    results.sort(key=lambda result: gain(result[1]))
    rows = []
    for setting, times in results[:SHOWN]:
        over_randompack = f"{gain(times, 'randompack'):.2f}x" if "randompack" in times else ""
        rows.append([str(setting), f"{times['f0'] * 1000:.3g} ms", f"{gain(times):.2f}x", over_randompack])
    medians = []
    for peer in ("NumPy", "randompack"):
        gains = [gain(times, peer) for _, times in results if peer in times]
        medians.append(f"{statistics.median(gains):.2f}x" if gains else "")
    rows.append([f"The median of all {len(results)}", "", *medians])
    table([title, "f0", "Faster than NumPy (+ Polars)", "Faster than randompack"], rows)


def wide(places: Mapping[str, Path]) -> None:
    seed = int(os.environ.get("BENCH_SEED", random.randrange(10**6)))
    count = int(os.environ.get("BENCH_SETTINGS", 40))
    print(f"BENCH_SEED={seed}\n")
    f0, chance, base = load_f0(), random.Random(seed), places["tmpfs"]
    # The powers of ten of the number of values, how many settings have such a size, and the rounds of each.
    for least, most, settings_count, rounds in [(1, 4, count, 15), (4, 7, count, 5), (7, 7, count, 2), (8, 8, 2, 1)]:
        sizes = [int(10 ** chance.uniform(least, most)) for _ in range(settings_count)]
        settings = [usable_setting(f0, chance, values, base) for values in sizes]
        for name, entrants in {"Arrays": array_entrants, "CSV": csv_entrants, "npy": npy_entrants}.items():
            results = [(setting, least_times(base, entrants(f0, setting), rounds)) for setting in settings]
            report(f"{name} of 10^{least}{f' to 10^{most}' if most > least else ''} values", results)
