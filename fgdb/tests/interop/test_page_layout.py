"""Where the page puts OG's nodes, and how its edges pass them."""

import random

import large_store
from browser import in_firefox_too
from conftest import FGDB

# Takes SVG paths and boxes in the graph's own units. Gives each path that enters a box, with that box.
CROSSINGS = """(paths, boxes) => {
  const crossings = [];
  for (const { d, ends } of paths) {
    const path = make("path", { d });
    const length = path.getTotalLength();
    for (let along = 0; along <= length; along += 20) {
      const point = path.getPointAtLength(along);
      const crossed = boxes.find((box, index) => !ends.includes(index) && contains(box, point));
      if (crossed) crossings.push([d, crossed]);
    }
  }
  return crossings;
}"""
LAY_OUT = f"""([count, pairs]) => {{
  const nodes = Array.from({{ length: count }}, (_, index) => (
    {{ index, x: 0, y: 0, item: {{ category: index === 0 ? "root" : "data" }} }}
  ));
  const edges = pairs.map(([from, to]) => ({{ from: nodes[from], to: nodes[to] }}));
  placeInLayers({{ nodes, edges }});
  const paths = edges.flatMap((edge) => [curvedPath, straightPath].map((pathOf) => (
    {{ d: pathOf(layeredRouteOf(edge)), ends: [edge.from.index, edge.to.index] }}
  )));
  // Any node could be a family, whose pile reaches further down.
  const boxes = nodes.map(({{ x, y }}) => ({{ left: x - 64, right: x + 64, top: y - 24, bottom: y + 35 }}));
  return [nodes.map(({{ x, y }}) => [x, y]), ({CROSSINGS})(paths, boxes)];
}}"""
DRAWN_CROSSINGS = f"""() => {{
  const boxes = [...document.querySelectorAll("#og .node.data")].map((node) => {{
    const {{ e: x, f: y }} = node.transform.baseVal[0].matrix;
    return {{ left: x - 62, right: x + 62, top: y - 23, bottom: y + 23 }};
  }});
  const paths = [...document.querySelectorAll("#og .edge path")].map((path) => (
    {{ d: path.getAttribute("d"), ends: [] }}
  ));
  return [paths.length, ({CROSSINGS})(paths, boxes)];
}}"""


def random_edges(chance, count):
    """Node 0 is the root. Some graphs have few sources and many layers, and others wide layers."""
    fewest_inputs = chance.randint(0, 1)
    reach = chance.choice([3, 10, count])
    edges = set()
    for to in range(1, count):
        earlier = range(max(1, to - reach), to)
        inputs = chance.sample(earlier, min(len(earlier), chance.randint(fewest_inputs, 2)))
        edges |= {(source, to) for source in inputs or [0]}
    return edges


def test_no_node_overlaps_another_or_is_crossed_and_each_is_below_its_inputs(show, store):
    """One edge in every third graph makes a cycle, as those of families can."""
    store("init")
    page = show(store)
    chance = random.Random(1)
    for case in range(90):
        count = chance.randint(3, 80)
        edges = random_edges(chance, count)
        backwards = {(count - 1, chance.randint(1, count - 2))} if case % 3 == 0 else set()
        places, crossings = page.evaluate(LAY_OUT, [count, sorted(edges | backwards)])
        assert crossings == []
        for index, (x, y) in enumerate(places):
            assert all(abs(x - other_x) >= 149 or abs(y - other_y) >= 100 for other_x, other_y in places[:index])
        assert backwards or all(places[source][1] < places[to][1] for source, to in edges)


def test_the_edges_that_are_drawn_pass_behind_no_node(show, store):
    for name in ("raw", "raw2"):
        store.add_csv(name, f"{name}\n1\n")
    lines = "x=smooth(raw)\nx=smooth(x)\nx=smooth(x)\nz=merge(raw,x)\nk=f0()\nw=merge(k,z)\nu=merge(x,raw2)"
    large_store.build(FGDB, store.path, lines)
    assert show(store).evaluate(DRAWN_CROSSINGS) == [12, []]


@in_firefox_too
def test_no_two_labels_overlap_and_a_short_arrow_starts_at_a_small_root(show, store):
    sources = "".join(f"s{n}=f0()\n" for n in range(12))
    merges = "".join(f"m{n}=merge(s{n},s{n + 1})\n" for n in range(9))
    large_store.build(FGDB, store.path, sources + merges)
    page = show(store)
    page.keyboard.press("3")
    boxes = [label.bounding_box() for label in page.locator("#og .edge text").all()]
    assert len(boxes) == 21
    for index, a in enumerate(boxes):
        assert all(abs(a["x"] - b["x"]) > b["width"] or abs(a["y"] - b["y"]) > b["height"] for b in boxes[:index])
    # The eight sources of the first row have whole edges.
    assert page.locator("#og .edge .small.root").count() == 4
    touches_another_edge = """(roots) => roots.some((root) => {
        const { x, y } = root.parentNode.querySelector("path").getPointAtLength(0);
        const others = [...root.ownerSVGElement.querySelectorAll(".edge path")];
        return others.filter((path) => path.parentNode !== root.parentNode).some((path) => {
            const step = path.getTotalLength() / 200;
            const points = Array.from({ length: 200 }, (_, n) => path.getPointAtLength(n * step));
            return points.some((point) => Math.abs(point.x - x) < 16 && Math.abs(point.y - y) < 16);
        });
    })"""
    assert not page.locator("#og .edge .small.root").evaluate_all(touches_another_edge)
