"""What the page tells of a whole study: the list of steps, and a family's table and plots."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import fact, find, in_chromium, node
from conftest import Store
from products import REPO

STUDY = """
seed 1
x[n, rep=1..8] = f0(n=[10, 100, 1000])  # noise
s[n, rep] = stat(x[n, rep])
figure = plot(s[*], title="a <b>")
"""
STAT = """
    values = [int(line) for line in (args.i[0] / 'data.csv').read_text().split()[1:]]
    header = 'a,b,c,d,e,f,mean,count'
    (args.o / 'data.csv').write_text(f'{header}\\nq,q,q,q,q,q,{sum(values) / len(values)},{len(values)}\\n')
"""
PLOT = f"(args.o / 'plot.png').write_bytes(Path('{REPO}/docs/fgdb/page.png').read_bytes())"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("study"))
    store.add_csv("notes", "a\n1\n")
    store.add_python("stat", STAT)
    store.add_python("plot", PLOT)
    store("run", "-j", "2", "-m", "a pilot", "-e", STUDY)
    return store


def table_of(page):
    rows = page.locator("#details tr")
    return rows.evaluate_all("(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))")


def dots(page):
    """The horizontal and the vertical place of each."""
    path = page.locator(".plot .values").get_attribute("d")
    return [tuple(map(float, dot.removesuffix("h0").split())) for dot in path.split("M")[1:]]


def ends(page):
    return [float(text) for text in page.locator(".ends span").all_text_contents()]


def add_family(store, tables):
    for label, text in tables.items():
        (store.folder / f"t-{label}.csv").write_text(text)
    store("run", "-e", 'data t[k] = "t-{k}.csv"')


@in_chromium
def test_without_scripts_the_page_has_its_steps_in_order_and_their_figures(browser, study):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(Path(study.json("graph")[0]["path"]).as_uri())
        expect(page.get_by_text("This page was written by FGDB")).to_be_visible()
        assert page.locator("#steps li").all_text_contents() == [
            "notes (added as data)",
            "x[n,rep=1..8]=f0(n=[10, 100, 1000]) (24 members) a pilot noise",
            "s[n,rep]=stat(x[n,rep]) (24 members) a pilot",
            'figure=plot(s[*,*], title="a <b>") a pilotfigure/plot.png',
        ]
        assert page.locator("#steps img").bounding_box()["width"] > 1000
        expect(page.locator("#app, button:visible")).to_be_hidden()


def test_a_step_leads_to_its_block_or_its_family(show, study):
    page = show(study)
    expect(page.get_by_text("This page was written by FGDB")).to_be_in_viewport()
    for line, title in (("stat(", "s[*]"), ("plot(", "figure")):
        page.locator("#steps").get_by_role("button", name=line).click()
        expect(page.locator("#details h2")).to_have_text(title)
    assert page.content().count("data:image/png") == 2


def test_the_list_has_the_versions_that_are_in_use_and_the_last_200_steps(show, store):
    store("run", "-f", REPO / "docs/examples/double", "-e", "x=f0(seed=1)\nx=f0(seed=2)\ny=double(x)\nx=f0(seed=3)")
    store("run", "--reuse", "-e", "z=f0(seed=3)")
    page = show(store)
    lines = ["x=f0(seed=2) (an earlier version)", "y=double(x)", "x=f0(seed=3)", "z=f0(seed=3) (reused)"]
    assert page.locator("#steps li").all_text_contents() == lines
    store("run", "-e", "\n".join(f"v{number}=f0()" for number in range(200)))
    page = show(store)
    expect(page.locator("#steps li")).to_have_count(200)
    expect(page.get_by_text("These are the last 200 steps.")).to_be_visible()


def test_a_family_has_the_table_that_cat_prints_and_its_labels_lead_to_members(show, study):
    page = show(study)
    node(page, "s[*]").click()
    assert table_of(page) == list(csv.reader(study("cat", "s[*]").splitlines()))
    page.locator("#details tbody button").last.click()
    expect(page.locator("#details h2")).to_have_text("s[1000,8]")


def test_a_column_is_plotted_against_the_swept_index_and_over_the_replicates(show, study):
    rows = list(csv.DictReader(study("cat", "s[*]").splitlines()))
    page = show(study)
    find(page, "s[*]")
    assert page.locator("#details h3").all_text_contents() == [
        "mean against n",
        "Histogram of mean over rep",
        "Members",
    ]
    assert page.locator(".plot .x").all_text_contents() == ["10", "100", "1000"]
    means = [float(row["mean"]) for row in rows]
    heights = [10 + 142 * (max(means) - mean) / (max(means) - min(means)) for mean in means]
    assert [y for _, y in dots(page)] == pytest.approx(heights, abs=0.06)
    assert [x for x, _ in dots(page)] == [62] * 8 + [165] * 8 + [268] * 8

    page.get_by_label("n =").select_option("100")
    assert ends(page) == pytest.approx([min(means[8:16]), max(means[8:16])], abs=0.05)
    expect(page.get_by_text("It has 8 values, n = 100.")).to_be_visible()
    page.get_by_label("Column").select_option("count")
    assert ends(page) == [100, 100]


def test_seeds_get_a_histogram_and_long_tables_are_said_to_be_cut(show, store):
    store("run", "-e", "x[seed]=f0(n=50, seed=[1..30])")
    page = show(store)
    find(page, "x[*]")
    expect(page.get_by_text("Partial: this page has only the first rows")).to_be_visible()
    expect(page.locator(".plot")).to_have_count(0)
    assert page.get_by_label("row is").locator("option").all_text_contents() == [*"12345"]
    page.get_by_label("row is").select_option("2")
    seconds = [int(line.split(",")[1]) for line in store("cat", "x[*]").split()[2::50]]
    assert ends(page) == [min(seconds), max(seconds)]
    expect(page.get_by_text("It has 30 values, row = 2.")).to_be_visible()


def test_a_plot_says_which_members_and_values_it_leaves_out(show, store):
    add_family(store, {"a": "v\n1\n", "b": "v\nnan\n", "c": "v\n3\n", "d": "w\n9\n"})
    page = show(store)
    find(page, "t[*]")
    expect(page.get_by_text("Left out: 1 member with other columns.")).to_be_visible()
    expect(page.get_by_text("It has 2 values. Left out: 1 with no finite number.")).to_be_visible()
    assert page.locator(".plot text").all_text_contents() == ["1", "3", "a", "c"]


def test_a_column_with_decimal_commas_is_not_plotted(show, store):
    add_family(store, {"a": "u;v\nq;1\nq;2\n", "b": "u;v\nq;2,5\nq;2\n"})
    page = show(store)
    find(page, "t[*]")
    expect(page.get_by_text("There is no plot of v, since a comma")).to_be_visible()
    expect(page.locator(".plot")).to_have_count(0)


@pytest.mark.parametrize(
    ("tables", "shown"),
    [
        ({"a": "kind,count\nant,5\nbee,1\n", "b": "kind,count\nbee,9\nant,2\n"}, "kind = ant"),
        ({"a": "time,count\ns,1/s\n1,5\n2,1\n", "b": "time,count\ns,1/s\n2,9\n1,2\n"}, "time = 1"),
    ],
)
def test_the_rows_of_members_are_matched_by_what_they_are_about(show, store, tables, shown):
    add_family(store, tables)
    page = show(store)
    find(page, "t[*]")
    expect(page.get_by_text(f"It has 2 values, {shown}.")).to_be_visible()
    assert page.locator(".plot .y").all_text_contents() == ["2", "5"]


def test_a_member_that_another_family_has_reused_stays_in_both_tables(show, store):
    store("run", "-e", "x[seed]=f0(n=1, seed=[1..4])")
    store("run", "--reuse", "-e", "w[seed]=f0(n=1, seed=[3, 2])")
    page = show(store)
    for family in ("x[*]", "w[*]"):
        find(page, family)
        assert table_of(page) == list(csv.reader(store("cat", family).splitlines()))
    page.keyboard.press("Escape")
    expect(node(page, "x[*]")).to_contain_text("4 members")


def test_a_reuse_on_a_copy_of_the_input_names_both_inputs(show, store):
    for name in ("raw", "copy"):
        store.add_csv(name, "data\n1\n")
    store("run", "--reuse", "-f", REPO / "docs/examples/double", "-e", "y=double(raw)")
    store("run", "--reuse", "-e", "z=double(copy)")
    page = show(store)
    find(page, "z")
    for title, name in (("Inputs", "copy"), ("Made from", "raw")):
        expect(fact(page, title)).to_contain_text(f"{name} {store.json('log', name)[0]['code'][:8]}")
    expect(fact(show(store, "z"), "Inputs")).to_have_text("copy")
