import { fill, html } from "../dom.js";
import { count, percent, plural, when } from "../format.js";
import { StreetMap } from "../map.js";
import { badge, card, choice, empty, field, meter, options, select, table, tallCard } from "../parts.js";

const LISTED = 20; // Only so many come with examples.
const EXAMPLES = 10;
const MEASURES = [
  ["", "As configured"],
  ["utility", "Utility ratio"],
  ["participation", "Participation index"],
];

const keyOf = (pattern) => JSON.stringify(pattern.categories);
const toneAt = (position) => `series-${position}`;

export default function colocation(view) {
  const [list, total, named, shares, changes] = [
    html(".scroll"),
    html("span"),
    html(".wrap"),
    html(".scroll.short"),
    html(".scroll.short"),
  ];
  const map = new StreetMap(view, "Examples of the chosen pattern");
  const seen = new Set();
  let answer, chosen;

  const refresh = view.repeat(5000, async () => {
    answer = await view.ask({
      count: LISTED,
      examples: EXAMPLES,
      category: category.value || null,
      measure: measure.value || null,
    });
    answer.patterns.forEach((pattern) => pattern.categories.forEach((name) => seen.add(name)));
    const wanted = category.value;
    fill(category, options([["", "Any category"], ...[...seen].sort().map((name) => [name, name])]));
    category.value = wanted;
    draw();
  });
  const [category, measure] = [select([["", "Any category"]], "", refresh), select(MEASURES, "", refresh)];

  function draw() {
    const { patterns } = answer;
    const pattern = patterns.find((one) => keyOf(one) === chosen) ?? patterns[0];
    const choose = (one) => () => {
      chosen = keyOf(one);
      draw();
      map.focus([]);
    };
    const none = answer.instances
      ? empty(
          "No pattern reaches the threshold",
          `It is ${percent(answer.threshold)}, among ${plural(answer.instances, "place")}.`,
        )
      : empty("No check-ins yet", `Send some to the topic ${view.site.topics.checkins}.`);
    fill(total, `Best ${patterns.length} of ${count(answer.total)}, by ${answer.measure}`);
    fill(
      list,
      pattern
        ? patterns.map((one) => patternRow(one, one === pattern, patterns[0].score, choose(one)))
        : none,
    );
    fill(
      named,
      pattern?.categories.map((name, at) => badge(name, toneAt(at))),
    );
    fill(shares, pattern && sharesTable(pattern));
    map.show(pattern ? marksOf(pattern, (clique) => map.focus(clique)) : []);
  }

  view.follow({ key: view.region, type: "pattern" }, 30, (found) => {
    const rows = found.map((one) => [
      when(one.time),
      badge(one.status, one.status === "entered" ? "good" : "muted"),
      one.categories.join(" + "),
    ]);
    const none = empty("No recent changes", "Patterns are listed as they cross the threshold.");
    fill(changes, rows.length ? table({ Time: "when", Change: "plain", Pattern: "text" }, rows) : none);
  });

  return [
    html(
      ".split.screenful",
      card(
        "Patterns",
        total,
        html(".padded.fields", field("With", category), field("Measure", measure)),
        list,
      ),
      html(
        ".stack",
        tallCard("Example cliques", named, map.element),
        html(
          ".halves",
          card("Who takes part", "Places that stand in a clique", shares),
          card("Changes", null, changes),
        ),
      ),
    ),
  ];
}

function patternRow({ categories, score }, chosen, best, choose) {
  return choice(
    chosen,
    choose,
    html("span.line", html("span", categories.join(" + ")), html("strong.number", percent(score))),
    meter(score / best),
  );
}

function sharesTable({ categories, participants, participation }) {
  const rows = categories.map((name, at) => [
    badge(name, toneAt(at)),
    count(participants[at]),
    percent(participation[at]),
  ]);
  return table({ Category: "text", Places: "number", "Of its kind": "number" }, rows);
}

function marksOf({ categories, examples = [] }, zoomTo) {
  return examples.flatMap((clique) => {
    const mean = (name) => clique.reduce((sum, place) => sum + place[name], 0) / clique.length;
    const onclick = () => zoomTo(clique);
    return [
      {
        lat: mean("lat"),
        lon: mean("lon"),
        onclick,
        size: 16,
        halo: true,
        tone: "muted",
        title: "Look closer",
      },
      { path: [...clique, clique[0]], tone: "muted" },
      ...clique.map(({ lat, lon, category, venue }) => {
        const title = venue ? `${category}: ${venue}` : category;
        return { lat, lon, title, onclick, size: 5.5, tone: toneAt(categories.indexOf(category)) };
      }),
    ];
  });
}
