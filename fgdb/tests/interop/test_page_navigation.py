"""Finding one's way on the page: names, search, families, the keyboard and small screens."""

import pytest
from playwright.sync_api import expect

import large_store
from browser import fact, find, in_firefox_too, names, node, settle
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


@in_firefox_too
def test_a_family_is_one_node_that_opens_and_closes(show, study):
    page = show(study)
    closed = {"OG_ROOT", "x[*]", "s[*]", "all", "other"}
    assert names(page, "#og .node") == closed
    expect(node(page, "s[*]")).to_contain_text("500 members")
    expect(page.locator("#og .edge")).to_have_count(4)
    node(page, "s[*]").click()
    page.get_by_role("button", name="Draw each in the graph").click()
    expect(node(page, "s[1]")).to_be_in_viewport()
    expect(page.locator("#og .counts")).to_contain_text("504 nodes")

    page.keyboard.press("0")
    settle(page)
    fitted = page.locator("#og > svg > g").bounding_box()
    assert 0.5 < fitted["width"] / fitted["height"] < 2
    page.get_by_role("button", name="Close families").click()
    assert names(page, "#og .node") == closed


def test_a_member_shows_its_own_path_and_the_others_stay_piled(show, study):
    page = show(study)
    find(page, "s[317]")
    assert names(page, "#og .selected") == {"s[317]"}
    assert names(page, "#og .ancestor") == {"OG_ROOT", "x[317]"}
    assert names(page, "#og .descendant") == {"all"}
    assert names(page, "#og .dim") == {"x[*]", "s[*]", "other"}
    expect(node(page, "s[*]")).to_contain_text("499 others")
    page.keyboard.press("Escape")
    expect(page.locator("#og .counts")).to_contain_text("5 nodes")


def test_a_members_edges_are_drawn_wherever_their_other_ends_are(show, study):
    page = show(study)
    find(page, "s[*]")
    page.get_by_role("button", name="Draw each in the graph").click()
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


@in_firefox_too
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


@in_firefox_too
def test_names_that_differ_at_the_end_can_be_told_apart(show, store):
    store("run", "-e", "temperature_of_room_a=f0()\ntemperature_of_room_b=f0()")
    page = show(store)
    assert names(page, "#og .data") == {"temper…room_a", "temper…room_b"}


def test_names_that_differ_in_the_middle_can_be_told_apart(show, store):
    long_names = {f"temperature_{room}_of_the_{day}_in_celsius" for room in "ab" for day in (1, 2)}
    store("run", "-e", "\n".join(f"{name}=f0()" for name in long_names))
    page = show(store)
    assert names(page, "#og .data") == {f"…e_{room}_o…e_{day}_i…" for room in "ab" for day in (1, 2)}
    assert names(page, "#list") == {"f0", *long_names}


def test_after_a_reuse_each_name_has_the_inputs_and_the_note_of_its_latest_run(show, store):
    large_store.build(FGDB, store.path, "a=f0(seed=1)\nb=smooth(a, seed=1)  # a first try")
    store("run", "--reuse", "-m", "for the paper", "-e", "c=f0(seed=1)\nd=smooth(c, seed=1)")
    page = show(store)
    find(page, "b")
    assert names(page, "#og .data") == {"a", "b"}
    expect(fact(page, "Note")).to_have_text("a first try")
    expect(fact(page, "Also reused")).to_contain_text("for the paper")

    find(page, "paper d")
    assert names(page, "#og .data") == {"c", "d"}
    expect(fact(page, "Reused")).to_contain_text("by d=smooth(c, seed=1)")
    expect(fact(page, "Inputs")).to_have_text(f"c {store.json('log', 'c')[0]['code'][:8]}")
    expect(fact(page, "Note")).to_have_text("for the paper")
    expect(fact(page, "First note")).to_have_text("a first try")
    assert selected(show(store, "d")) == "d"


@pytest.mark.parametrize(("width", "height"), [(1500, 300), (800, 400), (360, 500)])
@in_firefox_too
def test_the_list_has_room_in_a_short_window(show, store, width, height):
    store("run", "-e", "y=f0()")
    page = show(store)
    page.set_viewport_size({"width": width, "height": height})
    assert page.locator("#list").bounding_box()["height"] > 75
    page.locator("#list").get_by_text("y", exact=True).click()
    assert selected(page) == "y"


def touch(page, *moments):
    """Each moment has the place of each finger."""
    screen = page.context.new_cdp_session(page)
    for number, places in enumerate(moments):
        fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
        kind = "touchMove" if number else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(page)


def test_a_swipe_that_starts_on_a_node_moves_the_whole_graph(show, store):
    store("run", "-e", "y=f0()")
    page = show(store)
    root = node(page, "OG_ROOT").bounding_box()
    box = node(page, "y").bounding_box()
    touch(page, *([(box["x"] + x, box["y"] + 20)] for x in (60, 100)))
    assert node(page, "OG_ROOT").bounding_box()["x"] == pytest.approx(root["x"] + 40, abs=1)


def test_a_phone_has_room_for_values_and_zooms_by_a_pinch(show, store):
    store("run", "-e", "y=f0()")
    page = show(store, "y")
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    assert fact(page, "Time").bounding_box()["width"] > 200
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    before = node(page, "y").bounding_box()["width"]
    top = page.locator("#og > svg").bounding_box()["y"] + 10
    touch(page, *([(180 - reach, top), (180 + reach, top)] for reach in (30, 60)))
    assert node(page, "y").bounding_box()["width"] == pytest.approx(2 * before, rel=0.05)
    assert selected(page) == "y"


@in_firefox_too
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
