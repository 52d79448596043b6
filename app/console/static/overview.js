// Draws each chart as its data arrives over the socket, with the same figures in a table.

const page = document.getElementById("overview").dataset;
const { base, line, lying, map, number, open, outlinesFrom, upright } = await import(page.charts);
const search = (facet, value) => `/?${new URLSearchParams({ [facet]: value })}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const outlines = outlinesFrom(page.map);

const shares = (facet) => (data) =>
  data.filter(([, , count]) => count).map(([id, name, count]) => ({ id, name, values: [count], href: search(facet, id) }));
const counts = (data) => data.map(([name, ...values]) => ({ name, values }));

// For each chart: its rows, how they are drawn, and what is said if they hold nothing.
const CHARTS = {
  states: [shares("state"), (rows) => map(rows), "No practitioner has an address yet"],
  specialties: [shares("specialty"), lying, "No practitioner has a specialty yet"],
  daily: [counts, upright, "Nothing came in this time"],
  sources: [(data) => counts(data).map((row) => ({ ...row, href: `/sources/${row.name}` })), lying, "Nothing came today or yesterday"],
  throughput: [(data) => counts(data.map(([at, rate]) => [at.slice(11, 19), rate])), line],
  lag: [(data) => counts(Object.entries(data)), lying, "Nothing is waiting"],
};
const FIGURES = {
  census: { practitioners: (data) => data.practitioners, records: (data) => data.records },
  throughput: { throughput: (data) => data.at(-1)?.[1] },
  lag: { lag: (data) => sum(Object.values(data)) },
  dead_letters: { dead_letters: (data) => data },
  reviews: { reviews: (data) => data },
};
const latest = new Map();

function tabulate(body, rows) {
  body.replaceChildren();
  for (const { name, values, href } of rows) {
    const row = body.insertRow();
    row.insertCell().append(href ? Object.assign(document.createElement("a"), { href, textContent: name }) : name);
    for (const value of values) Object.assign(row.insertCell(), { className: "number", textContent: number(value) });
  }
}

async function draw(name) {
  if (name === "states") await outlines;
  const [rowsOf, optionsOf, nothing] = CHARTS[name];
  const card = document.getElementById(name);
  const [canvas, instead] = card.querySelector(".plot").children;
  const data = latest.get(name);
  const rows = data === null ? [] : rowsOf(data);
  if (!card.querySelector("tbody :focus")) tabulate(card.querySelector("tbody"), rows);
  instead.hidden = rows.some(({ values }) => !nothing || sum(values));
  instead.textContent = data === null ? "This cannot be read just now" : (nothing ?? "Measuring…");
  card.removeAttribute("aria-busy");
  if (!instead.hidden) return;
  const titles = [...card.querySelectorAll("th.number")].map((cell) => cell.textContent);
  const { tooltip, ...options } = optionsOf(rows, titles);
  const chart = echarts.getInstanceByDom(canvas) ?? open(canvas);
  chart.setOption({ ...base(canvas, titles.length, tooltip), ...options });
  chart.off("click").on("click", ({ name: chosen, dataIndex }) => {
    const href = name === "states" ? search("state", chosen) : rows[dataIndex].href;
    if (href) location.assign(href);
  });
}

function receive({ chart, data }) {
  latest.set(chart, data);
  for (const [name, read] of Object.entries(FIGURES[chart] ?? {})) {
    const value = data === null ? undefined : read(data);
    document.getElementById(`${name}-now`).textContent = value === undefined ? "–" : number(value);
  }
  if (chart in CHARTS) draw(chart);
}

function say(state, kind) {
  Object.assign(document.getElementById("connection"), { textContent: state, className: `badge ${kind}` });
  document.body.classList.toggle("stale", kind !== "good");
}

function connect(tries = 0) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/overview/live?days=${page.days}`);
  socket.onmessage = ({ data }) => {
    if (tries >= 0) say("live", "good");
    tries = -1;
    receive(JSON.parse(data));
  };
  socket.onclose = ({ code }) => {
    if (code === 4401) return location.reload();
    if (code === 4403) return say("refused: reload the page", "bad");
    say(code === 4503 ? "the server is busy: trying again" : "reconnecting", "warn");
    setTimeout(connect, Math.min(1000 * 2 ** tries, 15_000) * (1 + Math.random()), tries + 1);
  };
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => Object.keys(CHARTS).filter((name) => latest.has(name)).forEach(draw));
connect();
