// What the pages' charts share.

export const number = (value) => value.toLocaleString("en");
export const outlinesFrom = (url) => fetch(url).then((reply) => reply.json()).then((shapes) => echarts.registerMap("US", shapes));

// A canvas cannot read the page's variables.
export function colour(name) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${name})`;
  const found = getComputedStyle(probe).color;
  probe.remove();
  return found;
}

const labels = (more) => ({ color: colour("muted"), hideOverlap: true, ...more });
const amounts = () => ({ type: "value", minInterval: 1, splitNumber: 3, axisLabel: labels(), splitLine: { lineStyle: { color: colour("line") } } });
const names = (rows, more) => ({
  type: "category",
  data: rows.map(({ name }) => name),
  axisLabel: labels(more),
  axisLine: { lineStyle: { color: colour("line") } },
});

function series(rows, titles, more) {
  return titles.map((name, at) => ({ name, type: "bar", stack: "all", barMaxWidth: 22, data: rows.map(({ values }) => values[at] || null), ...more }));
}

export const upright = (rows, titles) => ({ xAxis: names(rows), yAxis: amounts(), series: series(rows, titles) });
export const lying = (rows, titles) => ({
  xAxis: amounts(),
  yAxis: { ...names(rows, { width: 170, overflow: "truncate" }), inverse: true },
  series: series(rows, titles, { cursor: rows[0].href ? "pointer" : "default" }),
});
export const line = (rows, [name]) => ({
  xAxis: { ...names(rows), boundaryGap: false },
  yAxis: amounts(),
  series: [{ name, type: "line", showSymbol: false, areaStyle: { opacity: 0.12 }, data: rows.map(({ values }) => values[0]) }],
});

export function map(rows, write = number, text = [number(rows[0].values[0]), "1"]) {
  const fill = { areaColor: colour("sunken"), borderColor: colour("edge"), borderWidth: 0.4 };
  return {
    tooltip: { trigger: "item", formatter: ({ name, data }) => (data?.title ? `${data.title}: ${write(data.value)}` : `${name}: none`) },
    visualMap: {
      min: 0,
      max: rows[0].values[0],
      text,
      orient: "horizontal",
      itemWidth: 8,
      itemHeight: 90,
      right: 0,
      bottom: 0,
      textStyle: labels(),
      inRange: { color: [colour("accent-wash"), colour("accent")] },
    },
    series: [
      {
        type: "map",
        map: "US",
        // The outlines are already projected.
        projection: { project: (point) => point, unproject: (point) => point },
        left: 0, right: 0, top: 4, bottom: 22,
        preserveAspect: true,
        selectedMode: false,
        showLegendSymbol: false,
        itemStyle: fill,
        emphasis: { label: { show: false }, itemStyle: { areaColor: colour("warn-wash") } },
        data: rows.map(({ id, name, values }) => ({ name: id, title: name, value: values[0] })),
      },
    ],
  };
}

export function open(canvas) {
  const chart = echarts.init(canvas);
  // A map that is given no room throws.
  new ResizeObserver(() => canvas.clientWidth && canvas.clientHeight > 50 && chart.resize()).observe(canvas);
  return chart;
}

export const base = (canvas, series, tooltip) => ({
  animation: false,
  color: [colour("accent"), colour("bad")],
  textStyle: { fontFamily: getComputedStyle(canvas).fontFamily },
  grid: { left: 4, right: 16, top: 12, bottom: series > 1 ? 30 : 4, outerBoundsMode: "same" },
  legend: { show: series > 1, bottom: 0, itemWidth: 10, itemHeight: 10, textStyle: labels() },
  // As HTML, it would need inline styles, and would read names as markup.
  tooltip: { renderMode: "richText", confine: true, trigger: "axis", valueFormatter: (value) => number(value || 0), ...tooltip },
});
