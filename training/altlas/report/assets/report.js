"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

// Points are drawn as SVG, so that an exported figure is all vectors. Past this many, a map shows a
// sample of what is in view, and zooming or filtering brings in the rest.
const MAX_POINTS = 5000;
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#6a3d9a", "#8c6d31", "#a6b727", "#222"];
const GREY = "#a9b1bb";
const AGREEMENT_BINS = [
  [0.4, "≤ 0.4", "#440154"], [0.6, "0.4–0.6", "#3b6fa0"], [0.8, "0.6–0.8", "#21a585"], [1, "> 0.8", "#c5c91c"],
];
const CONFIG = { displayModeBar: false, responsive: true, showTips: false };

// Plotly reads a subset of HTML in every string that it draws.
function plain(text, length = 28) {
  const characters = [...text];
  const short = characters.length > length ? characters.slice(0, length - 1).join("") + "…" : text;
  return short.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function layout(height, xaxis, yaxis, more = {}) {
  const axis = { automargin: true, zeroline: false, gridcolor: "#e9edf3" };
  return {
    height, margin: { l: 10, r: 10, t: 10, b: 10 }, font: { family: "system-ui, sans-serif", color: "#1d2733" },
    xaxis: { ...axis, ...xaxis }, yaxis: { ...axis, ...yaxis }, hovermode: "closest", ...more,
  };
}

// Names go on numbered ticks, since Plotly would take a label such as "1" or "2024-01" for a number or a date.
const namedTicks = (names) => ({ tickvals: names.map((_, at) => at), ticktext: names, showgrid: false });

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className, dir: "auto" });
  node.append(...children);
  return node;
}

function showTooltip(model, point, mouse) {
  const item = model.item[point];
  const [before, span, after, second] = data.items.excerpt[item];
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(
    element("b", "", data.labels[model.label[point]]),
    element("p", "hint", `${data.items.id[item]} · confidence ${model.confidence[point].toFixed(2)} · ` +
      `votes ${data.items.votes[item]} · agreement ${data.items.agreement[item].toFixed(2)}`),
    element("p", "", before, element("mark", "", span), after),
    second && element("p", "second", second),
  );
  tooltip.hidden = false;
  const place = (at, size, room) => `${Math.max(0, at + 16 + size < room ? at + 16 : at - 16 - size)}px`;
  tooltip.style.left = place(mouse.clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = place(mouse.clientY, tooltip.offsetHeight, innerHeight);
}

function setUpMaps() {
  const maps = [byId("map-by-label"), byId("map-by-agreement")];
  const model = () => data.models[byId("model").value];
  let zoom = {};
  let searchable;

  function pointsInView() {
    const { item, label, confidence, variability } = model();
    const wanted = byId("label").value;
    const words = byId("search").value.trim().toLowerCase();
    if (words) {
      searchable ??= data.items.excerpt.map(([before, span, after, second], at) =>
        `${data.items.id[at]} ${before}${span}${after} ${second}`.toLowerCase());
    }
    const within = (value, range) => !range || (value >= range[0] && value <= range[1]);
    return [...item.keys()].filter((point) =>
      (wanted === "" || label[point] === +wanted) && (!words || searchable[item[point]].includes(words)) &&
      within(variability[point], zoom.x) && within(confidence[point], zoom.y));
  }

  function sample(points) {
    if (points.length <= MAX_POINTS) return points;
    const queued = byId("model").value === "majority" ? data.items.queued : [];
    const priority = (point) => (queued[point] ? -1 : Math.imul(point + 1, 2654435761) >>> 0);
    return points.sort((one, other) => priority(one) - priority(other)).slice(0, MAX_POINTS);
  }

  function byLabel(point) {
    const label = model().label[point];
    if (label < COLOURS.length || byId("label").value) return [label, plain(data.labels[label], 20), COLOURS[label % COLOURS.length]];
    return [COLOURS.length, "other labels", GREY];
  }

  function byAgreement(point) {
    const item = model().item[point];
    if (data.items.votes[item] === 1) return [-1, "one vote", GREY];
    const bin = AGREEMENT_BINS.findIndex(([top]) => data.items.agreement[item] <= top);
    return [bin, ...AGREEMENT_BINS[bin].slice(1)];
  }

  function traces(points, groupOf) {
    const groups = new Map();
    const marker = { size: points.length > 1500 ? 4 : 7, opacity: 0.7 };
    for (const point of points) {
      const [order, name, color] = groupOf(point);
      if (!groups.has(order)) {
        groups.set(order, { name, mode: "markers", hoverinfo: "none", marker: { ...marker, color }, x: [], y: [], customdata: [] });
      }
      const trace = groups.get(order);
      trace.x.push(model().variability[point]);
      trace.y.push(model().confidence[point]);
      trace.customdata.push(point);
    }
    return [...groups].sort(([one], [other]) => one - other).map(([, trace]) => trace);
  }

  function draw() {
    const inView = pointsInView();
    const points = sample(inView);
    const count = inView.length.toLocaleString("en");
    byId("shown").textContent = points.length < inView.length
      ? `A sample of ${points.length.toLocaleString("en")} of ${count} points; zoom or filter for the rest`
      : `${count} of ${model().item.length.toLocaleString("en")} points`;
    const widest = model().variability.reduce((most, value) => Math.max(most, value), 0.01);
    [byLabel, byAgreement].forEach((groupOf, at) => Plotly.react(maps[at], traces(points, groupOf), layout(
      520,
      { title: { text: "variability", standoff: 4 }, automargin: false, range: [...(zoom.x ?? [-0.02 * widest, 1.03 * widest])] },
      { title: { text: "confidence" }, range: [...(zoom.y ?? [-0.02, 1.02])] },
      {
        showlegend: true, margin: { l: 10, r: 10, t: 10, b: 135 },
        legend: { orientation: "h", y: -0.13, yanchor: "top", itemsizing: "constant", font: { size: 11 } },
      },
    ), { ...CONFIG, doubleClick: "autosize" }));
  }

  draw();
  for (const map of maps) {
    map.on("plotly_hover", ({ points, event }) => showTooltip(model(), points[0].customdata, event));
    map.on("plotly_unhover", () => { byId("tooltip").hidden = true; });
    map.on("plotly_click", ({ points }) => {
      const url = data.items.url[model().item[points[0].customdata]];
      if (url) window.open(url, "_blank", "noopener");
    });
    map.on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((key) => key.includes("range"))) return;
      zoom = change["xaxis.autorange"] ? {} : { x: map.layout.xaxis.range, y: map.layout.yaxis.range };
      draw();
    });
  }
  byId("model").addEventListener("change", () => { zoom = {}; draw(); });
  byId("label").addEventListener("change", draw);
  let typing;
  byId("search").addEventListener("input", () => { clearTimeout(typing); typing = setTimeout(draw, 200); });
}

function drawBoxes(name, model, rows) {
  const boxes = [...model.by_rarity.map((box) => ({ ...box, all: true })), ...model.by_label];
  const traces = boxes.map(({ quantiles: [low, q1, median, q3, high], rare }, at) => ({
    type: "box", orientation: "h", y: [at], lowerfence: [low], q1: [q1], median: [median], q3: [q3], upperfence: [high],
    width: 0.6, line: { width: 1.5, color: rare ? COLOURS[4] : COLOURS[0] }, hoverinfo: "skip",
  }));
  const names = boxes.map((box) => `${box.all ? `<b>all ${box.name}</b>` : plain(box.name)} (${box.count.toLocaleString("en")})`);
  Plotly.newPlot(`boxes-${name}`, traces, layout(
    70 + 22 * rows, { title: { text: "confidence" }, range: [0, 1], fixedrange: true },
    { ...namedTicks(names), range: [rows - 0.4, -0.6], fixedrange: true }, { showlegend: false },
  ), CONFIG);
}

function drawHeatMap(kind) {
  const { cues, labels } = data.npmi;
  const trace = {
    type: "heatmap", z: data.npmi[kind], zmin: -1, zmax: 1, xgap: 1, ygap: 1, colorbar: { thickness: 10 },
    colorscale: [[0, "#7fa9cf"], [0.5, "#fafafa"], [0.75, "#e8853f"], [1, "#8f2400"]],
    texttemplate: "%{z:.1f}", textfont: { size: 10 }, hovertemplate: "nPMI %{z:.2f}<extra></extra>",
  };
  Plotly.newPlot(`npmi-${kind}`, [trace], layout(
    170 + 21 * cues.length, { ...namedTicks(labels.map((label) => plain(label, 22))), tickangle: -40, fixedrange: true },
    { ...namedTicks(cues.map((cue) => plain(cue))), autorange: "reversed", fixedrange: true },
  ), CONFIG);
}

function drawWorkers() {
  const colours = {
    typical: COLOURS[0], "differs consistently": COLOURS[2], noisy: COLOURS[1], random: COLOURS[4],
    "one answer": COLOURS[6], "too few votes": GREY,
  };
  const traces = Object.entries(colours).map(([name, color]) => {
    const workers = data.workers.filter((worker) => worker.pattern === name);
    return {
      name, mode: "markers", marker: { color }, hoverinfo: "text",
      x: workers.map((worker) => data.workers.indexOf(worker)), y: workers.map((worker) => worker.reliability),
      text: workers.map((worker) => `${plain(worker.worker, 60)}: ${worker.reliability.toFixed(2)}, votes ${worker.votes}`),
      error_y: {
        color, thickness: 1, width: 0, array: workers.map((worker) => worker.reliability_high - worker.reliability),
        arrayminus: workers.map((worker) => worker.reliability - worker.reliability_low),
      },
    };
  });
  const names = data.workers.length <= 40 ? data.workers.map((worker) => plain(worker.worker, 16)) : [];
  Plotly.newPlot("reliability", traces, layout(
    320, namedTicks(names), { title: { text: "reliability" }, range: [0, 1.02] },
    { showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" } },
  ), CONFIG);
}

function sortBy(header) {
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const body = header.closest("table").tBodies[0];
  const text = (row) => row.cells[header.cellIndex].textContent;
  const number = (row) => parseFloat(text(row).replaceAll(",", "").replace("–", "-Infinity"));
  const compare = header.className === "number"
    ? (one, other) => number(one) - number(other) || 0
    : (one, other) => text(one).localeCompare(text(other));
  body.append(...[...body.rows].sort((one, other) => direction * compare(one, other)));
}

const models = Object.entries(data.models);
if (models.length) setUpMaps();
const boxRows = Math.max(...models.map(([, model]) => model.by_rarity.length + model.by_label.length));
for (const [name, model] of models) drawBoxes(name, model, boxRows);
if (data.npmi.cues) ["majority", "raw"].forEach(drawHeatMap);
if (data.workers.length) drawWorkers();
for (const header of document.querySelectorAll(".sortable th")) header.addEventListener("click", () => sortBy(header));
for (const button of document.querySelectorAll(".export")) {
  const figure = byId(button.dataset.figure);
  button.addEventListener("click", () => Plotly.downloadImage(figure, {
    format: "svg", filename: figure.id, width: figure.clientWidth, height: figure.clientHeight,
  }));
}
