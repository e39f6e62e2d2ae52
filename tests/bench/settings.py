"""Random settings for f0, each with the calls that give the same law in NumPy and randompack."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy

# It takes a generator of that library and a number of values.
Draw = Callable[[Any, int], Any]


class Variable(NamedTuple):
    distribution: str
    params: dict[str, Any]
    in_numpy: Draw
    in_randompack: Draw | None = None

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self.params.items())
        return f"{self.distribution}({arguments})"


class Setting(NamedTuple):
    rows: int
    variables: list[Variable]
    decimals: int | None

    def params(self) -> dict[str, Any]:
        variables = ", ".join(f"c{number}={variable}" for number, variable in enumerate(self.variables))
        return {"n": self.rows, "seed": 1, "variables": variables, "decimals": self.decimals}

    def __str__(self) -> str:
        kinds = list(dict.fromkeys(map(str, self.variables)))
        what = kinds[0] if len(kinds) == 1 else "mixed: " + " ".join(one.distribution for one in self.variables)
        rounding = "" if self.decimals is None else f", decimals={self.decimals}"
        return f"{self.rows:.0e} x {len(self.variables)} {what[:90]}{rounding}"


def between(chance: random.Random, least_exponent: float, most_exponent: float) -> float:
    return float(f"{10 ** chance.uniform(least_exponent, most_exponent):.3g}")


def magnitude(chance: random.Random) -> float:
    return between(chance, *chance.choice([(-3, 3), (-25, 25), (-300, 300)]))


def integer(chance: random.Random) -> Variable:
    span = int(between(chance, 0, chance.choice([3.6, 18.9])))
    low = chance.choice([0, 1, -span // 2])
    high = low + span
    in_randompack = lambda g, n: g.int(low, high, size=n, dtype=numpy.int64)  # noqa: E731
    return Variable("integer", {"min": low, "max": high}, lambda g, n: g.integers(low, high + 1, n), in_randompack)


def sample(chance: random.Random, rows: int) -> Variable:
    size = chance.choice([rows, int(rows * between(chance, 0.1, 10))])
    params = {"max": size - 1, "replace": "false"}
    return Variable("integer", params, lambda g, n: g.permutation(n) if n == size else g.choice(size, n, replace=False))


def uniform(chance: random.Random) -> Variable:
    high = magnitude(chance)
    low = chance.choice([0, -high])
    params = {"low": low, "high": high}
    return Variable("uniform", params, lambda g, n: g.uniform(low, high, n), lambda g, n: g.unif(n, a=low, b=high))


def normal(chance: random.Random) -> Variable:
    sd = magnitude(chance)
    mean = chance.choice([0, 5 * sd])
    params = {"mean": mean, "sd": sd}
    return Variable("normal", params, lambda g, n: g.normal(mean, sd, n), lambda g, n: g.normal(n, mu=mean, sigma=sd))


def exponential(chance: random.Random) -> Variable:
    rate = magnitude(chance)
    draws = (lambda g, n: g.exponential(1 / rate, n), lambda g, n: g.exp(n, scale=1 / rate))
    return Variable("exponential", {"rate": rate}, *draws)


def lognormal(chance: random.Random) -> Variable:
    sdlog = between(chance, -2, 1.3)
    draws = (lambda g, n: g.lognormal(0, sdlog, n), lambda g, n: g.lognormal(n, mu=0, sigma=sdlog))
    return Variable("lognormal", {"sdlog": sdlog}, *draws)


def gamma(chance: random.Random) -> Variable:
    shape, scale = between(chance, -2, 4), magnitude(chance)
    draws = (lambda g, n: g.gamma(shape, scale, n), lambda g, n: g.gamma(n, shape=shape, scale=scale))
    return Variable("gamma", {"shape": shape, "scale": scale}, *draws)


def weibull(chance: random.Random) -> Variable:
    shape = between(chance, -1, 2)
    return Variable(
        "weibull", {"shape": shape}, lambda g, n: g.weibull(shape, n), lambda g, n: g.weibull(n, shape=shape)
    )


def beta(chance: random.Random) -> Variable:
    a, b = between(chance, -1.5, 3), between(chance, -1.5, 3)
    return Variable("beta", {"alpha": a, "beta": b}, lambda g, n: g.beta(a, b, n), lambda g, n: g.beta(n, a=a, b=b))


def t(chance: random.Random) -> Variable:
    df = between(chance, -0.5, 3)
    return Variable("t", {"df": df}, lambda g, n: g.standard_t(df, n), lambda g, n: g.t(n, nu=df))


def chisquare(chance: random.Random) -> Variable:
    df = between(chance, -0.5, 3)
    return Variable("chisquare", {"df": df}, lambda g, n: g.chisquare(df, n), lambda g, n: g.chi2(n, nu=df))


def binomial(chance: random.Random) -> Variable:
    trials, p = int(between(chance, 0, chance.choice([2, 12]))), between(chance, -3, 0)
    return Variable("binomial", {"trials": trials, "p": p}, lambda g, n: g.binomial(trials, p, n))


def poisson(chance: random.Random) -> Variable:
    mean = between(chance, -1, chance.choice([2, 12]))
    return Variable("poisson", {"mean": mean}, lambda g, n: g.poisson(mean, n))


def negative_binomial(chance: random.Random) -> Variable:
    mean, size = between(chance, -1, chance.choice([2, 9])), between(chance, -1, 2)
    params = {"mean": mean, "size": size}
    return Variable("negative_binomial", params, lambda g, n: g.negative_binomial(size, size / (size + mean), n))


def choice(chance: random.Random) -> Variable:
    count = int(between(chance, 0.4, 3))
    values = chance.choice([list(range(count)), [f"arm{number}" for number in range(count)]])
    weights = [chance.randint(1, 9) for _ in values]
    shares = numpy.array(weights) / sum(weights)
    return Variable("choice", {"values": values, "weights": weights}, lambda g, n: g.choice(values, n, p=shares))


CONTINUOUS = [uniform, normal, exponential, lognormal, gamma, weibull, beta, t, chisquare]
FAMILIES = [integer, integer, *CONTINUOUS, binomial, poisson, negative_binomial, choice]


def random_setting(chance: random.Random, values: int) -> Setting:
    width = min(values, chance.choice([1, 1, chance.randint(2, 20)]))
    rows = values // width
    if width == 1 and chance.random() < 0.08:
        return Setting(rows, [sample(chance, rows)], None)
    is_mixed = chance.random() < 0.5
    families = chance.choices(FAMILIES, k=width if is_mixed else 1)
    variables = [family(chance) for family in families] * (1 if is_mixed else width)
    is_rounded = set(families) & set(CONTINUOUS) and chance.random() < 0.4
    return Setting(rows, variables, chance.randint(1, 15) if is_rounded else None)
