// How nodes and edges are painted. A canvas cannot read CSS, so the page's colours are resolved first.

const TOKENS = ["surface", "island", "control", "accent", "world", "experience", "observation", "entity"];
const SHAPES = { world: "ellipse", experience: "round-rectangle", observation: "diamond", entity: "hexagon" };
const OPTICAL = { experience: 0.9, observation: 1.25 }; // so that every shape looks as large as the circle

function colours(element) {
  const resolved = {};
  for (const token of TOKENS) {
    element.style.color = `var(--${token})`;
    resolved[token] = getComputedStyle(element).color;
  }
  return resolved;
}

export function look(element) {
  const colour = colours(element);
  // Zooming in makes room between nodes, where it would otherwise only make them larger. A disc grows with its dots.
  const thin = (pixels) => (part) => pixels / part.cy().zoom();
  const size = (node) => {
    const { kind, size, scale } = node.data();
    const grows = kind === "group" || node.data("within") !== undefined;
    return size * (OPTICAL[kind] ?? 1) * (grows ? scale : node.cy().zoom() ** -0.7);
  };
  const rules = {
    core: { "active-bg-opacity": 0 },
    node: { width: size, height: size, "overlay-opacity": 0, "border-width": thin(1), "border-color": colour.surface, "z-index": 2 },
    ...Object.fromEntries(
      Object.entries(SHAPES).map(([kind, shape]) => [`node[kind="${kind}"]`, { shape, "background-color": colour[kind] }]),
    ),
    'node[kind="entity"]': {
      shape: "polygon",
      "shape-polygon-points": [0, -1, 0.9, -0.5, 0.9, 0.5, 0, 1, -0.9, 0.5, -0.9, -0.5],
      "background-color": colour.entity,
    },
    'node[kind="group"]': { "background-color": colour.island, "border-color": colour.accent, "border-opacity": 0.25, "z-index": 1 },
    "node[within]": { events: "no", "border-width": 0 },
    edge: {
      "curve-style": "straight",
      width: (edge) => Math.min(1 + 0.6 * Math.log2(edge.data("weight")), 4) / edge.cy().zoom(),
      "line-color": colour.control,
      "target-arrow-color": colour.control,
      "arrow-scale": 0.7,
      opacity: 0.45,
      "overlay-opacity": 0,
      events: "no",
    },
    'edge[kind="together"]': { events: "yes", opacity: 0.65 },
    'edge[kind="causes"]': { "target-arrow-shape": "triangle", opacity: 0.8 },
    'edge[kind="supports"]': { "line-color": colour.observation, opacity: 0.55 },
    ".dim": { opacity: 0.25 },
    "edge.dim": { opacity: 0.1 },
    "edge.lit": { "line-color": colour.accent, "target-arrow-color": colour.accent, opacity: 0.85 },
    'edge[kind="alike"]': { "line-style": "dashed", "line-dash-pattern": [5, 4] },
    'edge[kind="then"]': { "line-style": "dotted", "line-color": colour.control },
    "node.chosen, node[?match]": {
      "underlay-color": colour.accent,
      "underlay-shape": "ellipse",
      "underlay-padding": thin(6),
      "underlay-opacity": 0.2,
    },
    "node.chosen": { "underlay-opacity": 0.35 },
    'node.chosen[kind="group"]': { "border-color": colour.accent, "border-opacity": 1, "underlay-opacity": 0.15 },
    ".later": { display: "none" },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
