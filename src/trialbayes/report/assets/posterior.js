// The posterior under one normal prior. It follows ArmLikelihood in evidence/likelihood.py, on the link scale.

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const evenly = (low, high, count) => Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));

// The matrix is positive definite, so elimination needs no pivoting.
function solve(matrix, vector) {
  const rows = matrix.map((row, i) => [...row, vector[i]]);
  let logDeterminant = 0;
  for (let i = 0; i < rows.length; i++) {
    const pivot = rows[i][i];
    logDeterminant += Math.log(pivot);
    rows[i] = rows[i].map((value) => value / pivot);
    rows.forEach((row, j) => {
      if (j !== i) rows[j] = row.map((value, k) => value - row[i] * rows[i][k]);
    });
  }
  return { solution: rows.map((row) => row.at(-1)), logDeterminant };
}

// The log likelihood at each node, up to a constant, when every other arm's effect has the same prior.
function atNodes(likelihood, mean, sd) {
  return likelihood.nodes.map((_, node) => {
    const anchors = likelihood.constant.map((constants, anchor) => {
      const own = likelihood.precision[anchor][node];
      const precision = own.map((row, i) => row.map((value, j) => value + (i === j ? sd ** -2 : 0)));
      const pull = likelihood.linear[anchor][node].map((value) => value + mean / sd ** 2);
      const { solution, logDeterminant } = solve(precision, pull);
      const logArea = (dot(pull, solution) - logDeterminant - pull.length * (mean / sd) ** 2) / 2;
      const away = solution.map((value, i) => value - likelihood.expanded_at[anchor][node][i]);
      const trust = (0.05 + dot(away, own.map((row) => dot(row, away))) + dot(away, away) / likelihood.se ** 2) ** -2;
      return { trust, value: constants[node] + logArea };
    });
    return sum(anchors.map((each) => each.trust * each.value)) / sum(anchors.map((each) => each.trust));
  });
}

// By the cubic through four nodes nearby, on one side of 0 where they can be.
function interpolate(nodes, values, x) {
  const nearest = nodes.filter((node) => node < x).length - 2;
  const zero = nodes.indexOf(0);
  const first = clip(x < 0 ? Math.min(nearest, zero - 3) : Math.max(nearest, zero), 0, nodes.length - 4);
  const near = [first, first + 1, first + 2, first + 3];
  const weight = (i) => near.reduce((w, j) => (i === j ? w : (w * (x - nodes[j])) / (nodes[i] - nodes[j])), 1);
  return sum(near.map((i) => values[i] * weight(i)));
}

function linearly(xs, ys, x) {
  const after = xs.findIndex((value) => value > x);
  if (after <= 0) return after ? ys.at(-1) : ys[0];
  return ys[after - 1] + ((ys[after] - ys[after - 1]) * (x - xs[after - 1])) / (xs[after] - xs[after - 1]);
}

function posterior(likelihood, mean, sd) {
  const { nodes, estimate, se } = likelihood;
  const [low, high] = [nodes[0], nodes.at(-1)];
  const values = atNodes(likelihood, mean, sd);
  const logLikelihood = (x) => interpolate(nodes, values, clip(x, low, high));
  const logDensity = (x) => logLikelihood(x) - ((x - mean) / sd) ** 2 / 2;
  const wide = evenly(Math.asinh((low - estimate) / se), Math.asinh((high - estimate) / se), 1501);
  const grid = [...wide.map((step) => estimate + se * Math.sinh(step)), ...evenly(mean - 8 * sd, mean + 8 * sd, 401)];
  const xs = [...new Set(grid.map((x) => clip(x, low, high)))].sort((a, b) => a - b);
  const logs = xs.map(logDensity);
  const peak = Math.max(...logs);
  const heights = logs.map((value) => Math.exp(value - peak));
  const areas = [0];
  for (let i = 1; i < xs.length; i++) areas.push(areas[i - 1] + ((heights[i] + heights[i - 1]) * (xs[i] - xs[i - 1])) / 2);
  const shares = areas.map((area) => area / areas.at(-1));
  return {
    // The likelihood is known only between its first and last nodes.
    covered: Math.max(heights[0], heights.at(-1)) < 1e-3,
    logLikelihood,
    density: (x) => Math.exp(logDensity(x) - peak) / areas.at(-1),
    cdf: (x) => linearly(xs, shares, x),
    quantile: (share) => linearly(shares, xs, share),
  };
}
