"""Sweeps with real libraries, on a terminal, and on a disk that fills up."""

import json
import os

import pytest

from conftest import FGDB, on_a_terminal
from products import run

PYTHONS = os.environ["FGDB_TEST_PYTHONS"].split(os.pathsep)


def add_preloading(store, name, modules, body):
    store.write_python(name, body)
    (store.folder / name / "block.json").write_text(json.dumps({"preload": modules}))
    store("add-block", "-f", name)


def test_forked_steps_draw_other_numbers_and_record_their_packages(store):
    body = """
        import random, numpy, pandas
        sample = pandas.Series(range(10**6)).sample()
        drawn = {'numpy': numpy.random.random(), 'random': random.random(), 'sample': sample}
        pandas.DataFrame(drawn).to_csv(args.o / 'data.csv', index=False, header=False)
    """
    add_preloading(store, "draws", ["pandas"], body)
    runs = store.json("run", "-j", "2", "-e", "y[k]=draws(k=[1..4])")
    rows = [store("cat", step["name"]).split(",") for step in runs]
    assert [len(set(column)) for column in zip(*rows, strict=True)] == [4, 4, 4]
    assert all(step["environment"]["complete"] and "pandas" in step["environment"]["packages"] for step in runs)


def test_a_seeded_figure_from_forked_steps_replays_cold(store):
    body = """
        import numpy
        from matplotlib import pyplot
        pyplot.hist(numpy.random.default_rng(int(rest[0][7:])).random(100))
        pyplot.savefig(args.o / 'figure.pdf')
    """
    add_preloading(store, "plots", ["matplotlib.pyplot"], body)
    store("run", "-j", "2", "-e", "y[seed]=plots(seed=[1, 2])")
    store("replay", "y[2]")


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_forked_step_can_use_every_kind_of_pool(store, python, jobs):
    body = """
        import multiprocessing

        def square(n):
            return n * n

        if __name__ == '__main__':
            with multiprocessing.get_context(rest[0][9:]).Pool(1) as pool:
                left_open = open(args.o / 'data.csv', 'w')
                left_open.write(f'{pool.apply(square, [7])} {"decimal" in sys.modules}')
    """
    store.env["FGDB_PYTHON"] = python
    add_preloading(store, "pools", ["decimal"], body)
    runs = store.json("run", "-j", jobs, "-e", "y[method]=pools(method=[fork, spawn, forkserver])")
    assert [store("cat", step["name"]) for step in runs] == ["49 True"] * 3
    assert all(step["environment"]["complete"] for step in runs)
    store.assert_clean()


def test_a_terminal_shows_one_bar_for_all_steps(store):
    store.add_python("naps", "time.sleep(0.5)\nassert rest != ['-k', '1']\n(args.o / 'a').touch()")
    command = store.command("run", "-j", "2", "--keep-going", "-e", "y[k]=naps(k=[1..6])")
    shown = on_a_terminal("sh", "-c", '"$@"; true', "sh", *command, env=store.env)
    assert "/6 done, 2 running, 1 failed, " in shown and " left" in shown


def test_a_disk_that_fills_up_under_eight_steps_loses_nothing(store, tmp_path):
    body = """
        (args.o / 'data.csv').write_text(f'hours of work -k={rest[1]}\\n')
        (home / f'-k={rest[1]}').touch()
        while len(list(home.glob('-k=*'))) < 8:
            time.sleep(0.01)
        if rest[1] == '1':
            subprocess.run(f'cat /dev/zero > {home}/filler', shell=True)
            (home / 'full').touch()
        while not (home / 'full').exists():
            time.sleep(0.01)
    """
    store.write_python("fills", body)
    (tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=2m none {tmp_path}/disk && cd {tmp_path}/disk && exec 2>&1
        export FGDB_STORE=store
        {FGDB} run -j 8 -f ../fills -e 'y[k]=fills(k=[1..8])' > ../said 2>&1; echo "status $?"; rm filler
        {FGDB} verify; echo "verify $?"; {FGDB} repair
        cat store/*/data.csv; ls -A store/.fgdb-staging | wc -l
    """
    out = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, env=store.env)
    assert "status 1\n" in out and "verify 0\n" in out and out.endswith("\n0\n")
    # Each step has its result in the store, or kept beside it, unless it was cancelled at its work.
    said = (tmp_path / "said").read_text()
    for k in range(1, 9):
        assert f"hours of work -k={k}\n" in out or f"`y[{k}]=fills(k={k})` failed too: cancelled\n" in said, said
    assert "hours of work" in out and "is kept in" in said
