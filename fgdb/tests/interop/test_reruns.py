"""A rerun equals a fresh run, with the real readers of Python, R, Octave and the shell."""

import random
import shutil
from textwrap import dedent

import pytest

from conftest import BLOCK_HEAD, Store
from products import TOOLS, run

STUDY = """\
function kept = "src/kept.py"
function total = "src/total.py"
function scaled = "src/scaled.R"
function report = "report"
data {name}[day] = "raw/{{day}}.csv"
seed {seed}
k[day] = kept({name}[day])
t = total(k[*], plus={plus})
s = scaled(t)
r = report(s)
"""
KEPT = """
    import json, polars, helper
    excluded = polars.read_csv(home / 'lab/excluded/*.csv')['id'].to_list()
    table = polars.read_csv(args.i[0] / 'data.csv').filter(~polars.col('id').is_in(excluded))
    label = json.loads((args.i[0] / 'system.json').read_text())['name']
    table.with_columns(polars.col('id') * helper.K, label=polars.lit(label)).write_csv(args.o / 'data.csv')
"""
TOTAL = """
    import csv, duckdb
    files = [str(args.i[0] / row['path'] / 'data.csv') for row in csv.DictReader(open(args.i[0] / 'index.csv'))]
    query = f"SELECT sum(id) + (SELECT bias FROM '{home}/lab/bias.csv'), max(label) FROM read_csv({files})"
    ((total, label),) = duckdb.sql(query).fetchall()
    hour = time.strftime('%H', time.localtime(0))
    (args.o / 'data.csv').write_text(f'total,note\\n{total},{label} {hour} {rest[0]}\\n')
"""
SCALED = """
    args <- commandArgs(TRUE)
    table <- read.csv(file.path(args[2], "data.csv"))
    gain <- scan("../../../lab/latest/gain.txt", quiet = TRUE)
    table$total <- table$total * gain * getOption("lab.factor", 1) + as.numeric(Sys.getenv("LAB_SHIFT", "0"))
    table$flags <- paste(args[-(1:4)], collapse = " ")
    write.csv(table, file.path(args[4], "data.csv"), row.names = FALSE)
"""
REPORT = """
    lab=../../../lab
    { cat "$2/data.csv"; ls $lab/notes; if [ -e $lab/draft ]; then echo draft; fi; $lab/sign; } > "$4/data.csv"
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text))


def toggle(path, text):
    """Removes the file if it is there, and else writes it."""
    if path.exists():
        path.unlink()
    else:
        write(path, text)


class Project:
    """Each method whose name starts with `edit_` makes one change, from a number that is new each time."""

    def __init__(self, store):
        self.store, self.folder, self.lab = store, store.folder, store.folder / "lab"
        self.lines = {"name": "raw", "seed": 1, "plus": 0}
        write(self.folder / "src/kept.py", BLOCK_HEAD + dedent(KEPT))
        write(self.folder / "src/total.py", BLOCK_HEAD + dedent(TOTAL))
        write(self.folder / "src/scaled.R", SCALED)
        write(self.folder / "report/block.json", '{"command": ["sh", "report.sh"]}')
        write(self.folder / "report/report.sh", REPORT)
        for edit in self.edits():
            edit(1)

    def edits(self):
        return [getattr(self, name) for name in sorted(dir(self)) if name.startswith("edit_")]

    def write_study(self, **changes):
        self.lines.update(changes)
        write(self.folder / "study.txt", STUDY.format(**self.lines))

    def edit_parameter(self, number):
        self.write_study(plus=number)

    def edit_seed(self, number):
        self.write_study(seed=number)

    def edit_name_of_data(self, number):
        self.write_study(name=f"raw{number}")

    def edit_new_day(self, number):
        write(self.folder / f"raw/{number}.csv", "id\n" + "".join(f"{n}\n" for n in range(100)))

    def edit_helper(self, number):
        write(self.folder / "src/helper.py", f"K = {number}")

    def edit_exclusion(self, number):
        write(self.lab / "excluded/first.csv", f"id\n{number}\n")

    def edit_new_exclusion(self, number):
        write(self.lab / f"excluded/{number}.csv", f"id\n{50 + number}\n")

    def edit_bias(self, number):
        write(self.lab / "bias.csv", f"bias\n{number}\n")

    def edit_link(self, number):
        write(self.lab / f"v{number}/gain.txt", f"{number}\n")
        (self.lab / "latest").unlink(missing_ok=True)
        (self.lab / "latest").symlink_to(f"v{number}")

    def edit_profile(self, number):
        toggle(self.folder / ".Rprofile", f"options(lab.factor = {number + 1})\n")

    def edit_environ(self, number):
        toggle(self.folder / ".Renviron", f"LAB_SHIFT={number}\n")

    def edit_declaration(self, _number):
        toggle(self.folder / "src/scaled.block.json", '{"parameters": [{"name": "seed", "type": "integer"}]}')

    def edit_note(self, number):
        write(self.lab / f"notes/{number}", "")

    def edit_draft(self, _number):
        toggle(self.lab / "draft", "")

    def edit_program(self, number):
        write(self.lab / "sign", f"#!/bin/sh\necho signed {number}\n")
        (self.lab / "sign").chmod(0o755)

    def edit_time_zone(self, number):
        self.store.env["TZ"] = f"LAB-{number % 12}"


def computed(store, *flags):
    steps = store.json("run", "-i", "study.txt", "--reuse", *flags)
    return {step["name"]: step.get("reason") for step in steps if step["status"] != "reused"}


def test_after_each_random_edit_a_rerun_gives_what_a_fresh_store_does(store):
    chance = random.Random(34)
    project = Project(store)
    computed(store)
    edits = project.edits() + chance.sample(project.edits(), 4)
    chance.shuffle(edits)
    for number, edit in enumerate(edits, start=2):
        before = store("cat", "r")
        edit(number)
        is_told = "r" in [line["name"] for line in store.json("status")]
        computed(store, "-j", str(chance.choice([1, 2])))
        fresh = Store(store.folder)
        fresh.path, fresh.env = store.folder / f"fresh-{number}", store.env
        computed(fresh, "-j", "2")
        assert store("cat", "r") == fresh("cat", "r"), edit.__name__
        # `status` does not look at variables.
        assert is_told or store("cat", "r") == before or edit == project.edit_time_zone, edit.__name__
        assert computed(store) == {}, edit.__name__


@pytest.mark.parametrize(
    ("save", "load"),
    [
        ("import h5py; h5py.File(path, 'w')['k'] = value", "import h5py; value = h5py.File(path)['k'][()]"),
        (
            "import pyarrow, pyarrow.parquet as pq; pq.write_table(pyarrow.table({'k': [value]}), path)",
            "import pyarrow.parquet as pq; value = pq.read_table(path)['k'][0]",
        ),
    ],
)
def test_a_file_of_hdf5_or_arrow_counts(store, save, load):
    store.add_python("f", f"path = home / 'table'\n{load}\n(args.o / 'data.csv').write_text(str(value))")
    write(store.folder / "study.txt", "y = f()")
    for value in (1, 2):
        run(store.env["FGDB_PYTHON"], "-c", f"path, value = 'table', {value}; {save}", cwd=store.folder)
        assert (list(computed(store)), store("cat", "y"), computed(store)) == (["y"], str(value), {})


def test_a_file_that_octave_loads_counts(store):
    write(store.folder / "f/block.json", '{"command": ["octave", "--quiet", "f.m"]}')
    write(store.folder / "f/f.m", f"csvwrite('data.csv', load('{store.folder}/gain.txt'));")
    write(store.folder / "study.txt", 'function f = "f"\ny = f()')
    for value in ("1\n", "2\n"):
        write(store.folder / "gain.txt", value)
        assert (list(computed(store)), store("cat", "y"), computed(store)) == (["y"], value, {})


def test_an_unchanged_study_reruns_nothing_with_new_caches_nor_after_a_move(tmp_path):
    first = Store(tmp_path / "first")
    first.env["HOME"] = str(tmp_path / "home")
    (tmp_path / "home").mkdir()
    plot = """
        import helper, pandas, polars, matplotlib.pyplot as plt
        plt.title(polars.read_csv(helper.HERE / 'title.csv').item())
        pandas.read_csv(args.i[0] / 'data.csv').map(helper.double).plot()
        plt.savefig(args.o / 'plot.png')
    """
    helper = """
        import numba, pathlib
        HERE = pathlib.Path(__file__).resolve().parent
        @numba.njit(cache=True)
        def double(x):
            return 2 * x
    """
    write(first.folder / "plot.py", BLOCK_HEAD + dedent(plot))
    write(first.folder / "helper.py", helper)
    write(first.folder / "title.csv", "title\nDoubled\n")
    write(first.folder / "fit.R", 'pdf("fit.pdf"); plot(lm(dist ~ speed, cars)$residuals, main = unit)')
    write(first.folder / ".Rprofile", 'source("R/setup.R")\n')
    write(first.folder / "R/setup.R", 'unit <- "kg"\n')
    lines = 'function plot = "plot.py"\nfunction fit = "fit.R"\nx[seed] = f0(seed=[1, 2])\n'
    write(first.folder / "study.txt", lines + "p[seed] = plot(x[seed])\nf = fit()")
    assert len(computed(first, "-j", "2")) == 5
    write(first.folder / "notes.txt", "")
    assert computed(first) == {}

    moved = Store(first.folder.rename(tmp_path / "moved"))
    moved.env["HOME"] = str(tmp_path / "other home")
    assert (computed(moved), moved.json("status")) == ({}, [])
    write(moved.folder / "R/setup.R", 'unit <- "g"\n')
    assert computed(moved) == {"f": "./R/setup.R changed"}


def install_in_r(folder, value, *command):
    write(folder / "lab/DESCRIPTION", "Package: lab\nVersion: 1.0\n")
    write(folder / "lab/NAMESPACE", "export(k)\n")
    write(folder / "lab/R/k.R", f"k <- {value}\n")
    run(*command, cwd=folder)


def test_a_step_in_r_gets_the_library_of_renv_and_a_local_package_counts_by_its_files(tmp_path):
    store, home = Store(tmp_path / "project"), tmp_path / "home"
    store.folder.mkdir()
    shutil.copytree(TOOLS / "renv/lib/R/library/renv", home / "library/renv")
    variables = {"HOME": str(home), "R_LIBS_USER": str(home / "library"), "RENV_CONFIG_SYNCHRONIZED_CHECK": "false"}
    store.env.update(variables)
    rscript = ["env", *(f"{name}={value}" for name, value in variables.items()), "Rscript", "-e"]
    # With no repository, renv asks no server.
    run(*rscript, "options(repos = character()); renv::init(bare = TRUE)", cwd=store.folder)
    write(store.folder / "f.R", 'cat(lab::k, grepl("renv/library", find.package("lab")), file = "data.csv")')
    write(store.folder / "study.txt", 'function f = "f.R"\ny = f()')
    for value in (1, 2):
        install_in_r(store.folder, value, *rscript, "install.packages('./lab', repos = NULL, type = 'source')")
        assert (list(computed(store)), store("cat", "y"), computed(store)) == (["y"], f"{value} TRUE", {})
