// A pipeline of one's own: its table and its results, as JSON.

import { get } from "../api.js";
import { fill, html } from "../dom.js";
import { plural, when } from "../format.js";
import { card, empty, table } from "../parts.js";

const json = (value) => html("code", JSON.stringify(value));

export default function other(view) {
  const [entries, total, results] = [html(".scroll"), html("span"), html(".scroll")];
  const regional = view.site.regional.includes(view.name);

  view.repeat(3000, async () => {
    const page = await get(`api/${view.name}/table`, { prefix: regional ? `${view.region}/` : "" });
    const rows = page.rows.map(({ key, value }) => [key, json(value)]);
    fill(total, plural(page.total, "row"));
    fill(
      entries,
      rows.length
        ? table({ Key: "text", Value: "text" }, rows)
        : empty("Nothing yet", "This shows the model's table."),
    );
  });

  view.follow({ key: regional ? view.region : null }, 50, (found) => {
    const rows = found.map(({ time, id, ...rest }) => [time && when(time), json(rest)]);
    fill(
      results,
      rows.length
        ? table({ Time: "when", Result: "text" }, rows)
        : empty("No results yet", "They appear as they are committed."),
    );
  });

  return [
    html(".halves.screenful", card("What is current", total, entries), card("Latest results", null, results)),
  ];
}
