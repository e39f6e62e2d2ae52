
// The blocks, their families, and the two graphs that follow from them.

function makeRoot(name, code) {
  return { code, name, names: [name], category: "root" };
}

/** Gives "x" for the name "x[10,7]", and nothing for a name that is no member's. */
function familyNameOf(name) {
  return name.match(/^([^[]+)\[.*\]$/s)?.[1];
}

/** Gives `start` and every block that is reached from it by following `neighboursOf`. */
function reachableFrom(start, neighboursOf) {
  const reached = new Set([start]);
  // A loop over a set also visits what is added during the loop.
  for (const block of reached) {
    for (const neighbour of neighboursOf(block)) {
      reached.add(neighbour);
    }
  }
  return reached;
}

class BlockHistory {
  /** `blocks` are newest first. */
  constructor(blocks, { roots, importedEdges }) {
    this.blocks = blocks.reverse();
    this.mgRoot = makeRoot("MG_ROOT", roots.mg);
    this.ogRoot = makeRoot("OG_ROOT", roots.og);
    this.byCode = new Map();
    for (const block of [this.mgRoot, this.ogRoot, ...this.blocks]) {
      this.byCode.set(block.code, block);
      // A block goes by a name that means it now, if there is one.
      block.label = block.names[0] ?? block.name;
      block.isOld = block.names.length === 0 && Boolean(block.formerNames);
      block.inputs = [];
      block.results = [];
    }
    this.mgLinks = this.linkChain(importedEdges.mg);
    this.ogLinks = this.linkOperations(importedEdges.og);
    this.families = this.findFamilies();
  }

  linkChain(importedEdges) {
    const links = this.blocks.map((block, index) => ({
      from: this.blocks[index - 1] ?? this.mgRoot,
      to: block,
    }));
    return links.concat(this.importLinks(importedEdges));
  }

  /** Also gives each block its `inputs` and its `results`. */
  linkOperations(importedEdges) {
    const computed = [];
    for (const block of this.blocks) {
      if (block.category !== "data") continue;
      const codes = new Set(block.run?.inputs.length ? block.run.inputs : [this.ogRoot.code]);
      for (const code of codes) {
        computed.push({ from: this.byCode.get(code), to: block, label: block.run?.function });
      }
      // A function is not a node of OG, but the blocks that it made count as its results.
      this.byCode.get(block.run?.functionCode)?.results.push(block);
    }
    for (const { from, to } of computed) {
      from.results.push(to);
      to.inputs.push(from);
    }
    return computed.concat(this.importLinks(importedEdges));
  }

  importLinks(edges) {
    const links = edges.map((edge) => ({
      from: this.byCode.get(edge.from),
      to: this.byCode.get(edge.to),
      label: edge.function,
    }));
    return links.filter(({ from, to }) => from && to);
  }

  /**
   * The members that a family's names mean now belong together, whichever run made them. Those
   * that have lost their names are grouped by the sweep that made them.
   */
  findFamilies() {
    const familyByKey = new Map();
    for (const block of this.blocks) {
      const currentName = block.names.map(familyNameOf).find(Boolean);
      const member = block.run?.member;
      if (!currentName && !member) continue;
      const name = currentName ?? familyNameOf(block.name);
      const key = currentName ?? `${name}[${member.definition}]`;
      if (!familyByKey.has(key)) {
        const label = `${name}[*]`;
        const isOld = !currentName;
        familyByKey.set(key, { label, isOld, category: "data", members: [], isOpen: false });
      }
      familyByKey.get(key).members.push(block);
    }
    const families = [...familyByKey.values()].filter((family) => family.members.length > 1);
    for (const family of families) {
      for (const block of family.members) {
        block.family = family;
      }
    }
    return families;
  }

  managementGraph() {
    return makeGraph([this.mgRoot, ...this.blocks], this.mgLinks, (block) => block);
  }

  /** A family that is not open is one node. */
  operationGraph() {
    const data = this.blocks.filter((block) => block.category === "data");
    const itemOf = (block) => (block.family?.isOpen === false ? block.family : block);
    return makeGraph([this.ogRoot, ...data], this.ogLinks, itemOf);
  }

  /** Maps each block in the lineage of `selected` to "selected", "ancestor" or "descendant". */
  markLineage(selected) {
    const marks = new Map();
    if (!selected) return marks;
    // A later mark replaces an earlier one.
    for (const descendant of reachableFrom(selected, (block) => block.results)) {
      marks.set(descendant, "descendant");
    }
    for (const ancestor of reachableFrom(selected, (block) => block.inputs)) {
      marks.set(ancestor, "ancestor");
    }
    marks.set(selected, "selected");
    return marks;
  }
}

/**
 * Gives a node for each item, which is a block or a family, and one edge for all the links from one
 * item to another. The first node is the root.
 */
function makeGraph(blocks, links, itemOf) {
  const nodeByItem = new Map();
  const nodeByBlock = new Map();
  for (const block of blocks) {
    const item = itemOf(block);
    if (!nodeByItem.has(item)) {
      nodeByItem.set(item, { item, index: nodeByItem.size, x: 0, y: 0 });
    }
    nodeByBlock.set(block, nodeByItem.get(item));
  }
  const edgeByEnds = new Map();
  for (const link of links) {
    const from = nodeByBlock.get(link.from);
    const to = nodeByBlock.get(link.to);
    if (!from || !to) continue;
    const ends = from.index * nodeByItem.size + to.index;
    if (!edgeByEnds.has(ends)) {
      edgeByEnds.set(ends, { from, to, label: link.label, links: [] });
    }
    edgeByEnds.get(ends).links.push(link);
  }
  return { nodes: [...nodeByItem.values()], edges: [...edgeByEnds.values()], nodeByBlock };
}
