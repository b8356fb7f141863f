// The controls, figure and numbers of the reader's own prior.

const SLIDER_STEPS = 200;
const NORMAL = [{ weight: 1, mean: 0, sd: 1 }];

function formatProbability(probability) {
  return probability > 0.99 ? ">99%" : probability < 0.01 ? "<1%" : `${Math.round(100 * probability)}%`;
}

const decimalsFor = (size, digits) => (size > 0 ? digits - 1 - Math.floor(Math.log10(size)) : 0);

function formatNumber(value, decimals) {
  if (!Number.isFinite(value)) return "∞";
  const places = clip(decimals, 0, 20);
  const shown = { minimumFractionDigits: places, maximumFractionDigits: places, signDisplay: "negative" };
  return (Math.abs(value) >= 1e7 || (value && places > 6) ? value.toExponential(1) : value.toLocaleString("en-GB", shown)).replace("-", "−");
}

// One number of decimals, from the interval's width. A ratio is never rounded to 0.
function formatEffects(effects, { ratio, percent }) {
  const values = effects.map((effect) => (percent ? 100 * effect : effect));
  const width = Math.max(...values) - Math.min(...values);
  const decimals = ratio ? Math.max(2, decimalsFor(width, 2)) : decimalsFor(width / 2, 2);
  const own = (value) => (ratio ? Math.max(decimals, decimalsFor(value, 1)) : decimals);
  return values.map((value) => formatNumber(value, own(value)) + (percent ? "%" : ""));
}

// A named mixture keeps its shape as its heaviest part is moved and scaled.
function reshaped(parts, centre, width) {
  const [main] = parts;
  const stretch = width / main.sd;
  return parts.map(({ weight, mean, sd }) => ({ weight, mean: centre + stretch * (mean - main.mean), sd: stretch * sd }));
}

// Round values of the measure, no closer together than `gap` on the link scale.
function ticks(low, high, gap, ratio) {
  if (ratio && high - low > 1.4) {
    const every = Math.ceil(gap / Math.LN10);
    const decades = evenly(-20, 20, 41).filter((power) => power % every === 0);
    const values = decades.flatMap((power) => (gap < 0.69 ? [1, 2, 5] : [1]).map((step) => step * 10 ** power));
    return values.filter((value) => low <= Math.log(value) && Math.log(value) <= high);
  }
  const [from, to, least] = ratio ? [Math.exp(low), Math.exp(high), 0.8 * gap * Math.exp(high)] : [low, high, gap];
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

function draw(svg, data, state, prior, found) {
  const { estimate, se } = data.likelihood;
  const marks = [0, state.threshold, estimate - 3.3 * se, estimate + 3.3 * se, found.quantile(0.001), found.quantile(0.999)];
  const [low, high] = [Math.min(...marks) - se / 2, Math.max(...marks) + se / 2];
  const [width, floor, margin] = [svg.clientWidth, 188, 18];
  const across = (x) => margin + ((x - low) / (high - low)) * (width - 2 * margin);
  const middle = evenly(found.quantile(0.001), found.quantile(0.999), 60);
  const even = evenly(low, high, 240);
  const xs = [...even, ...middle, state.threshold].sort((a, b) => a - b);
  const peak = Math.max(...even.map(found.logLikelihood));
  const height = (x) => Math.exp(found.logLikelihood(x) - peak);
  const area = (sum(even.map(height)) * (high - low)) / even.length;
  const curves = {
    prior: (x) => Math.exp(logPrior(prior, x)),
    likelihood: (x) => height(x) / area,
    posterior: found.density,
  };
  const tallest = Math.max(...Object.values(curves).flatMap((curve) => xs.map(curve)));
  const line = (points, curve) => points.map((x) => `${across(x)},${floor - ((floor - 12) * curve(x)) / tallest}`).join("L");
  const add = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    element.textContent = text;
  };
  const beyond = xs.filter((x) => (x - state.threshold) * data.benefit >= 0);
  add("path", { class: "beyond", d: `M${across(beyond[0])},${floor}L${line(beyond, found.density)}V${floor}` });
  add("path", { d: `M${margin},${floor}H${width - margin}M${across(0)},${floor}V8` });
  Object.entries(curves).forEach(([name, curve]) => add("path", { class: name, d: `M${line(xs, curve)}` }));
  for (const value of ticks(low, high, (55 * (high - low)) / width, data.ratio)) {
    const x = across(data.ratio ? Math.log(value) : value);
    add("path", { d: `M${x},${floor}v5` });
    const text = Number((data.percent ? 100 * value : value).toPrecision(6)) + (data.percent ? "%" : "");
    add("text", { x, y: floor + 18, "text-anchor": "middle" }, text.replace("-", "−"));
  }
  const [left, right] = data.benefit > 0 ? ["harm", "benefit"] : ["benefit", "harm"];
  add("text", { x: 0, y: floor + 36 }, `← ${left}`);
  add("text", { x: width / 2, y: floor + 36, "text-anchor": "middle" }, data.measure);
  add("text", { x: width, y: floor + 36, "text-anchor": "end" }, `${right} →`);
}

function show(box, data, state, shape) {
  const back = data.ratio ? Math.exp : (x) => x;
  const prior = reshaped(shape, state.centre, state.width);
  const found = Object.values(state).every(Number.isFinite) && posterior(data.likelihood, prior);
  const [warning, svg] = [box.querySelector(".warning"), box.querySelector("svg")];
  svg.replaceChildren();
  warning.hidden = Boolean(found?.covered);
  warning.textContent = found
    ? "This prior reaches further than the trial's likelihood was worked out. Make it narrower, or move it nearer."
    : `Give three numbers. The width${data.ratio ? ", the centre and the threshold" : ""} must be above 0.`;
  const shown = {};
  if (found?.covered) {
    const better = (x) => (data.benefit > 0 ? 1 - found.cdf(x) : found.cdf(x));
    const limits = [0.5, (1 - data.level) / 2, (1 + data.level) / 2].map((share) => back(found.quantile(share)));
    const [median, lower, upper] = formatEffects(limits, data);
    const believed = [0.025, 0.975].map(beforehand(prior).quantile).map((x) => back(x));
    const isFlat = data.priors[box.querySelector("form").elements.named.value]?.flat;
    shown.prior = [isFlat ? "flat: no limits" : formatEffects(believed, data).join(" to "), believed];
    shown.result = [`${median} (${lower} to ${upper})`, limits];
    const chances = { benefit: better(0), harm: 1 - better(0), beyond: better(state.threshold) };
    Object.entries(chances).forEach(([name, chance]) => (shown[name] = [formatProbability(chance), chance]));
    draw(svg, data, state, prior, found);
  }
  for (const place of box.querySelectorAll("[data-shows]")) {
    [place.textContent, place.dataset.value] = shown[place.dataset.shows] ?? ["–", ""];
  }
}

function start(box) {
  const data = JSON.parse(box.querySelector("script").textContent);
  const { estimate, se } = data.likelihood;
  const form = box.querySelector("form");
  const fields = form.elements;
  const [link, back] = data.ratio ? [Math.log, Math.exp] : [(x) => x, (x) => x];
  const given = data.threshold === null ? data.benefit * se : link(data.threshold);
  const mains = data.priors.map((prior) => prior.parts[0]);
  const reach = 1.25 * Math.max(Math.abs(estimate) + 2 * se, Math.abs(given), ...mains.map((part) => Math.abs(part.mean)));
  const widths = [se / 10, 10 * se, ...mains.map((part) => part.sd)].map(Math.log);
  // Each slider runs evenly over `ends`, on the scale that `toSlider` leads to from what is typed.
  const effect = { ends: [-reach, reach], toSlider: link, fromSlider: back };
  const spread = { ends: [Math.min(...widths), Math.max(...widths)], toSlider: Math.log, fromSlider: Math.exp };
  const controls = { centre: effect, width: spread, threshold: effect };
  const set = (name, value, digits) => (fields[name].value = Number(value.toPrecision(digits)));
  let namedShape = NORMAL;

  function update(moved) {
    for (const [name, { ends, toSlider }] of Object.entries(controls)) {
      const slider = fields[`${name}_slider`];
      if (slider !== moved) slider.value = (SLIDER_STEPS * (toSlider(fields[name].valueAsNumber) - ends[0])) / (ends[1] - ends[0]);
      slider.setAttribute("aria-valuetext", fields[name].value);
    }
    const [centre, width, threshold] = Object.keys(controls).map((name) => fields[name].valueAsNumber);
    const state = { centre: link(centre), width: width > 0 ? width : NaN, threshold: link(threshold) };
    if (box.open) show(box, data, state, fields.shaped.checked ? namedShape : NORMAL);
  }

  function takeNamed() {
    const prior = data.priors[fields.named.value];
    namedShape = prior?.parts ?? NORMAL;
    fields.shaped.checked = namedShape.length > 1;
    fields.shaped.parentElement.hidden = !fields.shaped.checked;
    if (prior) {
      set("centre", back(prior.parts[0].mean), 5);
      set("width", prior.parts[0].sd, 4);
      form.querySelector(".mixture").textContent = prior.name;
    }
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    const name = target.name.replace("_slider", "");
    if (target.type === "range") {
      const { ends, fromSlider } = controls[name];
      const share = target.valueAsNumber / SLIDER_STEPS;
      set(name, fromSlider(ends[0] * (1 - share) + ends[1] * share), 3);
    }
    if (name === "named") takeNamed();
    else if (name !== "threshold") fields.named.value = "";
    update(target);
  });
  set("centre", back(0), 3);
  set("width", 5 * se, 2);
  set("threshold", back(given), data.threshold === null ? 2 : 6);
  takeNamed();
  // Opening the fold gives the figure its width, and so draws it.
  new ResizeObserver(() => update()).observe(form);
  box.addEventListener("toggle", () => update());
}

document.querySelectorAll(".explorer").forEach(start);
