// Soft ground beneath the nodes. Those that are both related and near share an island, so a subject reads as one shape.

const SHORE = 19; // pixels around a node
const FARTHEST = 95; // between two nodes on one island, before zooming

export function paintIslands(canvas, cy) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  const pen = canvas.getContext("2d");
  const colour = getComputedStyle(canvas).color;
  pen.scale(ratio, ratio);
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineCap: "round", lineJoin: "round" });
  pen.lineWidth = 2 * SHORE * cy.zoom() ** 0.7;
  const trace = (...nodes) => {
    pen.beginPath();
    for (const node of nodes) pen.lineTo(node.renderedPosition("x"), node.renderedPosition("y"));
    pen.closePath();
    pen.stroke();
    pen.fill();
  };
  const near = (one, other) =>
    !other.hasClass("later") && Math.hypot(...["x", "y"].map((axis) => one.position(axis) - other.position(axis))) < FARTHEST;
  for (const node of cy.nodes("[alike]").not(".later")) {
    const alike = node.data("alike").map((index) => cy.getElementById(`${index}`));
    const kin = [...alike, ...node.neighborhood('[kind="entity"]')].filter((other) => near(node, other));
    for (const one of kin) for (const other of kin) trace(node, one, other);
  }
}
