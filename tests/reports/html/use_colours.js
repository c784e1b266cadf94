// Compares the colour of each wait in drawings.json's legend with every other colour that has a meaning.
"use strict";

/** A colour in OKLab, where distances are about as the eye sees them: 1 from black to white. */
function perceived(colour) {
  const pen = Object.assign(element("canvas").getContext("2d"), { fillStyle: colour });
  const times = (matrix, vector) => matrix.map((row) => row.reduce((sum, weight, place) => sum + weight * vector[place], 0));
  const linear = pen.fillStyle.match(/\w\w/g).map((level) => (parseInt(level, 16) / 255) ** 2.2);
  const cones = times([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]], linear);
  return times([[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]], cones.map(Math.cbrt));
}

act(async () => {
  await choose("case", 2);
  const legend = [...byId("breakdown-legend").children].map((entry) => [entry.textContent, entry.firstChild.style.background]);
  const waits = legend.filter(([name]) => name.startsWith("waiting"));
  same(waits.length, 3);
  const areClose = (one, other) => Math.hypot(...perceived(one).map((level, axis) => level - perceived(other)[axis])) < 0.14;
  for (const [wait, colour] of waits) {
    const close = [...legend, ...kindColours].filter(([name, other]) => name !== wait && areClose(colour, other));
    same([wait, ...close.map(([name]) => name)].join(" looks like "), wait);
  }
});
