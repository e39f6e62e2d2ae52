"""Finding one's way on the page: names, search, families, the keyboard and small screens."""

import random

import pytest
from playwright.sync_api import expect

import large_store
from browser import fact, find, names, node, settle
from conftest import FGDB, Store

SWEEP = "x[seed]=f0(seed=[1..500])\ns[seed]=smooth(x[seed])\nall=smooth(s[*])\nother=f0(seed=31)"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("study"))
    large_store.build(FGDB, store.path, SWEEP)
    return store


def selected(page):
    return page.locator("#details h2").text_content()


def test_a_name_means_what_the_command_line_finds(show, store):
    store("run", "-e", "y=f0(seed=1)\ny=f0(seed=2)")
    store("run", "--reuse", "-e", "y=f0(seed=1)\nbest=f0(seed=2)")
    page = show(store)
    for name, seed in (("y", "1"), ("best", "2")):
        find(page, name)
        expect(page.locator("#details code")).to_have_text(store.json("log", name)[0]["code"])
        expect(fact(page, "Seed")).to_have_text(seed)
    expect(fact(page, "Names")).to_contain_text("It was made as y. That is now y")
    assert names(page, "#og .data") == {"y", "best"}

    page.fill("#search", "y")
    current, earlier = page.locator("#list .version").all_text_contents()
    assert current == "current"
    assert earlier.startswith("earlier: ")
    assert earlier.endswith("GMT+9")


def test_enter_selects_the_exact_name_whatever_was_selected(show, store):
    store("run", "-e", "y=f0()\ny2=f0()\ny=f0()")
    page = show(store)
    find(page, "y2")
    find(page, "y")
    expect(page.locator("#details code")).to_have_text(store.json("log", "y")[0]["code"])
    expect(page.locator("#og .node.old")).to_have_count(1)


def test_search_finds_whole_parameters_labels_and_members(show, study):
    page = show(study)
    found_by = {
        "seed=317": {"x[317]", "s[317]"},
        "ｓｅｅｄ = 31": {"x[31]", "s[31]", "other"},
        "seed=31 x": {"x[31]"},
        "s[500]": {"s[500]"},
        "s[*] seed=9": {"s[9]"},
    }
    for query, found in found_by.items():
        page.fill("#search", query)
        assert names(page, "#list") == found


def test_a_family_is_one_node_that_opens_and_closes(show, study):
    page = show(study)
    closed = {"OG_ROOT", "x[*]", "s[*]", "all", "other"}
    assert names(page, "#og .node") == closed
    expect(node(page, "s[*]")).to_contain_text("500 members")
    expect(page.locator("#og .edge")).to_have_count(4)
    node(page, "s[*]").click()
    expect(node(page, "s[1]")).to_be_in_viewport()
    expect(page.locator("#og .counts")).to_contain_text("504 nodes")

    page.keyboard.press("0")
    settle(page)
    fitted = page.locator("#og > svg > g").bounding_box()
    assert 0.5 < fitted["width"] / fitted["height"] < 2
    page.get_by_role("button", name="Close families").click()
    assert names(page, "#og .node") == closed


def test_a_members_edges_are_drawn_wherever_their_other_ends_are(show, study):
    page = show(study)
    find(page, "s[317]")
    expect(node(page, "s[317]")).to_be_in_viewport()
    expect(node(page, "all")).to_have_count(0)
    expect(page.locator("#og .edge.descendant")).to_have_count(1)
    expect(page.locator("#og .edge.ancestor")).not_to_have_count(0)
    expect(fact(page, "Descendants").get_by_role("button")).to_contain_text("all")
    for _ in range(12):
        page.keyboard.press("-")
    expect(page.locator("#og .dots.data")).not_to_have_count(0)
    expect(page.locator("#og .wires.descendant")).to_have_count(1)


def test_a_merges_inputs_are_folded_above_its_preview(show, study):
    page = show(study)
    find(page, "all")
    expect(page.locator("#details h3").first).to_be_in_viewport()
    assert names(page, "#og .ancestor") == {"OG_ROOT", "x[*]", "s[*]"}
    page.get_by_text("500 blocks: s[1] … s[500]").click()
    for _ in range(2):
        fact(page, "Inputs").get_by_text("Show more").click()
    fact(page, "Inputs").get_by_role("button", name="s[500]").click()
    assert selected(page) == "s[500]"
    expect(page.locator("#details")).to_be_focused()


def test_a_widened_sweep_is_one_family_and_a_replaced_one_is_another(show, store):
    store("run", "-e", "x[seed]=f0(n=1, seed=[1..3])")
    store("run", "-e", "x[seed]=f0(seed=[1..2])")
    store("run", "--reuse", "-e", "x[seed]=f0(seed=[1..4])")
    page = show(store)
    expect(page.locator("#og .family.old")).to_contain_text("3 members")
    expect(page.locator("#og .family:not(.old)")).to_contain_text("4 members")


def test_a_page_of_one_lineage_does_not_count_descendants(show, study):
    expect(fact(show(study, "x[7]"), "Descendants")).to_have_text("Any outside this lineage are not shown.")
    page = show(study)
    find(page, "other")
    expect(fact(page, "Descendants")).to_have_text("none")


def test_the_arrow_keys_reach_every_neighbour(show, store):
    large_store.build(FGDB, store.path, "a=f0()\nunrelated=f0()\nb=f0()\nc=merge(a, b)\nd=smooth(b)")
    page = show(store)
    find(page, "c")
    for key, name in (("Up", "a"), ("Right", "b"), ("Down", "c"), ("Left", "d")):
        page.keyboard.press(f"Arrow{key}")
        assert selected(page) == name


def test_the_arrow_keys_scroll_the_panel_and_a_wide_table(show, store):
    store.add_csv("wide", (",".join(["a long cell, really" * 2] * 3) + "\n") * 9)
    store.add_csv("next", "a\n" + "1\n" * 9)
    page = show(store)
    page.set_viewport_size({"width": 1500, "height": 300})
    find(page, "wide")
    page.keyboard.press("p")
    page.keyboard.press("ArrowDown")
    page.wait_for_function("() => document.querySelector('#details').scrollTop > 0")
    page.locator(".rows").focus()
    page.keyboard.press("ArrowRight")
    page.wait_for_function("() => document.querySelector('.rows').scrollLeft > 0")
    assert selected(page) == "wide"
    find(page, "next")
    assert page.locator("#details").evaluate("(panel) => panel.scrollTop") == 0


def test_names_that_differ_at_the_end_can_be_told_apart(show, store):
    store("run", "-e", "temperature_of_room_a=f0()\ntemperature_of_room_b=f0()")
    page = show(store)
    assert names(page, "#og .data") == {"temper…room_a", "temper…room_b"}
    assert len(names(page, "#list")) == 3


def test_a_phone_has_room_for_values_and_zooms_by_a_pinch(show, store):
    store("run", "-e", "y=f0()")
    page = show(store, "y")
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    assert fact(page, "Time").bounding_box()["width"] > 200
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    before = node(page, "y").bounding_box()["width"]
    top = page.locator("#og > svg").bounding_box()["y"] + 10
    screen = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 30), ("touchMove", 60)):
        fingers = [{"x": 180 + side * reach, "y": top, "id": side + 1} for side in (-1, 1)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(page)
    assert node(page, "y").bounding_box()["width"] == pytest.approx(2 * before, rel=0.05)
    assert selected(page) == "y"


def test_a_resized_graph_is_fitted_again_and_the_toast_covers_no_button(show, store):
    store("run", "-e", "\n".join(f"y{n}=f0()" for n in range(4)))
    page = show(store)
    page.keyboard.press("3")
    page.set_viewport_size({"width": 620, "height": 860})
    for n in range(4):
        expect(node(page, f"y{n}")).to_be_in_viewport(ratio=1)
    node(page, "y0").click()
    toast = page.locator("#toast").bounding_box()
    assert toast["y"] + toast["height"] < page.locator("#og .zoom").bounding_box()["y"]


def test_no_two_nodes_overlap_and_each_is_below_its_inputs(show, store):
    """This calls the page's layout on seeded random graphs. One edge in every third graph makes a cycle."""
    store("init")
    page = show(store)
    lay_out = """([count, ends]) => {
      const nodes = Array.from({ length: count }, (_, index) => ({ index, x: 0, y: 0 }));
      placeInLayers({ nodes, edges: ends.map(([from, to]) => ({ from: nodes[from], to: nodes[to] })) });
      return nodes.map(({ x, y }) => [x, y]);
    }"""
    chance = random.Random(1)
    for case in range(90):
        count = chance.randint(3, 80)
        edges = set()
        for to in range(1, count):
            inputs = chance.sample(range(1, to), min(to - 1, chance.randint(0, 2)))
            edges |= {(source, to) for source in inputs or [0]}
        backwards = {(count - 1, 1)} if case % 3 == 0 else set()
        places = page.evaluate(lay_out, [count, sorted(edges | backwards)])
        for index, (x, y) in enumerate(places):
            assert all(abs(x - other_x) >= 149 or abs(y - other_y) >= 100 for other_x, other_y in places[:index])
        assert backwards or all(places[source][1] < places[to][1] for source, to in edges)
