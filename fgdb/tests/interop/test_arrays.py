"""f0's values in memory with NumPy, and the recipes of its page."""

import re
import subprocess
import sys

import numpy
import pandas
import polars
import pytest

from products import LIBRARY, REPO, run

CASES = (REPO / "tests/fixtures/distribution-cases.txt").read_text().splitlines()
RECIPES = re.findall(r"```python\n(.*?)```", (REPO / "docs/f0.md").read_text(), re.DOTALL)


@pytest.fixture
def f0(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "fgdb/python")
    import fgdb

    return fgdb.load(LIBRARY)


def python(script, folder):
    """`fgdb.load("f0")` gets the built library there."""
    start = f"import sys; sys.path[:0] = [{str(REPO / 'fgdb/python')!r}]; import fgdb\n"
    start += f"fgdb.installed_file = lambda *_: {str(LIBRARY)!r}\n"
    return run(sys.executable, "-B", "-c", start + script, cwd=folder)


def test_a_table_has_the_bits_that_reading_the_file_gives(f0, tmp_path):
    for case in CASES:
        params = dict(pair.split("=", 1) for pair in case.split())
        f0.run(tmp_path, **params)
        read = pandas.read_csv(tmp_path / "data.csv", dtype=str)
        table = f0.table(**params)
        assert list(table) == list(read.columns)
        for name, values in table.items():
            parse = {"i": int, "f": float, "U": str}[values.dtype.kind]
            assert numpy.array(list(map(parse, read[name])), values.dtype).tobytes() == values.tobytes(), case


def test_an_array_is_an_ordinary_one_and_pandas_and_polars_take_a_table(f0):
    x = f0.array(n=5 * 10**6, distribution="normal")
    assert type(x) is numpy.ndarray and x.flags.owndata and x.flags.writeable
    batches = [f0.array(n=10**6, offset=k * 10**6, distribution="normal", seed=f0.last_seed) for k in range(5)]
    assert numpy.array_equal(numpy.concatenate(batches), x)

    table = f0.table(n=3, seed=42, variables="k=integer(), 群=choice(values=[薬, b], weights=[1, 0])")
    expected = {"k": [135, 408, 452], "群": ["薬"] * 3}
    assert pandas.DataFrame(table).to_dict("list") == polars.DataFrame(table).to_dict(as_series=False) == expected
    with pytest.raises(MemoryError):
        f0.table(n=10**11, columns=list("abcdefghi"))


def test_an_array_needs_little_memory_beside_itself(tmp_path):
    script = """
import numpy, resource
f0 = fgdb.load("f0")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
table = f0.table(n=10**6, distribution="beta", alpha=0.5, beta=2, columns=[f"c{k}" for k in range(40)])
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 - 40 * 8 * 10**6)
"""
    assert int(python(script, tmp_path)) < 32 * 10**6


@pytest.mark.parametrize("recipe", RECIPES, ids=range(len(RECIPES)))
def test_each_recipe_prints_what_its_comments_say(recipe, tmp_path):
    expected = re.findall(r"^print\(.*\)  # (.*)$", recipe, re.MULTILINE)
    assert expected
    start = 'import fgdb\nf0 = fgdb.load("f0")\n'
    assert python(start + recipe, tmp_path).splitlines() == expected


def test_a_later_step_loads_an_npy_result_and_both_hosts_give_the_same_table(store):
    (store.folder / "mean.py").write_text(
        "import sys, numpy\n"
        "x = numpy.load(sys.argv[2] + '/data.npy', mmap_mode='r')\n"
        "open(sys.argv[4] + '/data.csv', 'w').write(f'mean\\n{x.mean():.2f}\\n')\n"
    )
    store("run", "-f", "mean.py", "-e", "x=f0(n=1e6, seed=1, distribution=poisson, mean=4, format=npy)\nm=mean(x)")
    assert store("cat", "m") == "mean\n4.00\n"

    line = 't=f0(seed=1, variables="a=normal(), b=normal(), arm=choice(values=[x, y])", correlation=-0.5)'
    store("run", "-e", line)
    stub = [LIBRARY.with_name("fgdb-host-stub"), "run", "-f", LIBRARY, "-e", line]
    folder = subprocess.check_output(stub, cwd=store.folder, text=True).splitlines()[-1]
    assert store("cat", "t") == (store.folder / folder / "data.csv").read_text()
