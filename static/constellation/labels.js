// Labels are HTML above the canvas: sharp, the same size at any zoom, and placed so that none covers another.

const GAP = 2;
const NARROW = 640; // pixels: below this a group has room for only the first word of its name
const MOST_MEMORY_LABELS = 22; // on screen at once, apart from the selection's: more would be a wall of text

const overlaps = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
const isMemory = (node) => !["group", "entity"].includes(node.data("kind"));

export class Labels {
  constructor(layer, cy) {
    this.layer = layer;
    this.cy = cy;
    this.card = Object.assign(document.createElement("div"), { className: "map-label card away" });
    this.entries = cy.nodes("[link]").map((node) => {
      const element = document.createElement("div");
      element.className = `map-label away ${node.data("kind")}`;
      return { node, element, rank: isMemory(node) ? Math.min(node.degree(), 9) + node.data("worth") : 100 + node.data("size") };
    });
    layer.replaceChildren(...this.entries.map((entry) => entry.element), this.card);
    this.measure();
  }

  measure() {
    const narrow = this.layer.clientWidth < NARROW;
    for (const { node, element } of this.entries) {
      const { link, kind } = node.data();
      element.textContent = kind === "group" && narrow ? link.dataset.label.split(",")[0] : link.dataset.label;
      if (kind !== "group" || narrow) continue;
      element.append(Object.assign(document.createElement("span"), { textContent: link.lastElementChild.textContent }));
    }
    for (const entry of this.entries) entry.size = { w: entry.element.offsetWidth, h: entry.element.offsetHeight };
  }

  // `told` is the node whose whole text is shown. Of the dimmed nodes, only entities keep a label, as landmarks.
  place(told) {
    const frame = { w: this.layer.clientWidth, h: this.layer.clientHeight };
    const controls = this.layer.nextElementSibling;
    const taken = [{ x: controls.offsetLeft, y: controls.offsetTop, w: controls.offsetWidth, h: controls.offsetHeight }];
    const bodies = new Map(this.entries.filter(({ node }) => !node.hasClass("later")).map(({ node }) => [node, body(node)]));
    const bright = [...bodies].filter(([node]) => !node.hasClass("dim"));
    const inside = (box) => box.x >= 0 && box.y >= 0 && box.x + box.w <= frame.w && box.y + box.h <= frame.h;
    const onScreen = (node) => bodies.has(node) && overlaps(bodies.get(node), { x: 0, y: 0, ...frame });
    const covered = (box, node) => bright.filter(([other, its]) => other !== node && overlaps(box, its)).length;
    const best = (node, size, mayCover) =>
      spots(bodies.get(node), size, !isMemory(node))
        .filter((box) => inside(box) && !taken.some((other) => overlaps(box, other)))
        .map((box) => ({ ...box, covers: covered(box, node) }))
        .filter((box) => box.covers <= mayCover)
        .sort((a, b) => a.covers - b.covers)[0];
    const show = (element, box) => {
      element.classList.toggle("away", !box);
      if (!box) return;
      element.style.translate = `${Math.round(box.x)}px ${Math.round(box.y)}px`;
      taken.push({ x: box.x - GAP, y: box.y - GAP, w: box.w + 2 * GAP, h: box.h + 2 * GAP });
    };

    const carded = told && isMemory(told) && onScreen(told) ? told : null;
    if (carded) this.card.textContent = carded.data("link").lastElementChild.textContent;
    const cardBox = carded && best(carded, { w: this.card.offsetWidth, h: this.card.offsetHeight }, Infinity);
    show(this.card, cardBox);

    const urgency = (node) => (node.hasClass("chosen") ? 3 : node.hasClass("lit") ? 2 : node.data("match") ? 1 : 0);
    let left = MOST_MEMORY_LABELS;
    for (const { node, element, size } of this.entries.sort((a, b) => urgency(b.node) - urgency(a.node) || b.rank - a.rank)) {
      const wanted = onScreen(node) && !(node.hasClass("dim") && isMemory(node)) && !(cardBox && node === carded);
      const optional = isMemory(node) && !urgency(node);
      const mayCover = urgency(node) || node.data("kind") === "group" ? Infinity : node.degree() > 1 && !optional ? 1 : 0;
      const box = wanted && (!optional || left > 0) ? best(node, size, mayCover) : null;
      if (box && optional) left -= 1;
      element.classList.toggle("faint", node.hasClass("dim"));
      show(element, box);
    }
  }
}

function body(node) {
  const { x, y } = node.renderedPosition();
  const size = node.renderedWidth() * 0.92;
  return { x: x - size / 2, y: y - size / 2, w: size, h: size };
}

function spots(body, { w, h }, belowFirst) {
  const [left, centre, right] = [body.x - w - GAP, body.x + (body.w - w) / 2, body.x + body.w + GAP];
  const [above, middle, below] = [body.y - h - GAP, body.y + (body.h - h) / 2, body.y + body.h + GAP + body.h / 16];
  const beside = [[right, middle], [left, middle]];
  const stacked = [[centre, below], [centre, above]];
  const corners = [body.x - 4, body.x + body.w + 4 - w].flatMap((x) => [[x, below], [x, above]]);
  return [...(belowFirst ? [...stacked, ...beside] : [...beside, ...stacked]), ...corners].map(([x, y]) => ({ x, y, w, h }));
}
