import { current } from "../api.js";
import { fill, html } from "../dom.js";
import { metres, percent } from "../format.js";
import { StreetMap, placeFrom, placeText } from "../map.js";
import { badge, card, empty, field, legend } from "../parts.js";

const SUGGESTIONS = 8;
const SIMULATED_USER = "ada.abara";

export default function places(view) {
  const list = html(".scroll");
  const user = html("input", {
    maxlength: 256,
    placeholder: "A newcomer",
    value: view.parameters.user ?? (view.site.simulated && SIMULATED_USER),
  });
  const newOnly = html("input", { type: "checkbox" });
  let [here, popular, suggested] = [placeFrom(view.parameters.at), [], []];
  const map = new StreetMap(view, "Pick where you are", (place) => {
    here = place;
    change();
  });

  function change() {
    view.remember({ at: placeText(here), user: user.value.trim() });
    drawMap();
    suggest();
  }

  function drawMap() {
    const most = Math.max(...popular.map((place) => place.visits));
    const mark = ({ lat, lon, name, venue, category }) => ({
      lat,
      lon,
      title: `${name ?? venue}, ${category}`,
    });
    map.show([
      ...popular.map((place) => ({
        ...mark(place),
        size: 3 + 9 * Math.sqrt(place.visits / most),
        halo: true,
        tone: "warn",
      })),
      ...suggested
        .map((place, at) => ({
          ...mark(place),
          size: 11,
          tone: "accent",
          sign: at + 1,
          label: place.name ?? place.venue,
        }))
        .reverse(),
      here && { ...here, size: 7, tone: "ink", label: "You" },
    ]);
  }

  let framed = false;
  const suggest = view.repeat(10_000, async () => {
    if (!here) return;
    suggested = (
      await view.ask({
        ...here,
        user: user.value.trim() || null,
        new_only: newOnly.checked,
        count: SUGGESTIONS,
      })
    ).places;
    fill(
      list,
      suggested.length
        ? suggested.map(suggestionRow)
        : empty("Nothing to suggest here", "Click nearer to where people check in."),
    );
    drawMap();
    if (!framed && suggested.length) map.focus([here, ...suggested]);
    framed ||= suggested.length > 0;
  });
  user.oninput = newOnly.onchange = change;

  view.repeat(5000, async () => {
    popular = (await current("places", view.region)).sort((a, b) => b.visits - a.visits);
    if (!here && popular.length) {
      here = { lat: popular[0].lat, lon: popular[0].lon };
      suggest();
    } else if (!here) {
      fill(
        list,
        empty(
          "No popular places yet",
          `Send check-ins with a user and a venue to the topic ${view.site.topics.checkins}.`,
        ),
      );
    }
    drawMap();
  });

  const fields = html(
    ".padded.form",
    field("User", user),
    html("label.inline", newOnly, "Only places that they have not been to"),
  );
  return [
    html(
      ".split.screenful",
      card("Suggestions", "Best first", fields, list),
      card("Click to move", legend({ Suggested: "accent", "Popular now": "warn" }), map.element),
    ),
  ];
}

function suggestionRow({ name, venue, category, distance, liking, why, description }, at) {
  return html(
    ".item.suggestion",
    html(
      ".line",
      html("strong.cut", html("span.rank", at + 1), name ?? venue),
      html("span.soft", metres(distance)),
    ),
    html(
      ".wrap",
      badge(category),
      liking != null && badge(`${percent(liking)} likely to please`, liking >= 0.5 ? "good" : "muted"),
    ),
    html("p.sentence", why),
    description && html("p.soft.excerpt", { title: description }, description),
  );
}
