"""f0's values against SciPy. The seeds are fixed, so each test has the same result every time."""

import itertools
from collections import Counter

import numpy
import polars
import pytest
from scipy import stats

from products import F0, run

LEAST_P = 0.001
DISTRIBUTIONS = {
    "uniform": ({"low": -2, "high": 3}, stats.uniform(-2, 5)),
    "normal": ({"mean": 10, "sd": 0.5}, stats.norm(10, 0.5)),
    "exponential": ({"rate": 4}, stats.expon(scale=0.25)),
}
KINDS = [{"distribution": name} for name in DISTRIBUTIONS] + [{"max": 10**6}, {"max": 10**6, "replace": "false"}]


def flags(params):
    return [f"--{'number' if name == 'n' else name}={value}" for name, value in params.items()]


@pytest.fixture
def draw(tmp_path):
    def columns(**params):
        run(F0, "-o", tmp_path, *flags(params))
        return polars.read_csv(tmp_path / "data.csv").to_numpy().T

    return columns


def assert_independent(a, b):
    assert stats.spearmanr(a, b).pvalue > LEAST_P
    counts, *_ = numpy.histogram2d(stats.rankdata(a), stats.rankdata(b), bins=16)
    assert stats.chi2_contingency(counts).pvalue > LEAST_P


@pytest.mark.parametrize("algorithm", ["chacha8", "chacha20"])
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_values_follow_their_distribution(draw, name, algorithm):
    params, expected = DISTRIBUTIONS[name]
    (values,) = draw(seed=1, n=10**6, distribution=name, algorithm=algorithm, **params)
    assert stats.kstest(values, expected.cdf).pvalue > LEAST_P
    assert_independent(values[::2], values[1::2])


def test_the_test_tells_a_deviation_that_is_one_percent_off(draw):
    (values,) = draw(seed=1, n=10**6, distribution="normal", sd=1.01)
    assert stats.kstest(values, stats.norm.cdf).pvalue < LEAST_P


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
