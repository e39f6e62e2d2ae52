"""A block must not notice that its imports are recorded. FGDB_TEST_PYTHONS lists the interpreters to try."""

import json
import os
import re
import subprocess
import zipfile

import pytest

from products import run

PYTHONS = os.environ["FGDB_TEST_PYTHONS"].split(os.pathsep)

LOOKS_AROUND = """
    import __main__, json, multiprocessing, sitecustomize

    def work(method):
        return __import__("only_" + method).K

    if __name__ == "__main__":
        import zipped
        seen = {
            "main": [__main__.__file__, __main__.__spec__, type(__main__.__loader__).__name__, sorted(vars(__main__))],
            "argv": sys.argv,
            "path": sys.path,
            "flags": str(sys.flags),
            "finders": len(sys.meta_path),
            "modules": sorted(sys.modules),
            "customised": [sitecustomize.__file__, sys.customised],
        }
        for method in ("fork", "forkserver", "spawn"):
            with multiprocessing.get_context(method).Pool(1) as pool:
                seen[method] = pool.apply(work, [method])
        (args.o / "seen.json").write_text(json.dumps(seen))
"""


@pytest.fixture(params=PYTHONS)
def python(request, store):
    store.env |= {"FGDB_PYTHON": request.param, "PYTHONPATH": "src"}
    (store.folder / "src").mkdir()
    return request.param


def by_hand(store, python, current, *args):
    """Runs a block in a folder that lies as deep as a step's own, with the entries of PYTHONPATH made absolute."""
    path = os.pathsep.join(str(store.folder / entry) for entry in store.env["PYTHONPATH"].split(os.pathsep))
    settings = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONPATH": path}
    env = {**store.env, **settings}
    current.mkdir()
    return subprocess.run([python, *args], cwd=current, env=env, capture_output=True, text=True, check=False)


def test_a_block_sees_what_it_would_see_without_fgdb(store, python):
    source = store.folder / "src"
    (source / "sitecustomize.py").write_text("import sys; sys.customised = getattr(sys, 'customised', 0) + 1")
    for method in ("fork", "forkserver", "spawn"):
        (source / f"only_{method}.py").write_text("K = 1")
    with zipfile.ZipFile(store.folder / "lib.zip", "w") as archive:
        archive.writestr("zipped.py", "")
    store.env["PYTHONPATH"] += os.pathsep + "lib.zip"
    store.add_python("looks", LOOKS_AROUND)
    (y,) = store.json("run", "--reuse", "-e", "y=looks()")
    seen = json.loads(store("cat", "y"))

    output = store.path / ".fgdb-staging" / y["code"]
    output.mkdir()
    assert by_hand(store, python, output.with_name(f"{y['code'][:12]}.c"), *seen["argv"]).stderr == ""
    expected = json.loads((output / "seen.json").read_text())
    # The hook needs this one module, which is built in.
    assert set(seen.pop("modules")) - {"atexit"} == set(expected.pop("modules")) - {"atexit"}
    assert seen == expected

    environment = y["environment"]
    assert f"Python {environment['version']}\n" == run(python, "--version")
    imported = ["only_fork.py", "only_forkserver.py", "only_spawn.py", "sitecustomize.py", "zipped.zip"]
    assert (list(environment["files"]), environment["packages"], environment["complete"]) == (imported, {}, True)
    assert store.json("run", "--reuse", "-e", "y=looks()")[0]["status"] == "reused"
    (source / "only_spawn.py").write_text("K = 22")
    assert store.json("run", "--reuse", "-e", "y=looks()")[0]["reason"] == "only_spawn.py changed"


@pytest.mark.parametrize("helper", ["1 / 0", "def broken(", "import absent", "raise SystemExit(7)"])
def test_tracebacks_and_exit_codes_are_as_without_fgdb(store, python, helper):
    (store.folder / "src/helper.py").write_text(helper)
    store.add_python("fails", "assert 'sitecustomize' not in sys.modules\nimport helper")
    store.fails("run", "-e", "y=fails()")
    (failed,) = store.json("log")
    script = f"../../{failed['function_code']}/func.py"
    expected = by_hand(store, python, store.path / ".fgdb-staging/current", script, "-o", "../output")
    assert re.sub(r"[0-9a-f]{12}\.c/", "current/", failed.get("output", "")) == expected.stderr
    assert f"exited with status {expected.returncode}" in failed["error"]
