// The views, and their addresses. A pipeline of one's own gets the view `other`.

import { address } from "./api.js";
import colocation from "./views/colocation.js";
import events from "./views/events.js";
import hashtags from "./views/hashtags.js";
import other from "./views/other.js";
import overview from "./views/overview.js";
import places from "./views/places.js";
import rideshare from "./views/rideshare.js";
import sensors from "./views/sensors.js";

const VIEWS = new Map([
  ["overview", [overview, "Overview", "What flows through each pipeline, and what was turned away"]],
  ["sensors", [sensors, "Sensors", "Forecasts, filled gaps, faults and alerts"]],
  ["colocation", [colocation, "Co-location", "Kinds of place that are found together"]],
  ["hashtags", [hashtags, "Hashtags", "Tags for a post, and what people talk about"]],
  ["events", [events, "Events", "What is happening, from bursts of posts"]],
  ["rideshare", [rideshare, "Rideshare", "Whether and where to wait for a shared taxi"]],
  ["places", [places, "Places", "Where to go next, and why"]],
]);

export function describe(name) {
  const [draw, title, purpose] = VIEWS.get(name) ?? [other, name, "A pipeline of your own"];
  return { draw, title, purpose };
}

/** The view and its parameters, from an address such as #/sensors?sensor=pump. */
export function place() {
  const [path, query] = location.hash.split("?");
  return { name: path.slice(2) || "overview", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** The region carries over from one view to the next. */
export function link(name, parameters) {
  return address(`#/${name}`, { region: place().parameters.region, ...parameters });
}
