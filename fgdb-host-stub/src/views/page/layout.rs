//! Places OG's nodes in layers.

use rust_sugiyama::configure::{Config, RankingType};

/// The room of one node, in the page's pixels.
const CELL: (f64, f64) = (150.0, 104.0);
/// The library adds a vertex for each layer that an edge crosses, which is quadratic where one input
/// feeds every step of a chain. Longer edges are drawn, but do not shape the layout.
const MAX_SPAN: usize = 6;
/// With more sources than this, the root is left out and the rest wraps in rows instead of one wide layer.
const MAX_ROOT_FAN: usize = 6;
/// The library recurses along chains. Pages that are never touched cost nothing.
const STACK_PER_NODE: usize = 1 << 10;

type Place = (f64, f64);

/// The centre of each of `count` nodes. Node 0 is the root; a node's inputs come before it.
pub(super) fn layered(count: usize, mut edges: Vec<(usize, usize)>) -> Vec<(i64, i64)> {
    edges.retain(|(from, to)| from < to);
    edges.sort_by_key(|&(from, to)| (to, from));
    let mut layers = vec![0; count];
    edges
        .iter()
        .for_each(|&(from, to)| layers[to] = layers[to].max(layers[from] + 1));
    let wraps = edges.iter().filter(|(from, _)| *from == 0).count() > MAX_ROOT_FAN;
    edges.retain(|&(from, to)| layers[to] - layers[from] <= MAX_SPAN && !(wraps && from == 0));

    let parts = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size((8 << 20) + count * STACK_PER_NODE);
        let lay_out = || {
            components(count, &edges)
                .iter()
                .map(Part::lay_out)
                .collect::<Vec<_>>()
        };
        thread
            .spawn_scoped(scope, lay_out)
            .expect("a thread can be started")
            .join()
            .expect("the layout does not panic")
    });
    let mut places = vec![(0.0, 0.0); count];
    let (root, rest) = parts.split_at(usize::from(wraps));
    let width = shelve(rest, &mut places);
    if !root.is_empty() {
        places[0] = (width / 2.0 - CELL.0 / 2.0, -1.5 * CELL.1);
    }
    places
        .into_iter()
        .map(|(x, y)| (x.round() as i64, y.round() as i64))
        .collect()
}

/// A connected part, whose edges are numbered by place in `nodes`.
#[derive(Default)]
struct Part {
    nodes: Vec<usize>,
    edges: Vec<(u32, u32)>,
}

/// In the order of their first nodes. The library splits a graph too, but in quadratic time.
fn components(count: usize, edges: &[(usize, usize)]) -> Vec<Part> {
    let mut leaders: Vec<_> = (0..count).collect();
    let leader = |leaders: &mut [usize], mut node: usize| {
        while leaders[node] != node {
            leaders[node] = leaders[leaders[node]];
            node = leaders[node];
        }
        node
    };
    for &(from, to) in edges {
        let (a, b) = (leader(&mut leaders, from), leader(&mut leaders, to));
        leaders[a.max(b)] = a.min(b);
    }
    let mut parts: Vec<_> = (0..count).map(|_| Part::default()).collect();
    let mut local = Vec::with_capacity(count);
    for node in 0..count {
        let part = &mut parts[leader(&mut leaders, node)];
        local.push(part.nodes.len() as u32);
        part.nodes.push(node);
    }
    edges.iter().for_each(|&(from, to)| {
        parts[leader(&mut leaders, to)]
            .edges
            .push((local[from], local[to]))
    });
    parts.retain(|part| !part.nodes.is_empty());
    parts
}

impl Part {
    /// Each node's place, from (0, 0).
    fn lay_out(&self) -> Vec<(usize, Place)> {
        if let [only] = self.nodes[..] {
            return vec![(only, (0.0, 0.0))];
        }
        // Its default ranking overflows the stack on a long chain, and transposing takes many seconds.
        let config = Config {
            ranking_type: RankingType::Up,
            transpose: false,
            vertex_spacing: 0.0,
            dummy_size: 60.0,
            ..Config::default()
        };
        let vertices: Vec<_> = (0..self.nodes.len() as u32)
            .map(|vertex| (vertex, CELL))
            .collect();
        let layouts = rust_sugiyama::from_vertices_and_edges(&vertices, &self.edges, &config);
        let places: Vec<_> = layouts
            .into_iter()
            .flat_map(|(places, ..)| places)
            .collect();
        let left = places
            .iter()
            .map(|(_, (x, _))| *x)
            .fold(f64::INFINITY, f64::min);
        places
            .into_iter()
            .map(|(vertex, (x, y))| (self.nodes[vertex], (x - left, y)))
            .collect()
    }
}

/// Sets the parts side by side in rows, which together are about square. Returns their width.
fn shelve(parts: &[Vec<(usize, Place)>], places: &mut [Place]) -> f64 {
    let size = |part: &[(usize, Place)]| {
        part.iter().fold(CELL, |(w, h), (_, (x, y))| {
            (w.max(x + CELL.0), h.max(y + CELL.1))
        })
    };
    let area: f64 = parts
        .iter()
        .map(|part| size(part))
        .map(|(width, height)| width * height)
        .sum();
    let limit = area.sqrt().max(6.0 * CELL.0);
    let (mut left, mut top, mut bottom, mut widest) = (0.0, 0.0, 0.0_f64, 0.0_f64);
    for part in parts {
        let (width, height) = size(part);
        if left > 0.0 && left + width > limit {
            (left, top) = (0.0, bottom + CELL.1 / 4.0);
        }
        part.iter()
            .for_each(|&(node, (x, y))| places[node] = (left + x, top + y));
        left += width;
        (bottom, widest) = (bottom.max(top + height), widest.max(left));
    }
    widest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_long_chain_that_shares_one_input_is_laid_out() {
        let edges = (1..5000)
            .flat_map(|node| [(node - 1, node), (1.min(node - 1), node)])
            .collect::<std::collections::BTreeSet<_>>();
        let places = layered(5000, edges.into_iter().collect());
        assert!(places.windows(2).all(|pair| pair[0].1 < pair[1].1));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_two_nodes_overlap(inputs in prop::collection::vec(prop::collection::vec(any::<usize>(), 0..3), 1..40)) {
            let mut edges = std::collections::BTreeSet::new();
            for (node, picks) in (1..).zip(&inputs) {
                if picks.is_empty() || node == 1 {
                    edges.insert((0, node));
                } else {
                    edges.extend(picks.iter().map(|pick| (1 + pick % (node - 1), node)));
                }
            }
            let places = layered(inputs.len() + 1, edges.into_iter().collect());
            for (index, a) in places.iter().enumerate() {
                for b in &places[..index] {
                    prop_assert!((a.0 - b.0).abs() >= 130 || (a.1 - b.1).abs() >= 60, "{a:?} {b:?}");
                }
            }
        }
    }
}
