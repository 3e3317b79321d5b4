// The report of a replay, or of two side by side.
const { source, sides } = JSON.parse(byId("data").textContent);

const FIGURES = [
  ["Jobs", ({ jobs }) => count(jobs)],
  ["Mean wait", (each) => span(each.mean_wait_s)],
  ["99th percentile", (each) => span(each.p99_wait_s)],
  ["Longest wait", (each) => span(each.max_wait_s)],
  ["Slowdown", (each) => each.mean_bounded_slowdown.toFixed(1)],
  ["Utilisation", (each) => percent(each.utilisation)],
];

// A section for each side, filled once it has a width.
function addRow(title, draw) {
  for (const side of sides) {
    const heading = html("h2", {}, `${side.title}: ${title}`);
    byId("report").append(html("section", sides.length === 1 ? { class: "wide" } : {}, heading));
    heading.after(...draw(side, heading.clientWidth));
  }
}

function drawReport() {
  const headings = FIGURES.map(([name]) => `>${name}`);
  const row = (name, each) => [name, ...FIGURES.map(([, show]) => show(each))];
  const series = html("div", { class: "thirds wide" });
  byId("report").replaceChildren(html("section", { class: "wide" },
    table(["", ...headings, ">Skipped"], sides.map((side) => [...row(side.title, side), count(side.skipped)]))), series);
  drawSeries(series, sides.map((side) => side.series), sides.map((side) => side.title));
  addRow("the busiest stretch", (side, width) => timeline(side.timeline, width));
  for (const [key, name] of [["by_width", "CPUs"], ["by_partition", "partition"], ["by_user", "user"]]) {
    if (sides[0][key].length < 2) continue;
    addRow(`by ${name}`, (side) => [html("div", { class: "scroll" }, table(["", ...headings], side[key].slice(0, 15).map((each) => row(each.name, each))))]);
  }
}

byId("name").textContent = `replay of ${source}`;
window.onresize = drawReport;
drawReport();
