import { current } from "../api.js";
import { fill, html } from "../dom.js";
import { duration, percent, plural } from "../format.js";
import { StreetMap, placeFrom, placeText } from "../map.js";
import { card, empty, field, legend, meter, select, table, tallCard } from "../parts.js";

const MINUTES = [2, 5, 8, 12, 20].map((minutes) => [`${minutes}m`, `${minutes} min`]);
const TRIPS = 40;

const endsOf = (trip) => [
  { lat: trip.from_lat, lon: trip.from_lon },
  { lat: trip.to_lat, lon: trip.to_lon },
];

export default function rideshare(view) {
  const [verdict, busiest] = [html(".advice", { "aria-live": "polite" }), html(".scroll")];
  let [from, to] = [view.parameters.from, view.parameters.to].map(placeFrom);
  let [busy, trips, spots] = [[], [], []];
  const map = new StreetMap(view, "Pick where you are, and then where you are going", (place) =>
    from && !to ? plan(from, place) : plan(place),
  );

  function plan(...ends) {
    [[from, to], spots] = [ends, []];
    view.remember({ from: placeText(from), to: placeText(to) });
    drawMap();
    advise();
  }

  function drawMap() {
    const most = Math.max(...busy.map((place) => place.pickups));
    map.show([
      ...(from ? [] : trips.map((trip) => ({ path: endsOf(trip), tone: "accent", style: "faint" }))),
      ...busy.map(({ lat, lon, pickups }) => ({
        lat,
        lon,
        size: 3 + 17 * Math.sqrt(pickups / most),
        halo: true,
        tone: "warn",
        title: plural(pickups, "pick-up"),
      })),
      spots[0] && { path: [from, spots[0]], tone: "ink", style: "dashed" },
      spots[0] && { path: [spots[0], to], tone: "accent" },
      from && { ...from, size: 7, tone: "ink", label: "You" },
      to && { ...to, size: 7, tone: "series-2", label: "Destination" },
      ...spots
        .map(({ lat, lon, probability }, at) => ({
          lat,
          lon,
          size: 11,
          tone: "accent",
          sign: at + 1,
          label: percent(probability),
        }))
        .reverse(),
    ]);
  }

  const advise = view.repeat(10_000, async () => {
    if (!from) return fill(verdict, empty("Click where you are", "Then click where you are going."));
    if (!to)
      return fill(
        verdict,
        empty("Now click where you are going", "Or move the map with the arrow keys and press Enter."),
      );
    const [start, end] = [from, to];
    if (!spots.length) fill(verdict, empty("Looking for spots"));
    const limits = { walk_start: walk.value, walk_end: walk.value, wait: wait.value };
    const advice = await view.ask({
      from_lat: from.lat,
      from_lon: from.lon,
      to_lat: to.lat,
      to_lon: to.lon,
      ...limits,
    });
    if (start !== from || end !== to) return;
    if (!spots.length) map.focus([from, to, ...advice.spots]);
    spots = advice.spots;
    fill(verdict, headline(advice), spots.map(spotRow));
    drawMap();
  });
  const [walk, wait] = [select(MINUTES, "8m", advise), select(MINUTES, "8m", advise)];

  view.repeat(5000, async () => {
    busy = (await current("rideshare", view.region)).sort((a, b) => b.pickups - a.pickups);
    const rows = busy.slice(0, 20).map((place) => [place.street ?? placeText(place), place.pickups]);
    const none = empty("No pick-ups yet", `Send taxis' positions to the topic ${view.site.topics.gps}.`);
    fill(busiest, rows.length ? table({ Place: "text", "Pick-ups": "number" }, rows) : none);
    drawMap();
  });

  const example = html(
    "button.quiet",
    { type: "button", disabled: true, onclick: () => plan(...endsOf(trips[0])) },
    "Try the latest trip",
  );
  view.follow({ key: view.region, type: "trip" }, TRIPS, (found) => {
    trips = found;
    example.disabled = !trips.length;
    drawMap();
  });

  const fields = html(".padded.fields", field("Longest walk", walk), field("Longest wait", wait));
  return [
    html(
      ".split.screenful",
      html(
        ".stack",
        card("Your ride", example, fields, verdict),
        tallCard("Busiest in the last hour", null, busiest),
      ),
      card(
        "Where to wait",
        legend({ "Pick-ups in the last hour": "warn", "Trips and spots": "accent" }),
        map.element,
      ),
    ),
  ];
}

function headline({ should_wait, spots: [best] }) {
  const [tone, text] = should_wait ? ["good", "Worth waiting"] : ["warn", "Take your own taxi"];
  return html(
    ".item",
    html(`p.verdict.${tone}`, text),
    html("p.soft", `The best chance of a shared ride is ${percent(best.probability)}.`),
  );
}

function spotRow({ street, walk, probability, expected_wait, ...place }, at) {
  const name = walk ? (street ?? placeText(place)) : "Stay where you are";
  return html(
    ".item.spot",
    html(
      ".line",
      html("strong.cut", html("span.rank", at + 1), name),
      html("strong.number", percent(probability)),
    ),
    meter(probability),
    html("p.soft", walk > 0 && `Walk ${duration(walk)} · `, `Expect to wait ${duration(expected_wait)}`),
  );
}
