import { Chart, literal, local } from "../chart.js";
import { fill, html } from "../dom.js";
import { duration, metres, plural, when } from "../format.js";
import { StreetMap } from "../map.js";
import { badge, card, choice, empty, legend, select, tallCard } from "../parts.js";

const WINDOWS = [
  ["6h", "6 hours"],
  ["12h", "12 hours"],
  ["1d", "day"],
  ["7d", "week"],
  ["30d", "30 days"],
];
const LABELLED = 8;

const nameOf = (event) => event.keywords.slice(0, 3).join(", ");

export default function events(view) {
  const list = html(".scroll");
  const [map, timeline] = [
    new StreetMap(view, "Local events"),
    new Chart("When each event ran, and its size", view.signal),
  ];
  let answer, chosen;

  const refresh = view.repeat(3000, async () => {
    answer = await view.ask({ window: span.value });
    draw();
  });
  const span = select(WINDOWS, "12h", refresh);

  function draw() {
    const found = answer.events;
    const event = found.find((one) => one.event === chosen) ?? found[0];
    const toneOf = (one) => (one === event ? "accent" : one.open ? "bad" : "muted");
    const choose = (one) => () => {
      chosen = one.event;
      draw();
      list.querySelector('[aria-pressed="true"]').scrollIntoView({ block: "nearest" });
    };
    const none = answer.warming_up
      ? empty(
          "Learning what is usual here",
          `Events are raised once the topic ${view.site.topics.tweets} has given enough history.`,
        )
      : empty("Nothing out of the ordinary", "No event falls within this time.");
    fill(list, event ? found.map((one) => eventRow(one, one === event, choose(one))) : none);
    const located = found
      .filter((one) => one.lat != null)
      .sort((a, b) => (a === event) - (b === event) || Date.parse(a.start) - Date.parse(b.start));
    map.show(
      located.flatMap((one, at) => marksOf(one, toneOf(one), at >= located.length - LABELLED, choose(one))),
    );
    timeline.draw((colour) =>
      lollipops(found, (one) => colour(toneOf(one).replace("muted", "soft")), colour),
    );
  }

  return [
    html(
      ".split.screenful",
      card("Latest first", html("label.inline", "In the last", span), list),
      html(
        ".stack",
        tallCard("Where", legend({ Chosen: "accent", "Going on": "bad", Ended: "muted" }), map.element),
        card("When", "Posts about each event", timeline.element),
      ),
    ),
  ];
}

function eventRow(event, chosen, choose) {
  const lasted = duration((Date.parse(event.last) - Date.parse(event.start)) / 1000);
  const reach = event.radius == null ? "not local" : `within ${metres(event.radius)}`;
  return choice(
    chosen,
    choose,
    html("span.line", html("strong.cut", nameOf(event)), event.open && badge("going on", "bad")),
    html("span", event.headline),
    html("span.soft", `${when(event.start)} · ${plural(event.size, "post")} in ${lasted} · ${reach}`),
  );
}

function marksOf(event, tone, labelled, onclick) {
  const { lat, lon, radius, headline: title } = event;
  return [
    { lat, lon, tone, title, onclick, radius, size: 9, halo: true },
    { lat, lon, tone, title, onclick, size: 5, label: labelled && nameOf(event) },
  ];
}

/** A bar from each event's first post to its last, as high as the event is large. */
function lollipops(found, colourOf, colour) {
  const spans = found.map((event) => ({
    type: "line",
    x0: local(event.start),
    x1: local(event.last),
    y0: event.size,
    y1: event.size,
    line: { color: colourOf(event), width: 3 },
  }));
  const stems = spans.map((span) => ({ ...span, x1: span.x0, y0: 0, line: { ...span.line, width: 1 } }));
  const heads = {
    x: found.map((event) => local(event.start)),
    y: found.map((event) => event.size),
    text: found.map((event) => literal(nameOf(event))),
    mode: "markers",
    marker: { color: found.map(colourOf), size: 9, line: { color: colour("card"), width: 1 } },
    hovertemplate: "<b>%{text}</b><br>%{y} posts from %{x|%H:%M}<extra></extra>",
  };
  const visible = found.length > 0;
  const layout = {
    xaxis: { type: "date", showgrid: false, visible },
    yaxis: { rangemode: "tozero", nticks: 4, visible },
    shapes: [...stems, ...spans],
    annotations: [{ text: "No events", visible: !visible, xref: "paper", yref: "paper", showarrow: false }],
  };
  return { data: [heads], layout };
}
