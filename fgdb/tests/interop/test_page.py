"""The graph page in a browser, and DOT in Graphviz."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

import large_store
from browser import fact, in_firefox_too, names, node, settle
from conftest import FGDB, FIXTURES, Store
from products import REPO, run

PIPELINE = """
noise = f0(n=2000, max=300, seed=42)
drift = f0(n=2000, max=300, seed=7)
signal = add(測定, noise)
low = scale(signal, by=0.5)
high = scale(signal, by=2)
mixed = add(low, high)
base = scale(drift, by=3)
corrected = add(mixed, base)
結果 = scale(corrected, by=0.1)
control = f0(n=2000, seed=1)
reference = scale(control, by=0.1)
report = add(結果, reference)
"""
READ_ROWS = """
columns = [(folder / 'data.csv').read_text().split()[1:] for folder in args.i]
rows = zip(*(map(float, column) for column in columns))
"""
WRITE_VALUES = """
(args.o / 'data.csv').write_text('data\\n' + ''.join(f'{value:g}\\n' for value in values))
"""
ADD = "values = [sum(row) for row in rows]"
SCALE = """
factor = float(rest[0].removeprefix('--by='))
values = [row[0] * factor for row in rows]
"""
HOSTILE = "</script><img src=x onerror=alert(1)>'\\&amp;\\N"


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("pipeline"))
    store.add_python("add", READ_ROWS + ADD + WRITE_VALUES)
    store.add_python("scale", READ_ROWS + SCALE + WRITE_VALUES)
    store.add_csv("測定", "mm\n" + "".join(f"{n * 37 % 300}\n" for n in range(2000)))
    store("run", "-e", PIPELINE)
    return store


def test_an_empty_store_shows_its_roots_and_a_first_step(show, store):
    store("init")
    page = show(store)
    assert names(page, ".node") == {"MG_ROOT", "OG_ROOT"}
    expect(page.locator("#details")).to_contain_text("This store is empty")
    page.keyboard.press("ArrowUp")


@in_firefox_too
def test_it_003_every_node_and_edge_is_drawn(show, pipeline):
    page = show(pipeline)
    graphs = pipeline.json("graph", "--format", "json")[0]
    for name, nodes, edges in (("mg", 17, 16), ("og", 14, 17)):
        assert (len(graphs[name]["nodes"]), len(graphs[name]["edges"])) == (nodes, edges)
        expect(page.locator(f"#{name} .node")).to_have_count(nodes)
        expect(page.locator(f"#{name} .edge")).to_have_count(edges)
        expect(page.locator(f"#{name} .counts")).to_have_text(f"{nodes} nodes, {edges} edges")
    for shape, count in {"polygon": 1, "rect": 3, "ellipse": 13}.items():
        assert page.locator(f"#mg {shape}.shape").count() == count
    assert set(page.locator("#og .edge text").all_text_contents()) == {"f0", "add", "scale"}
    expect(page.locator("#list li")).to_have_count(16)


def test_a_click_copies_the_code(show, pipeline):
    page = show(pipeline)
    node(page, "low").click()
    expect(page.locator("#toast")).to_contain_text("Copied the code of low")
    assert page.evaluate("navigator.clipboard.readText()") == pipeline.json("log", "low")[0]["code"]


@in_firefox_too
def test_a_click_selects_and_describes(show, pipeline):
    page = show(pipeline)
    node(page, "noise").click()
    expect(page.locator("#details")).to_contain_text("Seed42")
    node(page, "low").click()
    assert names(page, "#og .ancestor") == {"OG_ROOT", "測定", "noise", "signal"}
    assert names(page, "#og .descendant") == {"mixed", "corrected", "結果", "report"}
    assert names(page, "#mg .function.ancestor") == {"f0", "add", "scale"}
    for text in ("scale", "by = 0.5", "kB", "took", "The file has 2,000 rows."):
        expect(page.locator("#details")).to_contain_text(text)
    assert page.locator("#details td").all_text_contents() == pipeline("cat", "low").split()[1:11]
    bars = [bar.get_attribute("title") for bar in page.locator(".histogram i").all()]
    assert sum(int(title.split()[0]) for title in bars) == 2000


@in_firefox_too
def test_search_and_the_keyboard_reach_everything(show, pipeline):
    page = show(pipeline)
    page.keyboard.type("/" + pipeline.json("log", "high")[0]["code"][:6])
    assert names(page, "#list") == {"high"}
    page.fill("#search", "結")
    assert names(page, "#og .match") == {"結果"}
    selected_after = {"Enter": "結果", "ArrowUp": "corrected", "ArrowLeft": "base", "ArrowDown": "corrected"}
    for key, name in selected_after.items():
        page.keyboard.press(key)
        assert names(page, "#og .selected") == {name}
    page.keyboard.press("3")
    expect(page.locator("#mg")).to_be_hidden()
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


@in_firefox_too
def test_the_graph_pans_and_zooms_and_nodes_are_dragged(show, pipeline):
    page = show(pipeline)

    def box(name):
        settle(page)
        return node(page, name).bounding_box()

    def drag(x, y):
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 30, y, steps=3)
        page.mouse.up()

    low = box("low")
    high = box("high")
    drag(low["x"] + low["width"] / 2, low["y"] + low["height"] / 2)
    assert round(box("low")["x"] - low["x"]) == 30
    assert box("high") == high
    canvas = page.locator("#og > svg").bounding_box()
    drag(canvas["x"] + 5, canvas["y"] + 5)
    assert round(box("high")["x"] - high["x"]) == 30
    page.mouse.wheel(0, 200)
    assert box("high")["width"] < high["width"]


def test_a_ref_opens_on_its_lineage(show, pipeline):
    page = show(pipeline, "mixed")
    assert names(page, "#og .node") == {"OG_ROOT", "測定", "noise", "signal", "low", "high", "mixed"}
    assert names(page, "#og .selected") == {"mixed"}


@pytest.fixture
def large():
    """The store is in memory, so that its 3,000 runs need not wait for the disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        store = Store(Path(folder))
        large_store.build(FGDB, store.path, large_store.operations(3000))
        yield store


def test_thousands_of_nodes_open_on_a_readable_part(large, show):
    page = show(large)
    expect(page.locator("#og .counts")).to_contain_text("3,001 nodes")
    for graph in ("mg", "og"):
        assert 5 < page.locator(f"#{graph} .node").count() < 300
        assert node(page, "r2999", graph).bounding_box()["width"] > 80
    page.keyboard.press("0")
    expect(page.locator("#og .dots.data")).to_have_count(1)
    page.keyboard.type("/r1500\n")
    assert names(page, "#og .selected") == {"r1500"}
    expect(node(page, "r1500")).to_be_in_viewport()


def pickled_string(text):
    """Gives the SHORT_BINUNICODE opcode, the length and the bytes of a short string."""
    encoded = text.encode()
    return b"\x8c" + bytes([len(encoded)]) + encoded


@pytest.fixture
def hostile(store):
    """A store with markup in a name, a parameter and a cell. Only an imported block can have such a name."""
    shutil.copytree(FIXTURES / "python-fgdb-store", store.path)
    pickle = store.path / "fgdb.pickle"
    # The pickle's frame header states its length, which the new name changes, so the header is dropped.
    protocol_4 = b"\x80\x04"
    unframed = protocol_4 + pickle.read_bytes()[11:]
    renamed = unframed.replace(pickled_string("double"), pickled_string(HOSTILE + '"'))
    pickle.write_bytes(renamed)
    store("import")
    store.add_python("echo", "(args.o / 'data.csv').write_text(f'\"{rest[1]}\"\\n' * 2)")
    store("run", "-e", f'w=echo(y, s="{HOSTILE}")')
    return store


@in_firefox_too
def test_names_parameters_and_cells_stay_text_in_the_page(show, hostile):
    page = show(hostile)
    assert HOSTILE + '"' in names(page, "#list")
    expect(page.locator("#steps")).to_contain_text(f'={HOSTILE}"(')
    node(page, "z").click()
    expect(page.locator("#details")).to_contain_text("not recorded by the Python FGDB")
    node(page, "w").click()
    expect(page.locator("#details")).to_contain_text(f"s = {HOSTILE}")
    assert page.locator("#details :is(th, td)").all_text_contents() == [HOSTILE] * 2
    expect(page.locator("img")).to_have_count(0)


def test_an_imported_result_is_linked_to_its_function(show, store):
    shutil.copytree(FIXTURES / "python-fgdb-store", store.path)
    store("import")
    store("add-block", "-f", REPO / "docs/examples/split", "--name", "double")
    page = show(store, "z")
    expect(fact(page, "Function")).to_contain_text("(found by its name)")
    fact(page, "Function").get_by_role("button").click()
    expect(page.locator("#details code")).to_have_text(store.json("list")[0]["code"])
    expect(fact(page, "Descendants")).to_contain_text("z ")


def test_graphviz_accepts_the_dot_and_draws_names_as_they_are(hostile):
    drawn = json.loads(run("dot", "-Tjson", input=hostile("graph", "--format", "dot")))
    # Graphviz counts the two clusters among its objects. Each sum is MG's count plus OG's.
    assert len(drawn["objects"]) - 2 == 10 + 8
    assert len(drawn["edges"]) == 9 + 7
    texts = []
    for item in drawn["objects"] + drawn["edges"]:
        label_operations = item.get("_ldraw_", [])
        texts += [operation["text"] for operation in label_operations if "text" in operation]
    assert texts.count(HOSTILE + '"') == 5
    assert "結果" in texts


def test_a_damaged_file_is_said_to_be_so_and_not_shown(show, store):
    (y,) = store.json("run", "-e", "y=f0(seed=42)")
    data = Path(y["path"], "data.csv")
    data.unlink()
    data.write_text("data\n135\n")
    page = show(store, "y")
    expect(page.get_by_text("This file is damaged")).to_be_visible()
    expect(page.locator("table")).to_have_count(0)


def test_a_python_step_shows_what_it_ran_with(show, store):
    store.add_python("uses", "import pytest\n(args.o / 'a').touch()")
    store("run", "-e", "y=uses()")
    expect(show(store, "y").get_by_text(f"pytest {pytest.__version__}")).to_be_visible()


def test_a_dropped_block_is_marked_and_has_its_notes_but_no_rows(show, store):
    store("run", "-m", HOSTILE, "-e", "y=f0(seed=42)  # a pilot")
    store("drop", "y")
    page = show(store, "y")
    expect(page.get_by_text("Dropped: its files were deleted")).to_be_visible()
    expect(fact(page, "Note")).to_have_text(f"{HOSTILE} a pilot")
    expect(page.locator("#steps li")).to_have_text(f"y=f0(seed=42) # (dropped) {HOSTILE} a pilot")
    expect(node(page, "y").locator(".name")).to_have_css("text-decoration-line", "line-through")
    expect(page.locator("table")).to_have_count(0)
