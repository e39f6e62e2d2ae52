"""Scripts with real tools: pip and virtual environments, matplotlib, click, R and Octave."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from conftest import FGDB
from products import REPO, TOOLS, run

USES_LAB = "import lab\n(args.o / 'data.csv').write_text(str(lab.K))"


def make_environment(folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / "bin/python"


def pip_install(python, *args):
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", *args)


def rerun(store, line="y=uses()"):
    """`reused`, or why the step ran."""
    (step,) = store.json("run", "--reuse", "-e", line)
    return step.get("reason", step["status"])


def test_the_python_is_the_first_of_the_installed_the_activated_and_the_projects(store, tmp_path):
    def prefix(fgdb=FGDB, **variables):
        env = {"PATH": f"{TOOLS}/python-3.14/bin:/usr/bin:/bin", **variables}
        run(fgdb, "run", "-e", "p=prefix()", cwd=tmp_path / "sub", env=env)
        return Path(store("cat", "p"))

    store.path = tmp_path / ".fgdb"
    store.add_python("prefix", "(args.o / 'data.csv').write_text(sys.prefix)")
    (tmp_path / "sub").mkdir()
    assert prefix() == TOOLS / "python-3.14"
    make_environment(tmp_path / ".venv")
    assert prefix() == tmp_path / ".venv"
    assert prefix(CONDA_PREFIX=TOOLS / "python-3.8") == TOOLS / "python-3.8"

    activated = make_environment(tmp_path / "activated").parents[1]
    assert prefix(VIRTUAL_ENV=activated, CONDA_PREFIX=TOOLS / "python-3.8") == activated
    installed = shutil.copy(FGDB, make_environment(tmp_path / "installed").parent)
    assert prefix(installed, VIRTUAL_ENV=activated) == tmp_path / "installed"

    base = make_environment(tmp_path / "base").parents[1]
    (base / "pyvenv.cfg").unlink()
    for name in ("conda-meta", "condabin"):
        (base / name).mkdir()
    assert prefix(CONDA_PREFIX=base) == tmp_path / ".venv"
    os.chown(tmp_path / ".venv", 12345, 12345)
    assert prefix() == TOOLS / "python-3.14"


def test_the_hint_at_a_missing_module_names_the_projects_python(store, tmp_path):
    python = make_environment(tmp_path / ".venv")
    store.env = {"PATH": store.env["PATH"]}
    store.add_python("uses", USES_LAB)
    assert f"the step ran with `{python}`" in store.fails("run", "-e", "y=uses()")


def test_another_virtual_environment_reruns_a_step_only_if_its_packages_differ(store, tmp_path):
    store.add_python("uses", "import six\n(args.o / 'data.csv').write_text(six.__version__)")
    reasons = []
    for number, packages in enumerate([["six==1.16.0"], ["six==1.16.0", "idna"], ["six==1.17.0"]]):
        store.env["FGDB_PYTHON"] = make_environment(tmp_path / f"env{number}")
        pip_install(store.env["FGDB_PYTHON"], *packages)
        reasons.append(rerun(store))
    assert reasons[1:] == ["reused", "six 1.16.0 is now 1.17.0"]
    assert store("cat", "y") == "1.17.0"


@pytest.mark.parametrize("flags", [["--editable"], []])
def test_an_edit_to_a_project_that_was_installed_from_its_folder_reruns_a_step(store, tmp_path, flags):
    project = tmp_path / "project"
    (project / "lab").mkdir(parents=True)
    (project / "pyproject.toml").write_text(
        '[project]\nname = "lab"\nversion = "1"\n[tool.setuptools]\npackages = ["lab"]'
    )
    store.env["FGDB_PYTHON"] = make_environment(tmp_path / "env")
    store.add_python("uses", USES_LAB)
    for value, reason in [(1, "it has no earlier successful run"), (22, "lab/__init__.py changed")]:
        (project / "lab/__init__.py").write_text(f"K = {value}")
        pip_install(store.env["FGDB_PYTHON"], *flags, project)
        assert [rerun(store), rerun(store), store("cat", "y")] == [reason, "reused", str(value)]


def test_an_archive_of_a_uv_project_replays_from_its_requirements(store, tmp_path):
    project = tmp_path / "project"
    (project / "src/lab").mkdir(parents=True)
    (project / "pyproject.toml").write_text('[project]\nname = "lab"\nversion = "1"\ndependencies = ["six==1.16.0"]')
    (project / "src/lab/__init__.py").write_text("import six\nK = six.__version__")
    uv_install = [sys.executable, "-m", "uv", "pip", "install", "--python"]
    store.env["FGDB_PYTHON"] = make_environment(tmp_path / "ours")
    store.env.pop("PYTHONDONTWRITEBYTECODE", None)
    run(*uv_install, store.env["FGDB_PYTHON"], "--editable", project)
    store.add_python("uses", USES_LAB)
    rerun(store)
    assert list(tmp_path.glob("ours/lib/*/site-packages/__pycache__/six.*")) and not list(project.rglob("*.pyc"))
    assert "lab/__init__.py" in store("export", "y", "-o", "y.zip")

    shutil.rmtree(project)
    shutil.unpack_archive(tmp_path / "y.zip", tmp_path / "y")
    store.path = tmp_path / "their store"
    store.env["FGDB_PYTHON"] = make_environment(tmp_path / "theirs")
    run(*uv_install, store.env["FGDB_PYTHON"], "-r", tmp_path / "y/requirements.txt")
    store("import", "y")
    assert store("replay", "y").startswith("identical")


def test_a_table_that_pandas_reads_from_outside_is_all_that_it_adds_to_the_record(store):
    (store.folder / "gain.csv").write_text("k\n1\n")
    store.add_python("uses", "import pandas\npandas.read_csv(home / 'gain.csv').to_csv(args.o / 'data.csv')")
    (y,) = store.json("run", "-e", "y=uses()")
    assert list(y["environment"]["reads"]) == [str(store.folder / "gain.csv")]
    assert "variables" not in y["environment"] and rerun(store) == "reused"


def test_a_file_that_pandas_did_not_find_reruns_a_step_once_it_is_there(store):
    body = """
        import contextlib, pandas
        (args.o / 'a').touch()
        with contextlib.suppress(FileNotFoundError):
            pandas.read_csv(home / 'fix.csv')
    """
    store.add_python("uses", body)
    rerun(store)
    (store.folder / "fix.csv").write_text("k\n1\n")
    assert rerun(store).endswith("fix.csv is there now")


def test_a_shim_that_goes_by_the_current_folder_picks_the_users_python(store, tmp_path):
    """This is what pyenv's shim does with .python-version."""
    project = tmp_path / "project"
    project.mkdir()
    (project / ".python-version").write_text(str(make_environment(tmp_path / "env")))
    shim = tmp_path / "python3"
    shim.write_text(f'#!/bin/sh\nexport CHOSEN=$(cat .python-version || echo {sys.executable})\nexec $CHOSEN "$@"')
    shim.chmod(0o755)
    store.folder = project
    store.env |= {"FGDB_PYTHON": "", "PATH": f"{tmp_path}:{store.env['PATH']}"}
    store.add_python("uses", "(args.o / 'data.csv').write_text(sys.prefix + ' ' + os.environ['CHOSEN'])")
    store("run", "-e", "y=uses()")
    assert store("cat", "y") == f"{tmp_path}/env {tmp_path}/env/bin/python"
    store("replay", "y")


def test_a_pdf_of_matplotlib_replays_and_its_packages_are_recorded(store):
    body = """
        import matplotlib.pyplot as plt
        plt.plot([1, 2])
        plt.savefig(args.o / 'figure.pdf')
        time.sleep(1)
    """
    store.add_python("uses", body)
    (y,) = store.json("run", "-e", "y=uses()")
    assert {"matplotlib", "numpy", "pillow"} <= y["environment"]["packages"].keys()
    assert y["environment"]["files"] == {}
    assert rerun(store) == "reused"
    store("replay", "y")


def test_click_reads_a_blocks_parameters_right(store):
    (store.folder / "f").mkdir()
    options = "".join(f"@click.option('{flag}')\n" for flag in ("-o", "-k", "-m", "--size"))
    body = "def main(o, k, m, size):\n    open(o + '/data.csv', 'w').write(f'{k} {m} {size}')\nmain()"
    (store.folder / "f/func.py").write_text(f"import click\n@click.command()\n{options}{body}")
    args = ("run", "-f", "f", "-e", "y=f(k=abc, m=-1, size=-2)")
    assert store.stderr(*args, status=0) == ""
    assert store("cat", "y") == "abc -1 -2"


def test_the_example_in_r_gets_a_seed_replays_and_passes_the_check(store):
    example = REPO / "docs/examples/resample"
    _, y = store.json("run", "-f", example, "-e", "x=f0(n=50)\ny=resample(x, times=3)")
    assert len(store("cat", "y").split()) == 4
    assert (y["environment"]["program"], list(y["environment"]["packages"])) == (shutil.which("Rscript"), ["base"])
    assert "seed" in y["params"]
    store("replay", "y")
    store("check", example)


def install_in_r(library, version):
    source = library.with_name("source")
    (source / "R").mkdir(parents=True, exist_ok=True)
    (source / "DESCRIPTION").write_text(f"Package: lab\nVersion: {version}\n")
    (source / "NAMESPACE").write_text("export(k)\n")
    (source / "R/k.R").write_text(f'k <- "{version}"\n')
    library.mkdir(exist_ok=True)
    run("R", "CMD", "INSTALL", f"--library={library}", source)


@pytest.mark.parametrize("flags", [[], ["--vanilla"]])
def test_a_package_or_a_sourced_file_of_r_reruns_a_step(store, tmp_path, flags):
    helper = tmp_path / "補助.R"
    helper.write_text("own <- basename(sys.frame(1)$ofile)")
    (tmp_path / "uses").mkdir()
    (tmp_path / "uses/block.json").write_text(json.dumps({"command": ["Rscript", *flags, "func.R"]}))
    script = f"""
        source("{helper}")
        k <- parallel::mclapply(1:2, function(i) lab::k, mc.cores = 2)[[1]]
        cat(k, own, file = file.path(tail(commandArgs(), 1), "data.csv"))
    """
    (tmp_path / "uses/func.R").write_text(script)
    store("add-block", "-f", "uses")
    store.env |= {"R_LIBS": f"{tmp_path}/mine:{tmp_path}/site", "LC_ALL": "C.UTF-8"}
    install_in_r(tmp_path / "site", "1.0")
    rerun(store)
    assert [rerun(store), store("cat", "y")] == ["reused", "1.0 補助.R"]
    install_in_r(tmp_path / "mine", "1.1")
    assert rerun(store).startswith("lab 1.0 is now 1.1")
    helper.write_text("own <- 2")
    assert [rerun(store), rerun(store), store("cat", "y")] == [f"{helper} changed", "reused", "1.1 2"]


def test_an_error_in_r_is_quoted(store):
    (store.folder / "f").mkdir()
    (store.folder / "f/block.json").write_text('{"command": ["Rscript", "func.R"]}')
    (store.folder / "f/func.R").write_text('stop("no data")')
    assert "func.R exited with status 1: Error: no data" in store.fails("run", "-f", "f", "-e", "y=f()")


def test_a_block_in_octave_gets_its_arguments(store):
    (store.folder / "f").mkdir()
    parameters = [{"name": "k", "type": "number", "default": 3}]
    declared = {"command": ["octave-cli", "--norc", "--no-history", "func.m"], "parameters": parameters}
    (store.folder / "f/block.json").write_text(json.dumps(declared))
    (store.folder / "f/func.m").write_text("""
        args = argv();
        after = @(flag) args{find(strcmp(args, flag)) + 1};
        values = csvread(fullfile(after("-i"), "data.csv"), 1, 0);
        csvwrite(fullfile(after("-o"), "data.csv"), values * str2double(after("-k")));
    """)
    store("run", "-f", "f", "-e", "x=f0(n=2, seed=42)\ny=f(x)")
    assert store("cat", "y") == "405\n1224\n"
    assert rerun(store, "y=f(x)") == "reused"
    store("replay", "y")
