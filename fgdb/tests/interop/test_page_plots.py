"""What the page draws of a family, against what pandas computes from `fgdb cat`."""

import io
import re

import numpy
import pandas
import pytest
from playwright.sync_api import expect

from browser import find, in_firefox_too

# The size of a plot's data, in the units of its paths.
WIDTH, HEIGHT = 216, 142
TRAIN = """
    given = dict(flag[2:].split('=') for flag in rest)
    rate, seed = float(given['lr']), int(given['seed'])
    rows = ['split,epoch,loss']
    for split, floor in (('train', 1), ('test', 2)):
        for epoch in range(200):
            rows.append(f'{split},{epoch},{floor + 5 * rate + seed / 9 + 4 / (1 + rate * epoch)}')
    (args.o / 'data.csv').write_text('\\n'.join(rows))
"""


def add_family(store, tables, indices="k"):
    for label, text in tables.items():
        (store.folder / f"t-{label}.csv").write_text(text)
    pattern = "-".join(f"{{{index}}}" for index in indices.split(","))
    store("run", "-e", f'data t[{indices}] = "t-{pattern}.csv"')


def open_family(show, store, name="t"):
    page = show(store)
    find(page, f"{name}[*]")
    return page, pandas.read_csv(io.StringIO(store("cat", f"{name}[*]")))


def plot(page, title):
    return page.get_by_role("img", name=title)


def points(path):
    """As fractions of the two axes."""
    places = numpy.array(re.findall(r"[ML]([-\d.]+) ([-\d.]+)", path), dtype=float)
    return places[:, 0] / WIDTH, 1 - places[:, 1] / HEIGHT


def drawn(page, title, part):
    """For each series, by its name, the points of its lines or of its dots."""
    series = plot(page, title).locator(".series")
    read = f"(all) => all.map((one) => [one.textContent, one.querySelector('.{part}').getAttribute('d')])"
    return {name: points(path) for name, path in series.evaluate_all(read)}


def fractions(values, among):
    return pytest.approx(list((values - among.min()) / (among.max() - among.min())), abs=1e-3)


@in_firefox_too
def test_curves_are_whole_and_their_last_values_are_compared(show, store):
    store.add_python("train", TRAIN)
    store("run", "-j", "2", "-e", "t[lr, seed]=train(lr=[0.001, 0.05, 0.5], seed=[1, 2])")
    page, table = open_family(show, store)

    curves = drawn(page, "loss along epoch", "lines")
    assert len(curves) == 6
    for (rate, split), rows in table.groupby(["lr", "split"]):
        assert list(curves[f"lr = {rate}, split = {split}"][1]) == fractions(rows.loss, table.loss)

    for choice, epoch in (("last", 199), ("0", 0)):
        page.get_by_label("epoch =").select_option(choice)
        chosen = table[table.epoch == epoch]
        for split, rows in chosen.groupby("split"):
            _, dots = drawn(page, "loss against lr", "values")[f"split = {split}"]
            _, means = drawn(page, "loss against lr", "lines")[f"split = {split}"]
            assert list(dots) == fractions(rows.loss, chosen.loss)
            assert list(means) == fractions(rows.groupby("lr").loss.mean(), chosen.loss)
    expect(
        page.get_by_text("It has 12 values, epoch = 0, seed = all. A line joins the means over seed.")
    ).to_be_visible()

    page.get_by_text("The means as numbers").click()
    expect(page.locator(".plotted td")).to_have_count(9)
    cells = [float(cell) for cell in page.locator(".plotted td").all_text_contents()]
    assert cells[1::3] == pytest.approx(list(chosen[chosen.split == "train"].groupby("lr").loss.mean()))


@in_firefox_too
def test_a_grid_has_a_line_for_each_method_and_ticks_that_differ(show, store):
    sizes = ["1000000.1", "1000000.2", "1000000.4"]
    score = {"fast": 1, "slow": 5}
    tables = {f"{way}-{size}": f"v\n{1e9 + (score[way] + n) / 1e3}\n" for way in score for n, size in enumerate(sizes)}
    add_family(store, tables, "method,size")
    page, table = open_family(show, store)
    for method, rows in table.groupby("method"):
        across, up = drawn(page, "v against size", "lines")[f"method = {method}"]
        assert (list(across), list(up)) == (fractions(rows["size"], table["size"]), fractions(rows.v, table.v))
    assert page.locator(".plot .x").all_text_contents() == sizes
    assert page.locator(".plot .y").all_text_contents() == ["1000000000.001", "1000000000.004", "1000000000.007"]

    page.get_by_label("Against", exact=True).select_option("method")
    assert list(drawn(page, "v against method", "lines")) == [f"size = {size}" for size in sizes]


def test_the_distribution_over_replicates_has_every_value(show, store):
    store("run", "-e", "seed 1\nt[rep=1..30]=f0(n=1, min=0, max=20)")
    page, table = open_family(show, store)
    across, up = drawn(page, "Distribution of data", "lines")[""]
    assert list(across[1::2]) == fractions(table.data.sort_values(), table.data)
    assert list(up[1::2]) == pytest.approx(numpy.arange(1, 31) / 30, abs=1e-3)


@pytest.mark.parametrize(
    ("tables", "coverage", "ends"),
    [
        # The rows of the members are in other orders.
        ({"a": "kind,v\nant,5\nbee,1\n", "b": "kind,v\nbee,9\nant,2\n"}, "It has 4 values.", ["1", "9"]),
        ({"a": "time,v\n1,5\n2,1\n", "b": "time,v\n2,9\n1,2\n"}, "It has 4 values.", ["1", "9"]),
        ({"a": "model,v\n7,5\nbee,1\n", "b": "model,v\n7,2\nbee,9\n"}, "It has 4 values.", ["1", "9"]),
        # A text that each member has only one of is no key, and hides no member.
        ({"a": "state,v\nok,5\nok,1\n", "b": "state,v\nbad,2\nbad,9\n"}, "It has 2 values, row = last.", ["1", "9"]),
        ({"a": "v\n1\n", "b": "v\nnan\n", "c": "v\n3\n"}, "It has 2 values. Left out: 1 with no finite", ["1", "3"]),
    ],
)
def test_rows_are_matched_by_what_they_are_about_and_never_mixed(show, store, tables, coverage, ends):
    add_family(store, tables)
    page, _ = open_family(show, store)
    expect(page.get_by_text(coverage)).to_be_visible()
    assert plot(page, "v against k").locator(".y").all_text_contents()[::2] == ends


@pytest.mark.parametrize(
    ("header", "row", "along"),
    [
        ("epoch,step,loss", "{epoch},{step},{loss}", "step"),
        ("epoch,batch,loss", "{epoch},{batch},{loss}", "batch"),
        ("step,loss,checkpoint", "{step},{loss},at{step}.pt", "step"),
        ("step,loss,elapsed", "{step},{loss},0:{step}:{rate}", "step"),
        ("loss,step", "{loss},{step}", "step"),
        ("heat,loss", "{left},{loss}", "heat"),
        ("date,loss", "2026/{epoch}/{batch},{loss}", "date"),
        ("time,loss", "{step}.{rate},{loss}", "time"),
        ("loss,accuracy", "{loss},0.{batch}", "row"),
    ],
)
def test_a_log_of_any_shape_counts_by_the_last_row_of_its_file(show, store, header, row, along):
    def line(rate, step):
        loss = rate + 40 / (1 + rate * rate * step)
        return row.format(epoch=1 + step // 4, batch=1 + step % 4, step=step, left=99 - step, loss=loss, rate=rate)

    add_family(store, {rate: "\n".join([header, *(line(rate, step) for step in range(40))]) for rate in (1, 2, 5)})
    page, table = open_family(show, store)
    expect(plot(page, f"loss along {along}")).to_be_visible()
    last = table.groupby("k").loss.last()
    assert list(drawn(page, "loss against k", "values")[""][1]) == fractions(last, last)


def test_a_row_of_totals_is_no_part_of_a_curve(show, store):
    add_family(store, {k: f"epoch,v\n0,9\n1,{k}\nmean,77\n" for k in (1, 2)})
    page, _ = open_family(show, store)
    expect(page.get_by_text("It has 4 values. Left out: 2 rows with no number as epoch.")).to_be_visible()
    assert plot(page, "v against k").locator(".y").all_text_contents() == ["1", "1.5", "2"]


def test_a_wide_sweep_from_zero_keeps_its_points_apart(show, store):
    add_family(store, {k: "v\n1\n" for k in ("0", "1e-5", "1e-3", "0.1", "1")})
    page, _ = open_family(show, store)
    assert sorted(drawn(page, "v against k", "values")[""][0]) == [0, 0.25, 0.5, 0.75, 1]
    assert page.locator(".plot .x").all_text_contents() == ["0", "1e-5", "1e-3", "0.1", "1"]


def test_members_that_a_plot_lacks_are_counted(show, store):
    add_family(store, {"a": "day,v\n1,5\n2,1\n", "b": "day,v\n1,5\n2,1\n3,0\n", "c": "day,v\n1,5\n", "d": "w\n9\n"})
    page = show(store)
    find(page, "t[*]")
    page.get_by_label("day =").select_option("2")
    expect(page.get_by_text("Left out: 1 member with other columns.")).to_be_visible()
    expect(page.get_by_text("It has 2 values, day = 2. Left out: 1 member with no such row.")).to_be_visible()
    command = page.get_by_text("prints the table of t[a]").text_content().split("`")[1]
    assert store(*command.split()[1:]) == store("cat", "t[a]")


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ("u;v\nq;2,5\nq;2\n", "There is no plot of v, since a comma"),
        ("u;v\nq;1.200\nq;950\n", "There is no plot of v, since a point"),
        ("u;v\n" + "q;1\n" * 5001, "There is no plot, since the page has only the first rows"),
    ],
    ids=["comma", "point", "long"],
)
def test_a_plot_that_could_be_wrong_is_left_out_with_the_reason_and_the_command(show, store, second, reason):
    add_family(store, {"a": "u;v\nq;1\nq;2\n", "b": second})
    page, _ = open_family(show, store)
    expect(page.get_by_text(reason)).to_be_visible()
    expect(page.get_by_text('`fgdb cat "t[*]"` prints the whole table.')).to_be_visible()
    expect(page.locator(".plot")).to_have_count(0)
