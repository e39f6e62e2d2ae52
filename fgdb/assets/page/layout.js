
// Places OG's nodes in layers. Each step visits a node or an edge a fixed number of times, apart
// from the sorting of a layer.

// This is the room of one node.
const CELL_WIDTH = 160;
const CELL_HEIGHT = 112;
// With more sources than this, the root stands apart, and the separate pipelines wrap in rows.
const MAX_ROOT_FAN = 6;
// A layer of up to this many nodes always stays in one row.
const MIN_ROW_LENGTH = 8;
const LAYOUT_SWEEPS = 2;

/** Sets each node's `x` and `y`, and each long edge's `laneOffset`. The first node is the root. */
function placeInLayers({ nodes, edges }) {
  const [root, ...others] = nodes;
  const rootStandsApart = edges.filter((edge) => edge.from === root).length > MAX_ROOT_FAN;
  for (const node of nodes) {
    node.above = [];
    node.below = [];
    node.edgesOut = [];
  }
  for (const edge of edges) {
    const { from, to } = edge;
    if (from === to || (rootStandsApart && from === root)) continue;
    from.below.push(to);
    from.edgesOut.push(edge);
    to.above.push(from);
  }
  const placed = rootStandsApart ? others : nodes;
  assignLayers(placed);
  const width = shelve(connectedParts(placed).map(placePart));
  if (rootStandsApart) {
    root.x = (width - CELL_WIDTH) / 2;
    root.y = -1.5 * CELL_HEIGHT;
  }
}

/** Puts each node below all its inputs. Edges of families can form a cycle, which is broken. */
function assignLayers(nodes) {
  for (const node of nodes) {
    node.layer = 0;
    node.inputsToCome = node.above.length;
  }
  const settled = new Set();
  const settleFrom = (start) => {
    const ready = [start];
    // A loop over an array also visits what is added during the loop.
    for (const node of ready) {
      settled.add(node);
      for (const next of node.below) {
        if (settled.has(next)) continue;
        next.layer = Math.max(next.layer, node.layer + 1);
        next.inputsToCome -= 1;
        if (next.inputsToCome === 0) ready.push(next);
      }
    }
  };
  const sources = nodes.filter((node) => node.above.length === 0);
  for (const node of sources.concat(nodes)) {
    if (!settled.has(node)) settleFrom(node);
  }
}

function connectedParts(nodes) {
  const parts = [];
  const seen = new Set();
  for (const start of nodes) {
    if (seen.has(start)) continue;
    const part = [...reachableFrom([start], (node) => node.above.concat(node.below))];
    for (const node of part) {
      seen.add(node);
    }
    parts.push(part.sort((a, b) => a.index - b.index));
  }
  return parts;
}

/** Lays a connected part out from (0, 0), and gives its nodes and its size. */
function placePart(nodes) {
  const layers = [];
  for (const node of nodes) {
    layers[node.layer] ??= [];
    layers[node.layer].push(node);
  }
  const rowLength = Math.max(MIN_ROW_LENGTH, Math.ceil(Math.sqrt(nodes.length)));
  const rows = [];
  for (const layer of layers) {
    // A wide layer wraps, with the results of neighbouring inputs next to each other.
    sortByNeighbours(layer, (node) => node.above.map((input) => input.rank ?? 0));
    for (const [rank, node] of layer.entries()) {
      node.rank = rank;
    }
    for (let start = 0; start < layer.length; start += rowLength) {
      rows.push({ nodes: layer.slice(start, start + rowLength), wraps: layer.length > rowLength });
    }
  }
  for (const [index, row] of rows.entries()) {
    for (const [column, node] of row.nodes.entries()) {
      const length = row.wraps ? rowLength : row.nodes.length;
      node.x = (column - length / 2) * CELL_WIDTH;
      node.y = index * CELL_HEIGHT;
      node.row = index;
    }
  }

  // The rows of a wide layer stay as a grid, and the others move towards their neighbours.
  const freeRows = rows.filter((row) => !row.wraps).map((row) => row.nodes);
  for (let sweep = 0; sweep < LAYOUT_SWEEPS; sweep += 1) {
    for (const row of freeRows) {
      alignRow(row, (node) => node.above);
    }
    for (const row of [...freeRows].reverse()) {
      alignRow(row, (node) => node.above.concat(node.below));
    }
  }

  assignLanes(rows.map((row) => row.nodes));

  const left = rangeOf(nodes.map((node) => node.x)).min;
  let width = 0;
  for (const node of nodes) {
    node.x -= left;
    width = Math.max(width, node.x + CELL_WIDTH);
  }
  return { nodes, width, height: rows.length * CELL_HEIGHT };
}

/** Sets each node's `wanted` to the mean of its `placesOf`, or else its `x`, and sorts by that. */
function sortByNeighbours(nodes, placesOf) {
  for (const node of nodes) {
    const places = placesOf(node);
    const sum = places.reduce((total, place) => total + place, 0);
    node.wanted = places.length > 0 ? sum / places.length : node.x;
  }
  nodes.sort((a, b) => a.wanted - b.wanted);
}

/** Moves the nodes of a row as near to their neighbours as they can come without overlapping. */
function alignRow(row, neighboursOf) {
  sortByNeighbours(row, (node) => neighboursOf(node).map((neighbour) => neighbour.x));
  // Nodes that would overlap join in a run, which stands where they want to be on average. Its
  // `origin` is where the row would start, if all nodes before the run touched it.
  const runs = [];
  for (const [column, node] of row.entries()) {
    let run = { origin: node.wanted - column * CELL_WIDTH, length: 1 };
    while (runs.length > 0 && runs.at(-1).origin > run.origin) {
      const previous = runs.pop();
      const length = previous.length + run.length;
      const origin = (previous.origin * previous.length + run.origin * run.length) / length;
      run = { origin, length };
    }
    runs.push(run);
  }
  let column = 0;
  for (const { origin, length } of runs) {
    for (const end = column + length; column < end; column += 1) {
      row[column].x = origin + column * CELL_WIDTH;
    }
  }
}

/** Sets the parts side by side in rows, which together are about square. Gives their width. */
function shelve(parts) {
  const area = parts.reduce((sum, part) => sum + part.width * part.height, 0);
  const rowLimit = Math.max(Math.sqrt(area), 6 * CELL_WIDTH);
  const corner = { x: 0, y: 0 };
  let bottom = 0;
  let widest = 0;
  for (const part of parts) {
    if (corner.x > 0 && corner.x + part.width > rowLimit) {
      corner.x = 0;
      corner.y = bottom + CELL_HEIGHT / 4;
    }
    for (const node of part.nodes) {
      node.x += corner.x;
      node.y += corner.y;
    }
    corner.x += part.width;
    bottom = Math.max(bottom, corner.y + part.height);
    widest = Math.max(widest, corner.x);
  }
  return widest;
}
