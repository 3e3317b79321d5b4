// Charts for the dashboard and the report of a replay. Text is only ever inserted as text nodes.
"use strict";

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2));
  return element;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const note = (text) => html("p", { class: "note" }, text);
const count = (number) => Math.round(number).toLocaleString("en");
const percent = (part) => `${(100 * part).toFixed(part > 0 && part < 0.1 ? 1 : 0)}%`;

function scaled(value, units) {
  const [size, unit] = units.findLast(([each]) => value >= each) ?? units[0];
  return `${+(value / size).toFixed(value < 10 * size ? 1 : 0)}${unit}`;
}
const span = (seconds) => scaled(seconds, [[1, " s"], [60, " min"], [3600, " h"], [86400, " d"]]);
const size = (mib) => scaled(mib, [[1, "M"], [1024, "G"], [1024 ** 2, "T"], [1024 ** 3, "P"]]);

const YEAR = 365 * 86400;

// A trace's times may count from its own beginning, and not from 1970.
function moment(time, withDay = true) {
  if (time < 10 * YEAR) {
    const clock = new Date(time * 1000).toISOString().slice(11, 16);
    return withDay ? `day ${Math.floor(time / 86400)} ${clock}` : clock;
  }
  const date = new Date(time * 1000);
  const day = withDay && date.toDateString() !== new Date().toDateString();
  return date.toLocaleString("en-GB", { hour: "2-digit", minute: "2-digit", ...(day && { day: "numeric", month: "short" }) });
}

function meter(part, tone) {
  const fill = html("div");
  fill.style.width = `${100 * Math.min(part, 1)}%`;
  return html("div", { class: `meter ${tone}` }, fill);
}

const legend = (entries) =>
  html("div", { class: "legend" }, entries.map(([tone, text]) => html("span", {}, html("i", { class: tone }), text)));

// A heading that begins with ">" marks a column of numbers.
function table(headings, rows) {
  const cell = (tag, content, column) => html(tag, headings[column][0] === ">" ? { class: "number" } : {}, content);
  return html("table", {},
    html("thead", {}, html("tr", {}, headings.map((text, column) => cell("th", text.replace(/^>/, ""), column)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map((content, column) => cell("td", content, column))))));
}

function timeAxis(from, until, x, height) {
  const wanted = (until - from) * 110 / (x(until) - x(from));
  const step = [60, 300, 900, 1800, 3600, 7200, 21600, 43200, 86400].find((each) => each >= wanted) ??
    86400 * Math.ceil(wanted / 86400);
  const zone = from < 10 * YEAR ? 0 : 60 * new Date(from * 1000).getTimezoneOffset();
  const marks = [];
  for (let time = Math.ceil((from - zone) / step) * step + zone; x(time) < x(until) - 25; time += step) {
    const text = moment(time);
    marks.push(svg("line", { x1: x(time), x2: x(time), y1: 0, y2: height + 3 }),
      svg("text", { x: x(time), y: height + 14, "text-anchor": "middle" }, step < 86400 ? text : text.replace(/,? \d\d:\d\d$/, "") || "today"));
  }
  return marks;
}

// Gives each block the lowest bands of its node that are free for all of its time.
function stack(blocks) {
  const placed = [];
  for (const block of [...blocks].sort((a, b) => a.start - b.start || b.end - a.end)) {
    const taken = placed.filter((other) => other.block.end > block.start && other.block.kind !== "reservation");
    let left = block.share;
    let top = 0;
    for (const other of [...taken.sort((a, b) => a.top - b.top), { top: 1, height: 0 }]) {
      const height = Math.min(other.top - top, left);
      if (height > 1e-6) {
        placed.push({ block, top, height });
        left -= height;
      }
      top = Math.max(top, other.top + other.height);
    }
  }
  return placed;
}

// A shade from the job's label, so that neighbouring jobs of one colour can be told apart.
const shadeOf = (label) => 1 - 0.11 * ([...label].reduce((sum, letter) => (sum * 7 + letter.codePointAt(0)) % 1009, 0) % 4);

const BLOCK_KINDS = [
  ["running", "running"], ["backfilled", "started ahead of an older job"], ["reserved", "start reserved"],
  ["forecast", "start forecast"], ["reservation", "reservation or lease"],
];

// A row for each node, in which a block is as high as its part of the CPUs.
function timeline({ from, until, rows, left_out: leftOut }, width, now) {
  if (rows.length === 0) return [note("Nothing runs or is planned.")];
  const margin = rows.length > 1 ? 8 + 6.2 * Math.max(...rows.map((row) => row.node.length)) : 0;
  const pitch = Math.max(4, Math.floor((rows.length > 30 ? 480 : 320) / rows.length));
  const inner = pitch > 8 ? pitch - 2 : pitch;  // Thin rows touch, so that a wide job is one shape.
  const height = pitch * rows.length;
  const x = (time) => margin + (width - margin) * (Math.max(time, from) - from) / (until - from);
  const chart = svg("svg", { width, height: height + 18, role: "img", "aria-label": "Jobs on nodes over time" });
  rows.forEach((row, index) => chart.append(svg("rect", { class: "empty", x: margin, y: index * pitch, width: width - margin, height: inner })));
  chart.append(...timeAxis(from, until, x, height));
  rows.forEach((row, index) => {
    if (margin > 0 && index % Math.ceil(11 / pitch) === 0) chart.append(svg("text", { y: index * pitch + Math.max(inner / 2 + 4, 8) }, row.node));
    for (const { block, top, height: part } of stack(row.blocks)) {
      const box = { x: x(block.start), y: index * pitch + top * inner, width: Math.max(x(block.end) - x(block.start) - 1, 1), height: part * inner };
      chart.append(svg("rect", { class: `block ${block.kind}`, "fill-opacity": shadeOf(block.label), ...box }, svg("title", {}, `${block.label}: ${block.about}\n${row.node}, from ${moment(block.start)}`)));
      if (box.height >= 10 && box.width > 8 + 6.5 * block.label.length) {
        chart.append(svg("text", { class: `label ${block.kind}`, x: box.x + 4, y: box.y + box.height / 2 + 3.5 }, block.label));
      }
    }
  });
  if (now) chart.append(svg("line", { class: "now", x1: x(now), x2: x(now), y1: 0, y2: height + 3 }));
  const kinds = BLOCK_KINDS.filter(([kind]) => rows.some((row) => row.blocks.some((block) => block.kind === kind)));
  return [chart, legend([...kinds, ["empty", "free CPUs: the holes that backfill may fill"]]), ...(leftOut > 0 ? [note(`${count(leftOut)} more blocks are left out.`)] : [])];
}

const SERIES = [
  ["utilisation", "CPU utilisation", (value) => `${Math.round(value)}%`],
  ["waiting", "Jobs waiting", (value) => (value < 10 ? String(+value.toFixed(1)) : count(value))],
  ["wait", "Mean wait of jobs that started", span],
];

// Fills `parent` with a chart of each figure, and a line in each for every series.
function drawSeries(parent, all, titles = []) {
  parent.replaceChildren(...SERIES.map(([, title]) => html("section", {}, html("h2", {}, title))));
  SERIES.forEach(([key, title, show], index) => {
    const section = parent.children[index];
    const [width, height, margin] = [section.firstChild.clientWidth, 110, 48];
    const { from, step } = all[0];
    const until = from + step * all[0][key].length;
    const most = key === "utilisation" ? 100 : 2 * Math.ceil(Math.max(1, ...all.flatMap((series) => series[key])) / 2);
    const x = (time) => margin + (width - margin) * (time - from) / (until - from);
    const y = (value) => height - (height - 8) * Math.min(value / most, 1);
    const tones = ["first", "second"];
    section.append(svg("svg", { width, height: height + 18, role: "img", "aria-label": title }, timeAxis(from, until, x, height),
      [0, most / 2, most].map((value) => [svg("line", { x1: margin, x2: width, y1: y(value), y2: y(value) }),
        svg("text", { x: margin - 5, y: y(value) + 3, "text-anchor": "end" }, show(value))]),
      all.map((series, side) => svg("polyline", {
        class: tones[side], points: series[key].map((value, i) => `${x(from + (i + 0.5) * step)},${y(value)}`).join(" "),
      }))), legend(titles.map((text, side) => [tones[side], text])));
  });
}
