"""f0's values against SciPy. The seeds are fixed, so each test has the same result every time."""

import itertools
from collections import Counter

import numpy
import pytest
from scipy import stats

from products import F0, run

LEAST_P = 0.001
LAWS = {
    "uniform(low=-2, high=3)": stats.uniform(-2, 5),
    "normal(mean=10, sd=0.5)": stats.norm(10, 0.5),
    "exponential(rate=4)": stats.expon(scale=0.25),
    "lognormal(meanlog=1, sdlog=2)": stats.lognorm(2, scale=numpy.e),
    **{f"gamma(shape={shape}, scale=3)": stats.gamma(shape, scale=3) for shape in (0.01, 0.9, 1, 2.5, 1e9)},
    **{f"weibull(shape={shape}, scale=3)": stats.weibull_min(shape, scale=3) for shape in (0.01, 1.5, 1e9)},
    **{
        f"beta(alpha={a}, beta={b})": stats.beta(a, b)
        for a, b in [(2, 5), (0.01, 0.01), (0.5, 3), (3, 0.5), (1e9, 1e9), (0.01, 1e9)]
    },
    **{f"t(df={df})": stats.t(df) for df in (0.2, 0.5, 1, 5, 1e9)},
    **{f"chisquare(df={df})": stats.chi2(df) for df in (0.5, 1, 7)},
    **{
        f"binomial(trials={trials}, p={p})": stats.binom(trials, p)
        for trials, p in [(1, 0.5), (20, 0.3), (10**5, 0.999), (10**9, 1e-9), (10**12, 0.4), (10**13, 1 - 2**-30)]
    },
    **{f"poisson(mean={mean})": stats.poisson(mean) for mean in (1e-4, 4, 1e3, 1e6, 1e12)},
    **{
        f"negative_binomial(mean={mean}, size={size})": stats.nbinom(size, size / (size + mean))
        for mean, size in [(10, 2), (3, 0.01), (1e6, 0.5), (1e12, 0.01), (1e12, 30), (5, 1e9)]
    },
    "choice(values=[1, 2, 3, 4], weights=[5, 0, 1e-4, 2])": stats.rv_discrete(
        values=([1, 2, 3, 4], numpy.array([5, 0, 1e-4, 2]) / 7.0001)
    ),
}
KINDS = [{"distribution": name} for name in ("uniform", "normal", "exponential", "lognormal")]
KINDS += [{"max": 10**6}, {"max": 10**6, "replace": "false"}, {"distribution": "poisson", "mean": 1e9}]
KINDS += [{"distribution": "t", "df": 1}, {"distribution": "beta", "alpha": 0.5, "beta": 2}]
TAILS = numpy.logspace(-5.3, -2.3, 10)
SHARES = numpy.concatenate([TAILS, numpy.linspace(0.01, 0.99, 99), 1 - TAILS])


def flags(params):
    return [f"--{'number' if name == 'n' else name}={value}" for name, value in params.items()]


@pytest.fixture
def draw(tmp_path):
    def columns(**params):
        run(F0, "-o", tmp_path, "--format=npy", *flags(params))
        table = numpy.load(tmp_path / "data.npy")
        return [table[name] for name in table.dtype.names] if table.dtype.names else [table]

    return columns


def fit(values, others, law):
    """The p-value of the counts in about 120 bins, of which the outer ones hold 5 values in a million."""
    edges = numpy.unique(numpy.quantile(others, SHARES, method="lower"))
    # Floats are too coarse for a bin beside 0 or 1, so the values there count together.
    if values.dtype == float:
        edges = edges[(abs(edges) > 1e-300) & (abs(edges - 1) > 1e-12)]
    edges = edges[(law.cdf(edges) * len(values) > 5) & (law.sf(edges) * len(values) > 5)]
    counts = numpy.diff([0, *numpy.searchsorted(numpy.sort(values), edges, side="right"), len(values)])
    return stats.chisquare(counts, numpy.diff([0, *law.cdf(edges), 1]) * len(values)).pvalue


def assert_independent(a, b):
    assert stats.spearmanr(a, b).pvalue > LEAST_P
    counts, *_ = numpy.histogram2d(stats.rankdata(a), stats.rankdata(b), bins=16)
    assert stats.chi2_contingency(counts).pvalue > LEAST_P


@pytest.mark.parametrize("variable", LAWS)
def test_values_follow_their_law_into_its_tails(draw, variable):
    values, others = draw(seed=1, n=5 * 10**6, variables=f"a={variable}, b={variable}")
    assert numpy.isfinite(values).all()
    assert fit(values, others, LAWS[variable]) > LEAST_P
    assert stats.spearmanr(values[:200_000:2], values[1:200_000:2]).pvalue > LEAST_P


@pytest.mark.parametrize("variable", ["uniform(low=-2, high=3)", "normal(mean=10, sd=0.5)", "poisson(mean=4)"])
def test_so_do_those_of_chacha20(draw, variable):
    values, others = draw(seed=1, n=10**6, variables=f"a={variable}, b={variable}", algorithm="chacha20")
    assert fit(values, others, LAWS[variable]) > LEAST_P


@pytest.mark.parametrize(
    ("variable", "wrong"), [("normal(sd=1.003)", stats.norm()), ("poisson(mean=1e12)", stats.poisson(1e12 + 5000))]
)
def test_the_test_tells_a_law_that_is_slightly_off(draw, variable, wrong):
    assert fit(*draw(seed=1, n=5 * 10**6, variables=f"a={variable}, b={variable}"), wrong) < LEAST_P


def test_the_low_digits_of_wide_counts_are_uniform(draw):
    for values in draw(seed=1, n=10**6, variables="a=poisson(mean=1e9), b=negative_binomial(mean=1e14, size=9)"):
        assert stats.chisquare(numpy.bincount(values % 4096)).pvalue > LEAST_P


@pytest.mark.parametrize(
    ("variable", "least", "greatest"),
    [
        ("binomial(trials=9, p=0)", 0, 0),
        ("binomial(trials=9, p=1)", 9, 9),
        ("binomial(trials=0)", 0, 0),
        ("binomial(p=1e-300)", 0, 0),
        ("binomial(trials=1e15, p=1)", 10**15, 10**15),
        ("poisson(mean=0)", 0, 0),
        ("poisson(mean=5e-324)", 0, 0),
        ("negative_binomial(mean=0, size=1)", 0, 0),
        ("negative_binomial(mean=0.1, size=1e-15)", 0, 0),
        ("gamma(shape=1e-15)", 0, 0),
        ("beta(alpha=1e-15, beta=1e-15)", 0, 1),
        ("choice(values=[1, 2, 3], weights=[1e308, 1e308, 1e-308])", 1, 2),
    ],
)
def test_a_law_at_its_limit_gives_only_its_certain_values(draw, variable, least, greatest):
    (values,) = draw(seed=1, n=10**6, variables=f"a={variable}")
    assert set(numpy.unique(values)) == {least, greatest}


def test_normal_columns_have_their_correlations_and_keep_their_laws(draw):
    variables = "a=normal(), k=poisson(mean=9), b=normal(mean=10, sd=0.5), c=normal(), d=normal()"
    a, k, b, c, d = draw(seed=1, n=10**6, variables=variables, correlation="0.8, -0.3, 0.1, 0, 0.2, 0.5")
    expected = [[1, 0.8, -0.3, 0], [0.8, 1, 0.1, 0.2], [-0.3, 0.1, 1, 0.5], [0, 0.2, 0.5, 1]]
    assert numpy.corrcoef([a, b, c, d]) == pytest.approx(numpy.array(expected), abs=0.004)
    assert stats.kstest(b, stats.norm(10, 0.5).cdf).pvalue > LEAST_P
    assert stats.spearmanr(k, b).pvalue > LEAST_P


@pytest.mark.parametrize(
    ("name", "expected", "signs"), [("normal", stats.norm(), (1, -1)), ("exponential", stats.expon(), (1,))]
)
def test_the_tails_beyond_four_deviations(draw, name, expected, signs):
    (values,) = draw(seed=2, n=2 * 10**7, distribution=name, decimals=8)
    edge = expected.mean() + 4 * expected.std()
    for sign in signs:
        tail = sign * values[sign * values > edge]
        assert stats.binomtest(len(tail), len(values), expected.sf(edge)).pvalue > LEAST_P
        assert stats.kstest(expected.sf(tail) / expected.sf(edge), "uniform").pvalue > LEAST_P


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_columns_and_neighbouring_seeds_are_independent(draw, kind):
    a, b, c = draw(seed=3, n=10**5, columns="a,b,c", **kind)
    (of_next_seed,) = draw(seed=4, n=10**5, **kind)
    for pair in itertools.combinations([a, b, c, of_next_seed], 2):
        assert_independent(*pair)


def test_all_24_permutations_of_4_are_equally_frequent(draw):
    columns = ",".join(f"c{number}" for number in range(256))
    counts = Counter()
    for seed in range(200):
        counts.update(map(tuple, draw(seed=seed, n=4, max=3, replace="false", columns=columns)))
    assert set(counts) == set(itertools.permutations(range(4)))
    assert stats.chisquare(list(counts.values())).pvalue > LEAST_P
