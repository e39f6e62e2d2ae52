"""An export as others read it: PyPI's rocrate and runcrate. And what an import takes in memory."""

import hashlib
import json
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from rocrate.rocrate import ROCrate

from conftest import Store
from products import REPO, SEED_42, run


@pytest.fixture
def archive(store):
    store.add_csv("測定", "data\n1\n")
    store.add_csv("private", "data\n2\n")
    store.add_python("draw", "(args.o / 'a #1 100%.txt').write_text('図')")
    file = "x[seed]=f0(seed=[42, 43])\ny=double(測定)  # twice\nfigure=draw(x[*], y, private, dpi=300)"
    store("run", "-f", REPO / "docs/examples/double", "-e", file)
    store("drop", "private")
    store("export", "figure", "-o", "paper.zip")
    return store.folder / "paper.zip"


def test_rocrate_reads_every_file_with_its_hash_and_the_preview(archive):
    crate = ROCrate(archive)
    assert crate.root_dataset["conformsTo"]["name"] == "Process Run Crate"
    assert "<html" in Path(crate.preview.source).read_text()
    files = [part for block in crate.root_dataset["hasPart"] for part in block.get("hasPart", [])]
    contents = [(file["name"], Path(file.source).read_bytes()) for file in files]
    assert [hashlib.sha256(content).hexdigest() for _, content in contents] == [file["sha256"] for file in files]
    assert ("data.csv", SEED_42.encode()) in contents and ("a #1 100%.txt", "図".encode()) in contents

    actions = {action["result"]["name"]: action for action in crate.get_by_type("CreateAction")}
    assert actions["figure"]["instrument"]["name"] == "draw"
    assert [one["name"] for one in actions["figure"]["object"]] == ["x[42]", "x[43]", "y", "private", "dpi"]
    assert actions["y"]["description"].startswith("twice\nIt ran with Python")


def test_the_preview_has_the_metadata_in_its_head(store):
    store("run", "-m", "</script><!--", "-e", "y=f0()")
    store("export", "y", "-o", "y.zip")
    with zipfile.ZipFile(store.folder / "y.zip") as files:
        head = files.read("ro-crate-preview.html").decode().partition("</head>")[0]
        embedded = head.partition('<script type="application/ld+json">')[2].partition("</script>")[0]
        assert json.loads(embedded) == json.loads(files.read("ro-crate-metadata.json"))


def test_runcrate_reports_each_run(archive, store):
    report = run(Path(sys.executable).with_name("runcrate"), "report", archive)
    assert report.count("action: ") == 4
    figure = store.json("log", "figure")[0]
    assert f"instrument: blocks/{figure['function_code']}/" in report
    assert f"    300\n  outputs:\n    blocks/{figure['code']}/\n" in report


def test_an_import_streams_and_refuses_a_bomb_within_a_memory_cap(store, tmp_path):
    def capped_import(name):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

        command = Store(tmp_path / "other").command("import", tmp_path / name)
        return subprocess.run(command, capture_output=True, text=True, check=False, preexec_fn=cap)

    store("run", "-e", "small=f0()\nlarge=f0(n=60000000)")
    store("export", "small", "-o", "small.zip")
    with zipfile.ZipFile(tmp_path / "small.zip") as good, zipfile.ZipFile(tmp_path / "bomb.zip", "w", 8) as bomb:
        code = json.loads(good.read("fgdb.json"))["blocks"][-1]["code"]
        for name in good.namelist():
            is_data = name == f"blocks/{code}/data.csv"
            bomb.writestr(name, bytes(300 << 20) if is_data else good.read(name), compresslevel=1)
            bomb.getinfo(name).file_size = good.getinfo(name).file_size
    refused = capped_import("bomb.zip")
    assert refused.returncode == 1 and "data.csv" in refused.stderr

    store("export", "large", "-o", "large.zip")
    assert capped_import("large.zip").stdout.startswith("imported 2 blocks")
