"""What an assistant can learn through MCP: functions, files, figures and tables."""

import base64
import shutil

import pytest

from products import REPO, SEED_42

PICTURE = (REPO / "docs/fgdb/page.png").read_bytes()


def test_a_functions_parameters_are_described(wire, store):
    unregistered = wire.call("describe_block", ref="f0")
    wire.call("make_random_values")
    registered = wire.call("describe_block", ref="f0")
    for key in ("notation", "summary", "parameters"):
        assert unregistered[key] == registered[key]

    store("add-block", "-f", REPO / "docs/examples/split")
    (shown,) = store.json("show", "split")
    assert wire.call("describe_block", ref="split") == {**shown, "total": len(shown["files"])}
    store("add-block", "-f", REPO / "docs/examples/double")
    assert "declares no parameters" in wire.call("describe_block", ref="double")["notes"][0]


def test_the_files_of_a_large_block_come_in_pages(wire, store):
    store.add_python("many", "for n in range(300): (args.o / f'{n}.txt').touch()")
    wire.call("run_operations", operations="y=many()")
    files = []
    page = {"next_offset": 0}
    while "next_offset" in page:
        page = wire.call("describe_block", ref="y", offset=page["next_offset"])
        files += page["files"]
    assert files == store.json("show", "y")[0]["files"]


def test_blocks_are_filtered_by_category_and_text(wire, store):
    store("run", "-m", "a Pilot", "-e", "x[seed]=f0(seed=[1..60])")
    store("run", "--reuse", "-e", "best=f0(seed=31)\nother=f0(seed=310)")

    def found(**filters):
        return [block["name"] for block in wire.pages("list_blocks", "blocks", **filters)]

    assert found(category="function") == ["f0"]
    assert found(text="seed=31") == found(text="BEST") == ["x[31]"]
    assert found(category="data", text="pilot") == [f"x[{seed}]" for seed in range(1, 61)]
    assert wire.call("list_blocks", text="nothing") == {"blocks": [], "total": 0}
    assert "`function` or `data`" in wire.call("list_blocks", category="root")["error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_text_is_read_whole_in_pages(wire, store, encoding):
    text = "".join(f'{n}: "温度" \\ 🎲\t\x01\n' for n in range(900))
    (store.folder / "log.txt").write_text(text, encoding=encoding)
    store("add-block", "-d", "log.txt")
    read = ""
    page = {"next_offset": 0}
    while "next_offset" in page:
        page = wire.call("read_file", ref="log", offset=page["next_offset"])
        assert "notes" not in page
        read += page["text"]
    assert read == text
    assert "within a letter" in wire.call("read_file", ref="log", offset=5)["error"]


def test_a_figure_comes_as_an_image_and_other_bytes_are_refused(wire, store):
    folder = store.folder / "figure"
    folder.mkdir()
    for name, content in {"a.png": PICTURE, "huge.png": bytes(3_000_001), "b.npy": b"\x93NUMPY\x01\x00"}.items():
        (folder / name).write_bytes(content)
    store("add-block", "-d", "figure")
    for arguments in ({"ref": "figure", "file": "a.png"}, {"ref": "figure/a.png"}):
        _, image = wire.ask("tools/call", name="read_file", arguments=arguments)["content"]
        assert (image["mimeType"], base64.b64decode(image["data"])) == ("image/png", PICTURE)
    for file, cause in {
        "huge.png": "larger than 3 MB",
        "b.npy": "neither text nor an image",
        "system.json": "has no file",
        "../fgdb.sqlite": "has no file",
    }.items():
        assert cause in wire.call("read_file", ref="figure", file=file)["error"]
    assert "a.png, b.npy" in wire.call("read_file", ref="figure")["hint"]


def test_what_was_guessed_or_cut_is_in_the_notes(wire, store):
    store.add_csv("t", "# device 7\nsample;mass\n1;20,5\n2;21,25\n")
    page = wire.call("read_data", ref="t")
    assert (page["columns"], page["rows"][0]) == (["sample", "mass"], ["1", "20,5"])
    assert len(page["notes"]) == 2
    assert "semicolons" in wire.ask("resources/read", uri="fgdb://block/t/data.csv")["contents"][1]["text"]

    store.add_csv("long", "data\n1\n" + "x" * 3_000_000 + "\n3\n")
    first, cut, last = wire.pages("read_data", "rows", ref="long")
    assert (first, last) == (["1"], ["3"])
    assert "…" in cut[0]
    assert "cut after 1 MiB" in wire.call("read_data", ref="long", offset=1)["notes"][0]


def test_random_values_come_from_the_built_in_f0_whatever_has_its_name(wire, store):
    shutil.copytree(REPO / "docs/examples/double", store.folder / "f0")
    (theirs,) = store.json("add-block", "-f", "f0")
    for _ in range(2):
        made = wire.call("make_random_values", seed=42)
        assert (made["function"], store("cat", "y")) == ("builtin_f0", SEED_42)
    assert wire.call("make_random_values")["seed"].isdigit()
    assert store.json("show", "f0")[0]["code"] == theirs["code"]
    assert wire.call("list_blocks", category="function")["total"] == 2
