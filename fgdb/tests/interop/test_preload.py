"""With `preload`, a step that uses a real library gives what it gives without."""

import json

import pytest

COLD = "`preload` is not used"


def run_three(store, library, module, value):
    """Runs three steps that write `value`, and returns their results and what fgdb said."""
    store.write_python("f", f"import {library}, own\n(args.o / 'data.csv').write_text(str({value}))")
    (store.folder / "f/own.py").write_text(module)
    (store.folder / "f/block.json").write_text(json.dumps({"preload": [library, "own"]}))
    said = store.stderr("run", "--timeout", "60", "-f", "f", "-e", "y[k]=f(k=[1..3])", status=0)
    return [store("cat", f"y[{k}]") for k in (1, 2, 3)], said


@pytest.mark.parametrize(
    ("library", "module", "value", "is_forked"),
    [
        ("sympy", "", "sympy.randprime(2, 10**15)", False),
        ("scipy.stats", "", "scipy.stats.norm.rvs()", True),
        ("scipy.stats", "import scipy.stats\nlaw = scipy.stats.norm(0, 2)", "own.law.rvs()", True),
        ("scipy.stats", "from scipy.stats import qmc\nengine = qmc.Sobol(1)", "own.engine.random(1)", False),
        ("pandas", "", "list(pandas.Series(range(10**6)).sample(3))", True),
        ("polars", "", "polars.Series(range(10**6)).sample(3).to_list()", False),
        ("numpy", "import numpy\ndef draw(rng=numpy.random.default_rng()): return rng.random()", "own.draw()", False),
        ("numpy", "import numpy\nnoise = numpy.random.default_rng().random()", "own.noise", False),
        ("numpy", "import numpy\nnoise = numpy.random.random()", "own.noise", False),
    ],
)
def test_each_step_draws_its_own_numbers(store, library, module, value, is_forked):
    values, said = run_three(store, library, module, value)
    assert len(set(values)) == 3
    assert said.count(COLD) == (0 if is_forked else 1), said


def test_the_unused_generators_of_a_library_are_seeded_afresh_without_a_cold_start(store):
    site = store.folder / "site-packages"
    site.mkdir()
    module = "import numpy\ndef draw(rng=numpy.random.default_rng()): return rng.random(), rng.spawn(1)[0].random()"
    (site / "library.py").write_text(module)
    store.env["PYTHONPATH"] = str(site)
    values, said = run_three(store, "library", "", "library.draw()")
    assert len({number for value in values for number in value.split(",")}) == 6
    assert COLD not in said


def test_a_seed_that_a_module_gives_numpy_holds_in_each_step(store):
    values, _ = run_three(store, "numpy", "import numpy\nnumpy.random.seed(0)", "numpy.random.random()")
    assert values == ["0.5488135039273248"] * 3


def test_a_step_does_not_wait_for_the_threads_of_polars(store):
    module = """
import polars
table = polars.DataFrame({'a': [1, 1, 2] * 1000})
def count(): return table.group_by('a').len().height
count()
"""
    values, said = run_three(store, "polars", module, "own.count()")
    assert values == ["2"] * 3
    assert "has started the thread" in said
