// One sensor: its readings, fills and faults, and the fan of its forecast.

import { Chart, local } from "../chart.js";
import { fill, html } from "../dom.js";
import { duration, percent, reading, when } from "../format.js";
import { badge, empty, figures, legend, tallCard } from "../parts.js";

const KEPT_READINGS = 120;
const MARKS = 200;

export function sensorDetail(view) {
  const [title, summary] = [html("span.wrap", "Forecast"), html(".padded")];
  const chart = new Chart("The sensor's readings and its forecast", view.signal);
  let chosen, following, readings, marks;

  function showNothing(...message) {
    fill(title, chosen ?? "Forecast");
    fill(summary, empty(...message));
    chart.element.hidden = true;
  }

  const refresh = view.repeat(1000, async () => {
    const sensor = chosen;
    if (sensor === undefined)
      return showNothing("No sensor is chosen", "A forecast follows from a sensor's first reading.");
    const answer = await view
      .ask({ sensor })
      .catch((error) => (error.status === 422 ? { error } : Promise.reject(error)));
    if (sensor !== chosen) return;
    if (answer.error) return showNothing("No forecast", answer.error.message);
    answer.history.times.forEach((time, at) => readings.set(Date.parse(time), answer.history.values[at]));
    readings = new Map([...readings].sort(([a], [b]) => a - b).slice(-KEPT_READINGS));
    fill(
      title,
      sensor,
      answer.fault && badge(answer.fault, "bad"),
      answer.alerts.map((rule) => badge(rule, "warn")),
    );
    fill(summary, figures(keyFigures(answer)));
    chart.element.hidden = false;
    const [past, marked] = [[...readings], marks];
    chart.draw((colour) => fan(answer, past, marked, colour));
  });

  function show(sensor) {
    following?.abort();
    [chosen, following, readings, marks] = [sensor, new AbortController(), new Map(), []];
    const until = AbortSignal.any([following.signal, view.signal]);
    view.follow({ key: sensor, type: "fill,fault" }, MARKS, (found) => (marks = found), until);
    refresh();
  }

  const tones = { Readings: "ink", "Forecast and 90% interval": "accent", Fills: "warn", Faults: "bad" };
  return { show, element: tallCard(title, legend(tones), summary, chart.element) };
}

function keyFigures({ time, value, step, values, low, high, states, thresholds }) {
  const chances = states.at(-1);
  const state = chances.indexOf(Math.max(...chances));
  const [from, to] = [thresholds[state - 1], thresholds[state]].map(
    (border) => border != null && reading(border),
  );
  const range = from && to ? `${from} to ${to}` : from ? `above ${from}` : `below ${to}`;
  return {
    [`Read at ${when(time)}`]: reading(value),
    [step ? `In ${duration(step)}` : "Next"]: reading(values[0]),
    "90% interval": `${reading(low[0])} to ${reading(high[0])}`,
    [step ? `Likeliest state in ${duration(step * values.length)}` : "Likeliest state"]:
      `${range} (${percent(chances[state])})`,
  };
}

function fan({ time, value, step, values, low, high }, readings, marks, colour) {
  const [first, now] = [readings[0]?.[0], Date.parse(time)];
  const ahead = [now, ...values.map((_, at) => now + (at + 1) * (step || 1) * 1000)].map(local);
  const [fills, faults] = ["fill", "fault"].map((type) =>
    marks.filter((mark) => mark.type === type && Date.parse(mark.time) >= first),
  );
  // A null breaks the line where readings are missing.
  const broken = readings.flatMap((one, at) =>
    at && one[0] - readings[at - 1][0] > 1500 * step ? [[one[0], null], one] : [one],
  );
  const edge = { x: ahead, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const upright = (x, line) => ({
    type: "line",
    x0: x,
    x1: x,
    yref: "paper",
    y0: 0,
    y1: 1,
    line,
    layer: "below",
  });
  const data = [
    { ...edge, y: [value, ...low] },
    { ...edge, y: [value, ...high], fill: "tonexty", fillcolor: colour("accent", 0.18) },
    {
      name: "forecast",
      x: ahead,
      y: [value, ...values],
      text: ["", ...values.map((_, at) => ` (${reading(low[at])} to ${reading(high[at])})`)],
      mode: "lines",
      line: { color: colour("accent"), width: 2.5 },
      hovertemplate: "%{x|%X}  <b>%{y}</b>%{text}<extra></extra>",
    },
    {
      name: "readings",
      x: broken.map(([at]) => local(at)),
      y: broken.map(([, read]) => read),
      mode: "lines+markers",
      line: { color: colour("ink"), width: 1.5 },
      marker: { size: 4 },
      hovertemplate: "%{x|%X}  <b>%{y}</b><extra></extra>",
    },
    {
      name: "fills",
      x: fills.map((one) => local(one.time)),
      y: fills.map((one) => one.value),
      error_y: {
        array: fills.map((one) => one.high - one.value),
        arrayminus: fills.map((one) => one.value - one.low),
        color: colour("warn", 0.4),
        width: 0,
      },
      mode: "markers",
      marker: { color: colour("warn"), size: 7, symbol: "diamond" },
      hovertemplate: "%{x|%X}  filled with <b>%{y}</b><extra></extra>",
    },
  ];
  const layout = {
    xaxis: { type: "date", showgrid: false, tickangle: 0 },
    shapes: [
      upright(local(now), { color: colour("soft", 0.6), width: 1, dash: "dot" }),
      ...faults.map((one) => upright(local(one.time), { color: colour("bad", 0.3), width: 6 })),
    ],
    annotations: faults.map((one) => ({
      x: local(one.time),
      y: 1,
      yref: "paper",
      xanchor: "right",
      xshift: -4,
      yanchor: "top",
      text: one.kind,
      showarrow: false,
      font: { color: colour("bad") },
    })),
  };
  return { data, layout };
}
