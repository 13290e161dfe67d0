// Soft ground beneath the nodes, so that those on one subject read as one shape.

const SHORE = 17; // pixels around a node
const STRAIT = 3; // between two islands that touch
const FARTHEST = 150; // between neighbours on one island, before zooming
const NEIGHBOURS = 5;

export function paintIslands(canvas, cy) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  const pen = canvas.getContext("2d");
  const colour = getComputedStyle(canvas).color;
  pen.scale(ratio, ratio);
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineCap: "round", lineJoin: "round" });
  const shore = SHORE * cy.zoom() ** 0.7;
  for (const nodes of Map.groupBy(cy.nodes("[island]").not(".later"), (node) => node.data("island")).values()) {
    const land = triangles(nodes.map((node) => node.renderedPosition()), FARTHEST * cy.zoom());
    for (const [operation, reach] of [["destination-out", shore + STRAIT], ["source-over", shore]]) {
      Object.assign(pen, { globalCompositeOperation: operation, lineWidth: 2 * reach });
      for (const triangle of land) {
        pen.stroke(triangle);
        pen.fill(triangle);
      }
    }
  }
}

function triangles(places, farthest) {
  return places.flatMap((place) => {
    const away = (other) => Math.hypot(other.x - place.x, other.y - place.y);
    const near = places.filter((other) => other !== place && away(other) < farthest).sort((a, b) => away(a) - away(b));
    return near.slice(0, NEIGHBOURS).flatMap((one, index) =>
      near.slice(0, index + 1).map((other) => new Path2D(`M${[place, one, other].map(({ x, y }) => `${x},${y}`).join("L")}Z`)),
    );
  });
}
