// The posterior under a mixture of normals. It follows ArmLikelihood in evidence/likelihood.py, on the link scale.
// A prior is a list of parts, each with its weight, mean and sd.

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const evenly = (low, high, count) => Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));
const times = (matrix, vector) => matrix.map((row) => dot(row, vector));

function logSum(logs) {
  const peak = Math.max(...logs);
  return peak + Math.log(sum(logs.map((value) => Math.exp(value - peak))));
}

const logPart = ({ weight, mean, sd }, x) => Math.log(weight / sd / Math.sqrt(2 * Math.PI)) - ((x - mean) / sd) ** 2 / 2;
const logPrior = (prior, x) => logSum(prior.map((part) => logPart(part, x)));
const aroundParts = (prior) => prior.flatMap(({ mean, sd }) => evenly(mean - 8 * sd, mean + 8 * sd, 801));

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

// At each node, integrates the other arms' effects over their prior given this one. Any two are correlated by a half.
function givenNormal(likelihood, { mean, sd }) {
  const others = likelihood.linear[0][0];
  const priorPrecision = others.map((_, i) => others.map((_, j) => (2 * ((i === j) - 1 / (others.length + 2))) / sd ** 2));
  const priorLogDeterminant = solve(priorPrecision, others).logDeterminant;
  return likelihood.nodes.map((at, node) => {
    const means = others.map(() => (mean + at) / 2);
    const priorPull = times(priorPrecision, means);
    const anchors = likelihood.constant.map((constants, anchor) => {
      const own = likelihood.precision[anchor][node];
      const precision = own.map((row, i) => row.map((value, j) => value + priorPrecision[i][j]));
      const pull = likelihood.linear[anchor][node].map((value, i) => value + priorPull[i]);
      const { solution, logDeterminant } = solve(precision, pull);
      const logArea = (dot(pull, solution) - dot(priorPull, means) - logDeterminant + priorLogDeterminant) / 2;
      const away = solution.map((value, i) => value - likelihood.expanded_at[anchor][node][i]);
      const trust = (0.05 + dot(away, times(own, away)) + dot(away, away) / likelihood.se ** 2) ** -2;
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

// The log likelihood of this effect, up to a constant, when the other arms have the prior too.
function logLikelihoodUnder(likelihood, prior) {
  const { nodes } = likelihood;
  const atNodes = prior.map((part) => givenNormal(likelihood, part));
  return (effect) => {
    const x = clip(effect, nodes[0], nodes.at(-1));
    return logSum(prior.map((part, i) => logPart(part, x) + interpolate(nodes, atNodes[i], x))) - logPrior(prior, x);
  };
}

function onGrid(points, logDensity) {
  const xs = [...new Set(points)].sort((a, b) => a - b);
  const logs = xs.map(logDensity);
  const peak = Math.max(...logs);
  const heights = logs.map((value) => Math.exp(value - peak));
  const areas = [0];
  for (let i = 1; i < xs.length; i++) areas.push(areas[i - 1] + ((heights[i] + heights[i - 1]) * (xs[i] - xs[i - 1])) / 2);
  const shares = areas.map((area) => area / areas.at(-1));
  return {
    // Whether the density has died away by the ends of the grid.
    covered: Math.max(heights[0], heights.at(-1)) < 1e-3,
    density: (x) => Math.exp(logDensity(x) - peak) / areas.at(-1),
    cdf: (x) => linearly(xs, shares, x),
    quantile: (share) => linearly(shares, xs, share),
  };
}

const beforehand = (prior) => onGrid(aroundParts(prior), (x) => logPrior(prior, x));

// The likelihood is known only between its first and last nodes.
function posterior(likelihood, prior) {
  const { nodes, estimate, se } = likelihood;
  const [low, high] = [nodes[0], nodes.at(-1)];
  const logLikelihood = logLikelihoodUnder(likelihood, prior);
  const wide = evenly(Math.asinh((low - estimate) / se), Math.asinh((high - estimate) / se), 1501);
  const grid = [...wide.map((step) => estimate + se * Math.sinh(step)), ...aroundParts(prior)];
  return { logLikelihood, ...onGrid(grid.map((x) => clip(x, low, high)), (x) => logLikelihood(x) + logPrior(prior, x)) };
}
