"""What the page tells of a whole study: the list of steps, and a family's table and figures."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import fact, find, in_firefox_too, node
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


def test_without_scripts_the_page_has_its_steps_in_order_and_their_figures(browser, study):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(Path(study.json("graph")[0]["path"]).as_uri())
        expect(page.get_by_text("This page was written by FGDB")).to_be_visible()
        assert page.locator("#steps li").all_text_contents() == [
            "# notes (added as data)",
            "seed 1",
            "x[n,rep=1..8]=f0(n=[10, 100, 1000]) # (24 members) a pilot noise",
            "s[n,rep]=stat(x[n,rep]) # (24 members) a pilot",
            'figure=plot(s[*,*], title="a <b>") # a pilotfigure/plot.png',
        ]
        assert page.locator("#steps img").bounding_box()["width"] > 1000
        expect(page.locator("#app, button:visible")).to_be_hidden()


@in_firefox_too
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
    lines = ["x=f0(seed=2) # (an earlier version)", "y=double(x)", "x=f0(seed=3)", "z=f0(seed=3) # (reused)"]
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


def test_a_family_of_figures_shows_each_and_is_a_page_of_its_own(show, store):
    store.add_python("plot", PLOT)
    store("run", "-e", "p[k]=plot(k=[2, 10])\nother=f0()")
    page = show(store, "p[*]")
    expect(page.locator("#details h2")).to_have_text("p[*]")
    widths = "(all) => all.map((image) => image.naturalWidth)"
    assert page.locator("#details .figures img").evaluate_all(widths) == [1500, 1500]
    assert "other" not in store("graph", "p[*]", "--format", "dot")


def run_copied_steps(page, store, *flags):
    """Selects the list as a reader would, and runs its text in a new store."""
    copy = "(list) => { getSelection().selectAllChildren(list); return getSelection().toString(); }"
    fresh = Store(store.folder)
    fresh.path = store.path.with_name(f"fresh-{store.path.name}")
    fresh("run", *flags, "-e", page.locator("#steps ol").evaluate(copy))
    return fresh


RENAMED = [
    "x=f0(seed=1)\ny=double(x)",
    "raw=f0(seed=1)\ny=double(raw)\nz=double(y)",
    "raw=f0(seed=2)\nw=double(raw)",
    "x=f0(seed=2)\ntwice=double(x)\ny=double(twice)",
]


@pytest.mark.parametrize("reference", [[], ["z"], ["y"]])
def test_the_list_runs_as_an_operation_file_after_names_were_reused(show, store, reference):
    double = ["-f", REPO / "docs/examples/double"]
    for lines in RENAMED:
        store("run", "--reuse", *double, "-e", lines)
    fresh = run_copied_steps(show(store, *reference), store, *double)
    for name in reference or ["x", "y", "z", "w", "raw", "twice"]:
        assert fresh("cat", name) == store("cat", name)


@in_firefox_too
def test_the_list_runs_with_its_seed_its_long_lists_and_its_figures_also_after_an_import(show, store):
    store.add_python("plot", PLOT)
    double = ["-f", REPO / "docs/examples/double"]
    sizes = ", ".join(map(str, range(1, 30, 2)))
    store("run", "-e", "old[n]=f0(n=[2, 3], seed=1)")
    lines = f"seed 4\nx[n]=f0(n=[{sizes}])\nnew[n]=f0(n=[2, 3], seed=1)\ny[n]=double(new[n])\np=plot()"
    store("run", "--reuse", *double, "-e", lines)
    store("export", "x[*]", "y[*]", "-o", "sent.zip")
    theirs = Store(store.folder)
    theirs.path = store.folder / "theirs"
    theirs("import", "sent.zip")
    for shown in (store, theirs):
        fresh = run_copied_steps(show(shown), shown, *double, "-f", store.folder / "plot")
        assert [fresh("cat", name) for name in ("x[*]", "y[*]")] == [store("cat", name) for name in ("x[*]", "y[*]")]


def test_reuses_that_begin_in_one_millisecond_keep_the_order_of_their_lines(show, store):
    store("run", "-e", "\n".join(f"x{seed}=f0(seed={seed})" for seed in reversed(range(40))))
    lines = [f"y{seed}=f0(seed={seed})" for seed in range(40)]
    store("run", "--reuse", "-e", "\n".join(lines))
    assert show(store).locator("#steps li code").all_text_contents()[40:] == lines


def test_the_list_says_what_would_not_come_out_the_same(show, store):
    store.add_python("f", "(args.o / 'a').touch()")
    store("run", "-e", "old=f()")
    (store.folder / "f/notes.txt").write_text("edited")
    store("run", "-f", "f", "-e", "new=f()\nx[rep=1..2]=f0()")
    assert show(store).locator("#steps li").all_text_contents() == [
        "old=f() # (by an earlier version of f)",
        "new=f()",
        "x[rep=1..2]=f0() # (2 members, with seeds that were drawn)",
    ]


def test_a_lineage_has_the_names_that_its_last_step_has_read(show, store):
    store.add_python("both", "(args.o / 'a').touch()")
    for lines in ("a=f0(seed=1)\nb=f0(seed=2)", "a=f0(seed=2)\nb=f0(seed=1)\nc=both(a, b)"):
        store("run", "--reuse", "-e", lines)
    lines = show(store, "c").locator("#steps li").all_text_contents()
    assert lines == ["a=f0(seed=2) # (reused)", "b=f0(seed=1) # (reused)", "c=both(a, b)"]
    store("export", "c", "-o", "sent.zip")
    theirs = Store(store.folder)
    theirs.path = store.folder / "theirs"
    theirs("import", "sent.zip")
    assert [theirs("cat", name) for name in "ab"] == [store("cat", name) for name in "ab"]


def test_the_panel_names_an_input_as_the_log_does_and_the_search_finds_a_version(show, store):
    store("run", "--reuse", "-e", "x=f0(seed=1)")
    store("run", "--reuse", "-f", REPO / "docs/examples/double", "-e", "raw=f0(seed=1)\ny=double(raw)\ny=f0()")
    page = show(store)
    find(page, "y~1")
    assert "y=double(raw)" in store("log", "y~1")
    expect(fact(page, "Inputs")).to_contain_text("raw ")
    expect(page.locator("#details .code")).to_have_text(store.json("show", "y~1")[0]["code"])


def test_a_phone_and_a_print_have_every_step_and_a_tap_shows_the_panel(show, store):
    name = "a_result_with_a_name_that_is_too_long_for_one_line_of_a_phone"
    store("run", "-f", REPO / "docs/examples/double", "-e", "y=f0()\n" + "y=double(y)\n" * 40 + f"{name}=double(y)")
    page = show(store, name)
    hides_text = "(all) => all.some((one) => one.scrollHeight > one.clientHeight || one.scrollWidth > one.clientWidth)"
    page.emulate_media(media="print")
    assert not page.locator("#overview div").evaluate_all(hides_text)
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 740})
    assert not page.locator("h1, #overview div").evaluate_all(hides_text)
    page.locator("#steps button").first.tap()
    expect(page.locator("#details h2")).to_be_in_viewport()
    expect(page.get_by_text("OG: which data was computed from which")).to_be_visible()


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
