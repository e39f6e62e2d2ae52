//! Places OG's nodes in layers.

use std::thread;

use rust_sugiyama::configure::{Config, RankingType};

/// The room of one node, in the page's pixels.
const CELL_WIDTH: f64 = 150.0;
const CELL_HEIGHT: f64 = 104.0;
/// The library adds a vertex for each layer that an edge crosses, which is quadratic where one
/// input feeds every step of a chain. Longer edges are drawn, but do not shape the layout.
const MAX_SPAN: usize = 6;
/// With more sources than this, the root is left out, and the rest wraps in rows.
const MAX_ROOT_FAN: usize = 6;
/// The library recurses along chains. Pages that are never touched cost nothing.
const STACK_PER_NODE: usize = 1 << 10;
const ROOT: usize = 0;

/// An edge between two nodes, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    x: f64,
    y: f64,
}

impl Point {
    pub(super) fn rounded(self) -> [i64; 2] {
        [self.x.round() as i64, self.y.round() as i64]
    }
}

/// The centre of each of `count` nodes. Node 0 is the root; a node's inputs come before it.
pub(super) fn layered(count: usize, mut links: Vec<Link>) -> Vec<Point> {
    links.retain(|link| link.from < link.to);
    links.sort_by_key(|link| (link.to, link.from));
    let mut layers = vec![0; count];
    for link in &links {
        layers[link.to] = layers[link.to].max(layers[link.from] + 1);
    }
    let sources = links.iter().filter(|link| link.from == ROOT).count();
    let root_stands_apart = sources > MAX_ROOT_FAN;
    links.retain(|link| layers[link.to] - layers[link.from] <= MAX_SPAN);
    if root_stands_apart {
        links.retain(|link| link.from != ROOT);
    }

    let mut drawings = draw_parts(count, &links);
    if root_stands_apart {
        drawings.remove(0);
    }
    let mut centres = vec![Point::default(); count];
    let width = shelve(&drawings, &mut centres);
    if root_stands_apart {
        centres[ROOT] = Point {
            x: (width - CELL_WIDTH) / 2.0,
            y: -1.5 * CELL_HEIGHT,
        };
    }
    centres
}

/// Lays out each connected part, on a thread whose stack is deep enough for the library.
fn draw_parts(count: usize, links: &[Link]) -> Vec<Drawing> {
    let draw_all = || {
        connected_parts(count, links)
            .iter()
            .map(Part::draw)
            .collect()
    };
    let builder = thread::Builder::new().stack_size((8 << 20) + count * STACK_PER_NODE);
    thread::scope(|scope| {
        let drawing = builder
            .spawn_scoped(scope, draw_all)
            .expect("a thread can be started");
        drawing.join().expect("the layout does not panic")
    })
}

/// A connected part.
#[derive(Default)]
struct Part {
    nodes: Vec<usize>,
    /// The ends of each edge are places in `nodes`.
    edges: Vec<(u32, u32)>,
}

/// A part that is laid out, with its first centre at (0, 0).
struct Drawing {
    centres: Vec<(usize, Point)>,
    width: f64,
    height: f64,
}

/// The parts in the order of their first nodes. The library splits a graph too, but in quadratic
/// time.
fn connected_parts(count: usize, links: &[Link]) -> Vec<Part> {
    let mut leaders: Vec<_> = (0..count).collect();
    for link in links {
        let one = leader_of(link.from, &mut leaders);
        let other = leader_of(link.to, &mut leaders);
        leaders[one.max(other)] = one.min(other);
    }
    let mut parts: Vec<_> = (0..count).map(|_| Part::default()).collect();
    let mut place_in_part = Vec::with_capacity(count);
    for node in 0..count {
        let part = &mut parts[leader_of(node, &mut leaders)];
        place_in_part.push(part.nodes.len() as u32);
        part.nodes.push(node);
    }
    for link in links {
        let part = &mut parts[leader_of(link.to, &mut leaders)];
        part.edges
            .push((place_in_part[link.from], place_in_part[link.to]));
    }
    parts.retain(|part| !part.nodes.is_empty());
    parts
}

/// The first node of the node's part. The way there is shortened for the next call.
fn leader_of(mut node: usize, leaders: &mut [usize]) -> usize {
    while leaders[node] != node {
        leaders[node] = leaders[leaders[node]];
        node = leaders[node];
    }
    node
}

impl Part {
    fn draw(&self) -> Drawing {
        let mut centres = match self.nodes[..] {
            [only] => vec![(only, Point::default())],
            _ => self.place_in_layers(),
        };
        let left = centres
            .iter()
            .map(|(_, centre)| centre.x)
            .fold(f64::INFINITY, f64::min);
        let mut width = CELL_WIDTH;
        let mut height = CELL_HEIGHT;
        for (_, centre) in &mut centres {
            centre.x -= left;
            width = width.max(centre.x + CELL_WIDTH);
            height = height.max(centre.y + CELL_HEIGHT);
        }
        Drawing {
            centres,
            width,
            height,
        }
    }

    fn place_in_layers(&self) -> Vec<(usize, Point)> {
        // The default ranking overflows the stack on a long chain, and transposing takes seconds.
        let config = Config {
            ranking_type: RankingType::Up,
            transpose: false,
            vertex_spacing: 0.0,
            dummy_size: 60.0,
            ..Config::default()
        };
        let with_size = |vertex| (vertex, (CELL_WIDTH, CELL_HEIGHT));
        let vertices: Vec<_> = (0..self.nodes.len() as u32).map(with_size).collect();
        let mut centres = Vec::new();
        for (placed, ..) in rust_sugiyama::from_vertices_and_edges(&vertices, &self.edges, &config)
        {
            for (vertex, (x, y)) in placed {
                centres.push((self.nodes[vertex], Point { x, y }));
            }
        }
        centres
    }
}

/// Sets the drawings side by side in rows, which together are about square. Returns their width.
fn shelve(drawings: &[Drawing], centres: &mut [Point]) -> f64 {
    let area: f64 = drawings
        .iter()
        .map(|drawing| drawing.width * drawing.height)
        .sum();
    let row_limit = area.sqrt().max(6.0 * CELL_WIDTH);
    let mut corner = Point::default();
    let mut bottom = 0.0_f64;
    let mut widest = 0.0_f64;
    for drawing in drawings {
        if corner.x > 0.0 && corner.x + drawing.width > row_limit {
            corner.x = 0.0;
            corner.y = bottom + CELL_HEIGHT / 4.0;
        }
        for &(node, centre) in &drawing.centres {
            centres[node] = Point {
                x: corner.x + centre.x,
                y: corner.y + centre.y,
            };
        }
        corner.x += drawing.width;
        bottom = bottom.max(corner.y + drawing.height);
        widest = widest.max(corner.x);
    }
    widest
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_long_chain_that_shares_one_input_is_laid_out() {
        let mut links = BTreeSet::new();
        for to in 1..5000 {
            for from in [to - 1, 1.min(to - 1)] {
                links.insert(Link { from, to });
            }
        }
        let centres = layered(5000, links.into_iter().collect());
        assert!(centres.windows(2).all(|pair| pair[0].y < pair[1].y));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 64,
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn no_two_nodes_overlap(inputs in vec(vec(any::<usize>(), 0..3), 1..40)) {
            let mut links = BTreeSet::new();
            for (to, picks) in (1..).zip(&inputs) {
                if picks.is_empty() || to == 1 {
                    links.insert(Link { from: ROOT, to });
                } else {
                    links.extend(picks.iter().map(|pick| Link { from: 1 + pick % (to - 1), to }));
                }
            }
            let centres = layered(inputs.len() + 1, links.into_iter().collect());
            for (index, a) in centres.iter().enumerate() {
                for b in &centres[..index] {
                    let is_apart = (a.x - b.x).abs() >= 130.0 || (a.y - b.y).abs() >= 60.0;
                    prop_assert!(is_apart, "{a:?} {b:?}");
                }
            }
        }
    }
}
