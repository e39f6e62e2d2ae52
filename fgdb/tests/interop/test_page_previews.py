"""What the page shows of a block's files: tables, histograms and images."""

import random
from pathlib import Path

import numpy
import pandas
import pytest
from playwright.sync_api import expect

from browser import fact, find, in_firefox_too
from products import REPO

PICTURE = (REPO / "docs/fgdb/page.png").read_bytes()


def bars(page):
    return page.locator(".histogram i").all()


def counts(page):
    return [int(bar.get_attribute("title").split()[0].replace(",", "")) for bar in bars(page)]


def heights(page):
    return [bar.bounding_box()["height"] for bar in bars(page)]


def ends(page):
    return page.locator(".ends span").all_text_contents()


def add_files(store, name, files):
    (store.folder / name).mkdir()
    for file, content in files.items():
        (store.folder / name / file).write_bytes(content)
    return store.json("add-block", "-d", name)[0]


def test_semicolons_are_named_and_decimal_commas_stay_as_typed(show, store):
    store.add_csv("t", "sample;mass\n1;20,5\n2;21,25\n3;23\n")
    page = show(store, "t")
    assert page.locator("#details td").all_text_contents() == ["1", "20,5", "2", "21,25", "3", "23"]
    expect(page.locator("#details")).to_contain_text("separated by semicolons")
    expect(page.locator("#details")).to_contain_text("Histogram of sample")


def test_a_column_with_decimal_commas_has_no_histogram_of_its_whole_numbers(show, store):
    store.add_csv("t", "sample;mass\na;20\nb;21\nc;23\nd;99,5\n")
    page = show(store, "t")
    expect(page.get_by_text("There is no histogram of mass, since a comma in a number could be")).to_be_visible()
    assert bars(page) == []


@in_firefox_too
def test_a_merged_table_opens_on_a_result_and_the_reader_picks_the_column(show, store):
    store("run", "-e", "x[rep=1..2]=f0()")
    store.add_csv("t", "seed,rep,mean,sd\n1,1,0.5,7\n2,1,0.25,9\n")
    page = show(store)
    page.get_by_role("button", name="# t", exact=True).click()
    expect(page.get_by_text("Histogram of mean")).to_be_visible()
    page.get_by_label("Column").select_option("sd")
    assert (ends(page), counts(page)) == (["7", "9"], [1, 0, 1])


def test_the_second_line_of_a_header_from_pandas_is_no_data(show, store):
    table = pandas.DataFrame({"group": [*"aabb"], "mass": [1, 2, 4, 8]})
    store.add_csv("t", table.groupby("group").agg({"mass": ["mean", "max"]}).to_csv())
    page = show(store, "t")
    assert page.locator("#details th").all_text_contents() == ["group", "mass mean", "mass max"]
    expect(page.get_by_text("The file has 2 rows.")).to_be_visible()
    assert ends(page) == ["1.5", "6.0"]


def test_a_file_in_shift_jis_gets_the_way_to_save_it_again(show, store):
    add_files(store, "t", {"data.csv": "質量\n1\n".encode("cp932")})
    expect(show(store, "t").get_by_text("in Excel, use Save As with the file type `CSV UTF-8`")).to_be_visible()


@in_firefox_too
def test_a_click_enlarges_a_figure(show, store):
    add_files(store, "figure", {"a.png": PICTURE})
    page = show(store, "figure")
    for place in ("#details", "#steps"):
        page.locator(f"{place} img").click()
        assert page.locator("dialog img").bounding_box()["width"] > 1380
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("#details h2")).to_have_text("figure")


def test_a_histogram_of_a_far_column_says_what_it_leaves_out(show, store):
    rows = "".join(f"q,q,q,q,q,q,{value}\n" for value in ("1", "", "inf", "4", "NaN", "oops"))
    store.add_csv("t", "a,b,c,d,e,f,value\n" + rows)
    page = show(store, "t")
    assert counts(page) == [1, 0, 0, 1]
    expect(page.locator("#details")).to_contain_text("Histogram of value")
    expect(page.get_by_text("It covers 2 of 6 rows. Left out: 2 missing, 1 infinite, 1 with text.")).to_be_visible()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("a\nx\nnan\n", "no column is mostly finite numbers"),
        ("id,mass\n1,20,5\n2,21,25\n", "the rows do not line up"),
        ("mass,mass\n10,20\n1.5,2.5\n3.5,4.5\n", "line 2 may be a part of the header"),
    ],
)
def test_it_says_why_there_is_no_histogram(show, store, content, reason):
    store.add_csv("t", content)
    expect(show(store, "t").get_by_text(f"There is no histogram, since {reason}.")).to_be_visible()


@pytest.mark.parametrize("span", [21, 41, 50, 301])
def test_whole_numbers_that_are_spread_evenly_give_even_bars(show, store, span):
    store.add_csv("t", "data\n" + "".join(f"{n}\n" for n in range(span)) * 3)
    page = show(store, "t")
    assert sum(counts(page)) == 3 * span
    assert len(set(heights(page))) == 1


def test_a_histogram_of_a_sorted_million_values_has_them_all(show, store):
    values = numpy.sort(numpy.random.default_rng(1).normal(size=10**6))
    store.add_csv("t", pandas.DataFrame({"v": values}).to_csv(index=False))
    page = show(store, "t")
    assert counts(page) == numpy.histogram(values, bins=20)[0].tolist()
    expect(page.get_by_text("The file has 1,000,000 rows. The first 10 are shown.")).to_be_visible()


def test_a_table_that_is_too_large_has_no_histogram_but_the_command_that_prints_it(show, store):
    store("run", "-e", "y=f0(n=2e7)")
    page = show(store, "y")
    expect(page.get_by_text("There is no histogram, since the file is larger than 50 MB.")).to_be_visible()
    expect(page.get_by_text('`fgdb cat "y"` prints the whole table.')).to_be_visible()


def test_points_that_may_mark_the_thousands_get_no_histogram_and_a_short_table_is_whole(show, store):
    people = ["1.200", "950", "12.400", "7", "8", "9"]
    store.add_csv("t", "town;people\n" + "".join(f"q;{count}\n" for count in people))
    page = show(store, "t")
    assert (page.locator("#details td").all_text_contents()[1::2], bars(page)) == (people, [])
    expect(page.get_by_text("There is no histogram of people, since a point")).to_be_visible()


@in_firefox_too
def test_figures_are_in_natural_order_and_a_tall_one_does_not_shrink(show, store):
    tall = b'<svg xmlns="http://www.w3.org/2000/svg" width="600" height="6000"/>'
    add_files(store, "figure", {f"f{number}.svg": tall for number in (10, 2, 1)})
    page = show(store, "figure")
    assert page.locator("#details figcaption").all_text_contents() == ["f1.svg", "f2.svg", "f10.svg"]
    page.locator("#details img").first.click()
    assert page.locator("dialog img").bounding_box()["width"] == 600


def test_one_outlier_is_seen(show, store):
    store.add_csv("t", "data\n" + "0.5\n" * 4000 + "99.5\n")
    page = show(store, "t")
    assert counts(page) == [4000, *[0] * 18, 1]
    assert heights(page)[-2:] == [0, 3]


@in_firefox_too
def test_the_largest_integers_and_floats_are_counted_exactly(show, store):
    top = 2**63 - 1
    store.add_csv("whole", f"data\n{top}\n{top - 2}\n{top - 2}\n")
    store.add_csv("floats", "data\n1.7e308\n-1.7e308\n0.5\n")
    page = show(store)
    find(page, "whole")
    assert (ends(page), counts(page)) == ([str(top - 2), str(top)], [2, 0, 1])
    find(page, "floats")
    assert (ends(page), sum(counts(page))) == (["-1.7e308", "1.7e308"], 3)


def test_images_are_shown_and_what_is_left_out_is_named(show, store):
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="9" onload="alert(1)"/>'
    huge = PICTURE + bytes(2_000_000)
    add_files(store, "figure", {"a.png": PICTURE, "b.svg": drawing, "c.png": huge, "d.pdf": b"%", "e.JPG": b"text"})
    page = show(store, "figure")
    expect(page.get_by_text("e.JPG is no image that can be shown.")).to_be_visible()
    widths = page.locator("#details img").evaluate_all("(all) => all.map((image) => image.naturalWidth)")
    assert widths == [1500, 40]
    expect(page.get_by_text("c.png is not shown, since it is larger than 2 MB.")).to_be_visible()
    expect(page.get_by_text("d.pdf is not shown, since a page cannot show its format.")).to_be_visible()


def test_the_newest_images_get_the_pages_room(show, store):
    heavy = PICTURE + random.Random(1).randbytes(1_600_000 - len(PICTURE))
    add_files(store, "old", {"a.png": heavy})
    add_files(store, "new", {f"{n}.png": heavy for n in range(8)})
    page = show(store)
    find(page, "new")
    expect(page.locator("#details img")).to_have_count(6)
    expect(page.get_by_text("Left out: 2 more images.")).to_be_visible()
    find(page, "old")
    expect(page.get_by_text("a.png is not shown, since newer images fill the page's 10 MB.")).to_be_visible()


def test_a_damaged_image_is_not_shown(show, store):
    image = Path(add_files(store, "figure", {"a.png": PICTURE})["path"], "a.png")
    image.unlink()
    image.write_bytes(PICTURE[::-1])
    expect(show(store, "figure").get_by_text("a.png is not shown, since it is damaged.")).to_be_visible()


@in_firefox_too
def test_a_time_has_its_zone(show, store):
    store("run", "-e", "y=f0()")
    expect(fact(show(store, "y"), "Time")).to_contain_text("GMT+9")
