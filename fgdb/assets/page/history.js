// The blocks, their families, and the two graphs with a family as one node.

// Up to this many members of a family leave its pile, if they are in the selected block's lineage.
const MAX_MEMBERS_APART = 6;

function makeRoot(name, code) {
  return { code, name, names: [name], category: "root" };
}

/** Gives the blocks that an item stands for: a block itself, or the members of a family. */
function blocksOf(item) {
  return item.members?.map((member) => member.block) ?? [item];
}

/** Gives `starts` and every block that is reached from them by following `neighboursOf`. */
function reachableFrom(starts, neighboursOf) {
  const reached = new Set(starts);
  // A loop over a set also visits what is added during the loop.
  for (const block of reached) {
    for (const neighbour of neighboursOf(block)) {
      reached.add(neighbour);
    }
  }
  return reached;
}

/** Gives the latest run that reused a block for that name, if any did. */
function reuseOf(block, name) {
  return block.reuses?.find((reuse) => reuse.name === name);
}

class BlockHistory {
  /** `blocks` are newest first. */
  constructor(blocks, { roots, versions, mg, og }) {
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
    this.mgLinks = this.readLinks(mg, this.mgRoot);
    this.ogLinks = this.readLinks(og, this.ogRoot);
    this.linkResults(og);
    this.families = this.findFamilies();
    // For each name that has had several versions, their blocks, newest first.
    const blocksAt = (positions) => positions.map((position) => this.blocks[position - 1]);
    this.versions = Object.entries(versions).map(([name, positions]) => [
      name,
      blocksAt(positions),
    ]);
  }

  /** An edge is `[from, to, label]`. The root is 0, and the oldest block is 1. */
  readLinks(edges, root) {
    const blockAt = (position) => this.blocks[position - 1] ?? root;
    return edges.map(([from, to, label]) => ({ from: blockAt(from), to: blockAt(to), label }));
  }

  /** Gives each block its `inputs` and its `results`. */
  linkResults(edges) {
    // Only an edge of the Python FGDB can lead back to an older block, and it is no lineage.
    const forward = edges.filter(([from, to]) => from < to);
    for (const { from, to } of this.readLinks(forward, this.ogRoot)) {
      from.results.push(to);
      to.inputs.push(from);
    }
    // A function is not a node of OG, but the blocks that it made count as its results.
    for (const block of this.blocks) {
      this.byCode.get(block.run?.functionCode)?.results.push(block);
    }
  }

  /**
   * A family has `members` in sweep order, each with its `labels` and its `block`. By reuse a block
   * can be a member of several, but it lies in the pile of only one, which is its `family`.
   */
  findFamilies() {
    const allMembers = this.blocks.flatMap((block) =>
      (block.memberships ?? []).map((membership) => ({ ...membership, block })),
    );
    const keyOf = ({ family, definition, isOld }) => `${family} ${definition} ${Boolean(isOld)}`;
    const familyByKey = new Map();
    for (const [key, members] of groupBy(allMembers, keyOf)) {
      if (members.length === 1) continue;
      members.sort((a, b) => a.position - b.position);
      const { family: name, size, isOld = false } = members[0];
      const label = `${name}[*]`;
      familyByKey.set(key, { name, label, category: "data", members, size, isOld, isOpen: false });
    }
    for (const block of this.blocks) {
      const families = (block.memberships ?? []).map((member) => familyByKey.get(keyOf(member)));
      block.family = families.find(Boolean);
    }
    return [...familyByKey.values()];
  }

  /**
   * Gives the inputs of the run that gave a block that name, each with its `name` in that run. A
   * page of one lineage may lack the `block` that a reuse has read.
   */
  namedInputs(block, name) {
    const { inputs = [], inputNames } = reuseOf(block, name) ?? block.run ?? {};
    return inputs.map((code, index) => ({ block: this.byCode.get(code), name: inputNames[index] }));
  }

  /** Maps these blocks, and all that the runs of their names have read, to those names. */
  namedLineage(starts) {
    const names = new Map(starts.map(({ block, name }) => [block, name]));
    // A loop over a map also visits what is added during the loop.
    for (const [block, name] of names) {
      for (const input of this.namedInputs(block, name)) {
        if (input.block && !names.has(input.block)) names.set(input.block, input.name);
      }
    }
    return names;
  }

  managementGraph() {
    return makeGraph([this.mgRoot, ...this.blocks], this.mgLinks, (block) => block);
  }

  /** A family that is not open is one node, without the blocks in `apart`. */
  operationGraph(apart) {
    const data = this.blocks.filter((block) => block.category === "data");
    const isPiled = (block) => block.family?.isOpen === false && !apart.has(block);
    const piles = groupBy(data.filter(isPiled), (block) => block.family);
    const itemOf = (block) =>
      isPiled(block) && piles.get(block.family).length > 1 ? block.family : block;
    return makeGraph([this.ogRoot, ...data], this.ogLinks, itemOf);
  }

  /** Maps each block in the lineage of an item to "selected", "ancestor" or "descendant". */
  markLineage(item) {
    const marks = new Map();
    const selected = item ? blocksOf(item) : [];
    // A later mark replaces an earlier one.
    for (const descendant of reachableFrom(selected, (block) => block.results)) {
      marks.set(descendant, "descendant");
    }
    for (const ancestor of reachableFrom(selected, (block) => block.inputs)) {
      marks.set(ancestor, "ancestor");
    }
    for (const block of selected) {
      marks.set(block, "selected");
    }
    return marks;
  }
}

/** Gives the members that OG draws apart from their piles, so that one path through them shows. */
function membersApart(marks) {
  const apart = new Set();
  for (const [family, blocks] of groupBy(marks.keys(), (block) => block.family)) {
    const isPart = family?.isOpen === false && blocks.length < family.members.length;
    if (isPart && blocks.length <= MAX_MEMBERS_APART) {
      for (const block of blocks) {
        apart.add(block);
      }
    }
  }
  return apart;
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
      nodeByItem.set(item, { item, blocks: [], index: nodeByItem.size, x: 0, y: 0 });
    }
    nodeByItem.get(item).blocks.push(block);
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
