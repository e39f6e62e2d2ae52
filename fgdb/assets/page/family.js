// The panel that describes the selected family: its plots, its members as a table, and their figures.

/** The first label of each row leads to its member. */
function drawMemberTable(table, app) {
  const drawMemberRow = ({ member, labels: [first, ...others], cells }) => {
    const onclick = () => app.follow(member.block, member.name);
    const link = make("button", { class: "link", title: member.name, onclick }, first);
    return drawRow("td", [link, ...others, ...cells]);
  };
  const body = make("tbody");
  appendPage(body, table.rows, drawMemberRow);
  const header = [...table.indices.map((index) => index.name), ...table.columns];
  return drawTable("The members", header, body);
}

/** `cat` joins only the tables of a whole family. */
function drawCommand(family, { hasEveryMember, members: [first] }) {
  if (hasEveryMember && !family.isOld) {
    return drawNote(`\`fgdb cat "${family.label}"\` prints the whole table.`);
  }
  const command = `fgdb cat ${shortCode(first.block.code)}`;
  return drawNote(`\`${command}\` prints the table of ${first.name}.`);
}

function drawFamily(family, app) {
  const action = () => (family.isOpen ? "Draw them as one pile" : "Draw each in the graph");
  const button = make("button", { class: "link" }, action());
  button.onclick = () => {
    app.toggleFamily(family);
    button.textContent = action();
  };
  const kind = family.isOld ? "An earlier version of a family" : "A family";
  const table = new FamilyTable(family, app.history);
  const parts = [
    make("h2", {}, drawSymbol(family), family.label),
    make("p", {}, `${kind}, with ${plural(family.members.length, "member")}. `, button),
    ...table.notes.map(drawNote),
  ];
  if (table.rows.length > 0) {
    const reason = table.whyNoPlot();
    const plots = reason
      ? drawNote(`There is no plot, since ${reason}.`)
      : new FamilyPlots(table).element;
    parts.push(plots);
    parts.push(drawCommand(family, table));
    const title = table.isWhole ? "Members" : "First rows of the members";
    parts.push(make("h3", {}, title), drawMemberTable(table, app));
  } else {
    parts.push(...drawNamedLinks(family.members, app));
  }
  return [...parts, ...drawMemberFigures(family, app)];
}

function drawMemberFigures({ members }, app) {
  const withImages = members.filter(({ block }) => block.images);
  if (withImages.length === 0) return [];
  const drawMember = ({ block, name }) =>
    make("li", {}, drawLink(block, app, name), ...drawImages(block));
  const list = make("ul", { class: "figures" });
  appendPage(list, withImages, drawMember);
  return [make("h3", {}, "Figures"), list];
}
