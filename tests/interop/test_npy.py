"""data.npy, with NumPy."""

import io
import subprocess

import numpy
import polars
import pytest

from products import F0, run

MIXED = """it's\\=normal(decimals=3), 群=choice(values=[薬🎲, "a, b"]), k=binomial(), dose=choice(values=[0.5, 2])"""


@pytest.mark.parametrize("variables", ["k=integer()", "x=t(df=1)", "arm=choice(values=[drug, placebo])", MIXED])
def test_numpy_loads_and_maps_the_values_of_the_csv_file(tmp_path, variables):
    flags = ["--seed=1", "--number=200000", f"--variables={variables}"]
    expected = polars.read_csv(io.StringIO(run(F0, "-o", "-", *flags)))
    run(F0, "-o", tmp_path, "--format=npy", *flags)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["data.npy", "func.txt"]
    for mode in (None, "r"):
        loaded = numpy.load(tmp_path / "data.npy", mmap_mode=mode, allow_pickle=False)
        assert loaded.shape == (200_000,)
        for name in expected.columns:
            assert (loaded[name] if expected.width > 1 else loaded).tolist() == expected[name].to_list()
    assert subprocess.check_output([F0, "-o", "-", "--format=npy", *flags]) == (tmp_path / "data.npy").read_bytes()


def test_show_prints_what_numpy_saves_in_the_same_form_and_refuses_the_rest(tmp_path):
    numpy.save(tmp_path / "table.npy", numpy.rec.fromarrays([[1, -2], [0.5, 1e-7], ["a", "b,c"]], names="k,x,s"))
    assert run(F0, "--show", tmp_path / "table.npy") == 'k,x,s\n1,0.5,a\n-2,1e-07,"b,c"\n'
    for array in (numpy.ones((2, 2)), numpy.ones(2, "f4"), numpy.ones(2, ">i8"), numpy.array([numpy.nan])):
        numpy.save(tmp_path / "other.npy", array)
        done = subprocess.run([F0, "--show", tmp_path / "other.npy"], capture_output=True, text=True, check=False)
        assert done.returncode == 1 and "other.npy: " in done.stderr
