// The dashboard: asks for the cluster every few seconds, and draws it.
const view = { partition: decodeURIComponent(location.hash.slice(1)), offset: 0, page: 0, open: undefined, why: null };

async function ask(path, parameters) {
  const answer = await fetch(`api/${path}?${new URLSearchParams(parameters)}`);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

const RESOURCES = [["cpus", "CPUs", count], ["memory", "Memory", size], ["gpus", "GPUs", count]];
const describeUse = (gauges) =>
  RESOURCES.flatMap(([, name, show], i) => (gauges[i][1] > 0 ? [`${name} ${show(gauges[i][0])} of ${show(gauges[i][1])}`] : [])).join(", ");

function drawTiles({ totals, running, waiting }) {
  const tile = (name, figure, ...rest) => html("div", { class: "tile" }, html("span", { class: "note" }, name), html("b", {}, figure), rest);
  byId("tiles").replaceChildren(tile("Running", count(running)), tile("Waiting", count(waiting)),
    ...RESOURCES.flatMap(([tone, name, show], i) => {
      const [used, total] = totals[i];
      return total > 0 ? [tile(`${name}: ${show(used)} of ${show(total)}`, percent(used / total), meter(used / total, tone))] : [];
    }));
}

// A few paths for all the nodes, since there may be ten thousand.
function nodeMap(nodes, width) {
  const named = nodes.length <= 200;
  const across = named ? Math.max(56, 8 + 6.2 * Math.max(...nodes.map(([name]) => name.length))) : nodes.length <= 2000 ? 18 : 9;
  const [bar, gap, head] = named ? [5, 8, 13] : [2, 2, 0];
  const down = head + 3 * (bar + 1) + gap;
  const columns = Math.max(1, Math.floor(width / across));
  const paths = { empty: "", cpus: "", memory: "", gpus: "", down: "" };
  const names = [];
  nodes.forEach(([name, state, , gauges], index) => {
    const [x, y] = [across * (index % columns), down * Math.floor(index / columns)];
    const box = (line, part) => `M${x} ${y + head + line * (bar + 1)}h${(across - gap) * part}v${bar}H${x}z`;
    gauges.forEach(([used, total], line) => {
      if (total === 0) return;
      paths[/down|drain|\*/.test(state) ? "down" : "empty"] += box(line, 1);
      if (used > 0) paths[RESOURCES[line][0]] += box(line, Math.min(used / total, 1));
    });
    if (named) names.push(svg("text", { x, y: y + 10 }, name));
  });
  const tip = svg("title");
  const layers = ["empty", "down", "cpus", "memory", "gpus"].map((tone) => svg("path", { class: tone, d: paths[tone] }));
  const map = svg("svg", { width, height: down * Math.ceil(nodes.length / columns) }, tip, layers, names);
  map.onmousemove = ({ offsetX, offsetY }) => {
    const node = nodes[Math.floor(offsetY / down) * columns + Math.min(Math.floor(offsetX / across), columns - 1)];
    tip.textContent = node ? `${node[0]}: ${node[1]} ${node[2]}\n${describeUse(node[3])}` : "";
  };
  return map;
}

function drawNodes({ nodes, partitions }) {
  const shown = partitions.filter(({ name, nodes: own }) => own.length > 0 && ["", name].includes(view.partition));
  const width = byId("nodes").clientWidth;
  const sharing = new Map();  // Partitions of the same nodes are drawn once.
  for (const partition of shown) sharing.set(String(partition.nodes), [...(sharing.get(String(partition.nodes)) ?? []), partition]);
  byId("nodes").replaceChildren(...[...sharing.values()].flatMap((group) => [
    html("h3", {}, group.map(({ name, state }) => (state === "UP" ? name : `${name} (${state})`)).join(", "),
      html("span", { class: "note" }, ` ${describeUse(group[0].totals)}`)),
    nodeMap(group[0].nodes.map((index) => nodes[index]), width),
  ]), shown.length > 0 ? legend([...RESOURCES, ["down", "out of service"]]) : note("No node is open to view."));
}

function drawTable(id, headings, rows, otherwise) {
  byId(id).replaceChildren(rows.length > 0 ? table(headings, rows) : note(otherwise));
}

function drawCluster(cluster) {
  document.title = `Weft: ${cluster.name}`;
  byId("name").textContent = cluster.name;
  const names = ["", ...cluster.partitions.map(({ name }) => name)];
  if (String(names) !== String([...byId("partition").options].map(({ value }) => value))) {
    byId("partition").replaceChildren(...names.map((value) => html("option", { value }, value || "All")));
  }
  byId("partition").value = view.partition;
  drawTiles(cluster);
  byId("plan").replaceChildren(...timeline(cluster.timeline, byId("plan").clientWidth, cluster.now));
  drawNodes(cluster);
  drawSeries(byId("series"), [cluster.series]);
  drawTable("shares", ["Account", ">Share", ">Use", ""], cluster.shares.map(({ account, depth, share, usage }) =>
    ["\u2003".repeat(depth - 1) + account, percent(share), percent(usage), [meter(share, "forecast"), meter(usage, "cpus")]]), "No account is open to view.");
  drawTable("balances", ["Account", ">Used", ">Of", ""], cluster.balances.map(({ account, unit, allowed, used }) =>
    [account, count(used), `${count(allowed)} ${unit}`, meter(used / allowed, used < allowed ? "memory" : "down")]), "No allocation is open to view.");
  drawTable("leases", ["Nodes", "User", "Since", "Comment"],
    cluster.leases.map(({ nodes, user, since, comment }) => [nodes, user, moment(since), comment]), "No lease is open to view.");
}

function whyRow(explanations, columns) {
  const lines = explanations.flatMap(({ findings }) => findings.flatMap(({ topic, text, time }, i) =>
    [html("dt", {}, findings[i - 1]?.topic === topic ? "" : topic), html("dd", { class: topic }, time ? `${text} ${moment(time)}` : text)]));
  return html("tr", { class: "why" }, html("td", { colspan: columns }, html("dl", {}, lines)));
}

// An explanation costs the controller more than a listing, so it is kept for a while.
async function explain({ job, state, reason }) {
  const key = [job, state, reason, Math.floor(Date.now() / 30000)].join();
  if (view.why?.key !== key) view.why = { key, answer: await ask("why", { job: job.replace(/%\d+/, "") }) };
  return view.why.answer;
}

let queueRequests = 0;

async function drawQueue() {
  const request = ++queueRequests;
  const { total, page, jobs } = await ask("queue", { partition: view.partition, search: byId("search").value, offset: view.offset });
  if (request !== queueRequests) return;
  if (jobs.length === 0 && view.offset > 0) return turnTo(0);
  view.page = page;
  if (view.open === undefined && jobs[0]?.state === "PENDING") view.open = jobs[0].id;
  const headings = ["Job", "Name", "User", "Partition", "State", ">CPUs", ">Memory", ">GPUs", ">Limit", "Start", "Where, or why not"];
  drawTable("queue", headings, jobs.map((job) => [job.job, job.name, job.user, job.partition, job.state.toLowerCase(), count(job.cpus),
    job.memory ? size(job.memory) : "", job.gpus || "", job.limit ? span(job.limit) : "none", job.start ? moment(job.start) : "", job.nodes || job.reason]),
  "No job is open to view.");
  byId("range").textContent = total > 0 ? `${count(view.offset + 1)} to ${count(view.offset + jobs.length)} of ${count(total)}. Choose a job to see why it waits.` : "";
  byId("previous").disabled = view.offset === 0;
  byId("next").disabled = view.offset + page >= total;
  const rows = [...byId("queue").querySelectorAll("tbody tr")];
  rows.forEach((row, index) => {
    build(row, { class: jobs[index].id === view.open ? "job open" : "job", tabindex: 0 }, []);
    row.onclick = () => {
      view.open = view.open === jobs[index].id ? null : jobs[index].id;
      attempt(drawQueue);
    };
    row.onkeydown = ({ key }) => key === "Enter" && row.onclick();
  });
  const open = jobs.findIndex(({ id }) => id === view.open);
  if (open >= 0) rows[open].after(whyRow(await explain(jobs[open]), headings.length));
}

function turnTo(offset) {
  view.offset = offset;
  return attempt(drawQueue);
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    build(byId("status"), { class: "lost" }, []).textContent = `Out of date: ${error.message}`;
  }
}

async function refresh() {
  const cluster = await ask("cluster", { partition: view.partition });
  drawCluster(cluster);
  build(byId("status"), { class: "" }, []).textContent = `As of ${new Date(cluster.now * 1000).toLocaleTimeString("en-GB")}`;
  await drawQueue();
}

async function keepFresh() {
  if (!document.hidden) await attempt(refresh);
  setTimeout(keepFresh, 3000);
}

byId("partition").onchange = ({ target }) => {
  location.hash = view.partition = target.value;
  view.offset = 0;
  attempt(refresh);
};
byId("search").oninput = () => turnTo(0);
byId("previous").onclick = () => turnTo(Math.max(view.offset - view.page, 0));
byId("next").onclick = () => turnTo(view.offset + view.page);
keepFresh();
