// Draws the trend and the map. Choosing a bar or a state narrows the page to it.

const { base, colour, map, open, outlinesFrom, upright } = await import(document.querySelector("[data-charts]").dataset.charts);

function rangeOf(period) {
  const [year, month, day] = period.split("-");
  const last = new Date(Date.UTC(year, month ?? 12, 0)).toISOString().slice(0, 10);
  return day ? { start: period, end: period } : { start: `${year}-${month ?? "01"}-01`, end: last };
}

async function show(card) {
  const { rows: from, here, order, map: shapes } = card.dataset;
  const [canvas, instead] = card.querySelector(".plot").children;
  const isMap = card.id === "map";
  const style = order === "cost" ? { style: "currency", currency: "USD" } : {};
  const write = (value, more) => (value || 0).toLocaleString("en", { ...style, ...more });
  const brief = (value) => write(value, { notation: "compact", minimumFractionDigits: 0, maximumFractionDigits: 1 });
  const [reply] = await Promise.all([fetch(from), isMap && outlinesFrom(shapes)]);
  const rows = (reply.ok ? await reply.json() : [])
    .filter(([id]) => id !== "-")
    .map(([id, name, claims, cost]) => ({ id, name: name || id, values: [order === "cost" ? cost : claims] }));
  card.removeAttribute("aria-busy");
  instead.textContent = reply.ok ? `None of these has a ${isMap ? "state" : "date"}` : "This cannot be read just now";
  if (!(instead.hidden = rows.length > 0)) return;
  const chart = open(canvas);

  function draw() {
    const { tooltip, ...options } = isMap ? map(rows, write, [brief(rows[0].values[0]), "0"]) : upright(rows, [order === "cost" ? "Cost" : "Volume"]);
    if (!isMap) options.yAxis.axisLabel.formatter = brief;
    if (!isMap) Object.assign(options.series[0], { barMaxWidth: 36, color: colour("accent") });
    chart.setOption({ ...base(canvas, 1, { valueFormatter: (value) => write(value), ...tooltip }), ...options });
  }

  draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  chart.on("click", ({ name }) => {
    const target = new URL(here, location.origin);
    for (const [field, value] of Object.entries(isMap ? { state: name } : rangeOf(name))) target.searchParams.set(field, value);
    location.assign(target);
  });
}

document.querySelectorAll(".chart").forEach(show);
