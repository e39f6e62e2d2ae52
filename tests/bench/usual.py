"""Times f0 at the usual settings beside NumPy, Polars, randompack and a plain write, all in this process."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import polars
import randompack

from timing import against, fresh, table
from wide import least_times, load_f0

N = 10**7
SHARES = [0.4, 0.3, 0.2, 0.1]
# For each variable, the same law in NumPy and in randompack.
LAWS = {
    "integer()": (lambda g: g.integers(0, 1000, N), lambda g: g.int(0, 999, size=N, dtype=numpy.int64)),
    "uniform()": (lambda g: g.random(N), lambda g: g.unif(N)),
    "normal()": (lambda g: g.standard_normal(N), lambda g: g.normal(N)),
    "exponential()": (lambda g: g.standard_exponential(N), lambda g: g.exp(N)),
    "lognormal()": (lambda g: g.lognormal(size=N), lambda g: g.lognormal(N)),
    "gamma(shape=2.5)": (lambda g: g.standard_gamma(2.5, N), lambda g: g.gamma(N, shape=2.5)),
    "weibull(shape=1.5)": (lambda g: g.weibull(1.5, N), lambda g: g.weibull(N, shape=1.5)),
    "beta(alpha=2, beta=5)": (lambda g: g.beta(2, 5, N), lambda g: g.beta(N, a=2, b=5)),
    "t(df=5)": (lambda g: g.standard_t(5, N), lambda g: g.t(N, nu=5)),
    "chisquare(df=5)": (lambda g: g.chisquare(5, N), lambda g: g.chi2(N, nu=5)),
    "binomial(trials=20, p=0.3)": (lambda g: g.binomial(20, 0.3, N), None),
    "poisson(mean=4)": (lambda g: g.poisson(4, N), None),
    "poisson(mean=1e6)": (lambda g: g.poisson(1e6, N), None),
    "negative_binomial(mean=10, size=2)": (lambda g: g.negative_binomial(2, 1 / 6, N), None),
    f"choice(values=[1, 2, 3, 4], weights={SHARES})": (lambda g: g.choice([1, 2, 3, 4], N, p=SHARES), None),
}
# For each variable, its values in NumPy and any `float_precision` of Polars.
FILES = {
    "integer()": (LAWS["integer()"][0], None),
    "uniform()": (LAWS["uniform()"][0], None),
    "normal()": (LAWS["normal()"][0], None),
    "normal(decimals=6)": (LAWS["normal()"][0], 6),
    "normal(sd=1e-7)": (lambda g: g.normal(0, 1e-7, N), None),
    "exponential(rate=1e-24)": (lambda g: g.exponential(1e24, N), None),
    f"integer(max={N - 1}, replace=false)": (lambda g: g.permutation(N), None),
    "integer(max=9999999999, replace=false)": (lambda g: g.choice(10**10, N, replace=False), None),
}


def plain_write(size: int, folder: Path) -> None:
    piece = memoryview(b"123\n" * 65536)
    with open(folder / "data", "wb", buffering=0) as file:
        for start in range(0, size, len(piece)):
            file.write(piece[: size - start])


def in_peer(generator: Any, draw: Any, _folder: Path) -> object:
    return draw(generator)


def with_polars(draw: Any, precision: int | None, folder: Path) -> None:
    frame = polars.DataFrame({"x": draw(numpy.random.default_rng(1))})
    frame.write_csv(folder / "data.csv", float_precision=precision)


def against_first(times: Mapping[str, float]) -> list[str]:
    return [against(seconds, next(iter(times.values()))) for seconds in times.values()]


def arrays(places: Mapping[str, Path]) -> None:
    f0, base, rows = load_f0(), places["tmpfs"], []
    for variable, draws in LAWS.items():
        entrants = {"f0": lambda _folder, variable=variable: f0.array(n=N, seed=1, variables=f"x={variable}")}
        for generator, draw in zip([numpy.random.default_rng(1), randompack.Rng()], draws, strict=True):
            if draw:
                entrants[type(generator).__name__] = partial(in_peer, generator, draw)
        rows.append([f"`{variable}`", *against_first(least_times(base, entrants, 7)), ""][:4])
    table(["10^7 values into a new array", "f0", "NumPy", "randompack"], rows)

    calls = {
        "`numpy.random.default_rng(seed).normal(size=100)`": lambda seed: numpy.random.default_rng(seed).normal(
            size=100
        ),
        '`array(n=100, distribution="normal", seed=seed)`': lambda seed: f0.array(
            n=100, distribution="normal", seed=seed
        ),
        "`lists(n=5)`, as lib.py calls it": lambda _seed: f0.lists(n=5),
    }
    entrants = {name: lambda _folder, call=call: list(map(call, range(1000))) for name, call in calls.items()}
    table(
        ["1,000 small calls", "Time"], map(list, zip(calls, against_first(least_times(base, entrants, 9)), strict=True))
    )


def files(places: Mapping[str, Path]) -> None:
    f0, base, rows = load_f0(), places["tmpfs"], []
    for variable, (draw, precision) in FILES.items():
        ours = partial(f0.run, n=N, seed=1, variables=f"x={variable}")
        times = least_times(base, {"f0": ours, "peer": partial(with_polars, draw, precision)}, 5)
        rows.append([f"`{variable}`", *against_first(times)])
    table(["CSV of 10^7 values, on tmpfs", "f0", "NumPy + Polars"], rows)

    rows = []
    for name, params in {
        "CSV, 3 columns of integers": {"n": N, "columns": "a,b,c"},
        "CSV, 8 columns of integers": {"n": N // 2, "columns": "a,b,c,d,e,f,g,h"},
        "npy, integers": {"n": 3 * N, "format": "npy"},
        "npy, uniform values": {"n": 3 * N, "format": "npy", "distribution": "uniform"},
    }.items():
        ours = partial(f0.run, seed=1, **params)
        ours(folder := fresh(base))
        size = next(folder.glob("data.*")).stat().st_size
        rows.append([name, *against_first(least_times(base, {"plain": partial(plain_write, size), "f0": ours}, 9))])
    table(["On tmpfs", "Writing as many bytes", "f0"], rows)
