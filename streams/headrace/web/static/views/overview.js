import { get } from "../api.js";
import { describe, link } from "../catalogue.js";
import { fill, html, svg } from "../dom.js";
import { count, plural, rate, when } from "../format.js";
import { card, empty, figures, table } from "../parts.js";
import { health, rates } from "../status.js";

const REJECTIONS = 20;

export default function overview(view) {
  const [totals, pipelines, rejections] = [html(".padded"), html(".tiles"), html(".scroll")];

  view.repeat(500, () => {
    const status = view.status();
    if (!status) return;
    const sum = (figure) => status.pipelines.reduce((total, one) => total + figure(one), 0);
    const values = {
      "Events a second": rate(sum((one) => rates(one.pipeline).at(-1))),
      "Lag, in events": count(sum((one) => one.lag)),
      "Events read": count(sum((one) => one.read)),
      Results: count(sum((one) => one.results)),
      Rejected: count(sum((one) => one.rejected)),
      Workers: count(status.workers.length),
    };
    fill(totals, figures(values, "large"));
    fill(
      pipelines,
      status.pipelines.map((one) => pipelineCard(one, view.site.pipelines.includes(one.pipeline))),
    );
  });

  view.repeat(3000, async () => {
    const found = (await get("api/rejections", { count: REJECTIONS })).rejections.reverse();
    const columns = { Time: "when", Pipeline: "plain", Reason: "text", Record: "text", Origin: "when" };
    const none = empty(
      "Nothing has been rejected",
      "A record that cannot be used appears here with the reason.",
    );
    fill(rejections, found.length ? table(columns, found.map(rejectionRow)) : none);
  });

  return [
    card("All pipelines together", null, totals),
    pipelines,
    card("Latest rejections", `Kept on ${view.site.prefix}.rejected`, rejections),
  ];
}

function pipelineCard(pipeline, hasView) {
  const { title, purpose } = describe(pipeline.pipeline);
  const { state, tone } = health(pipeline);
  const history = rates(pipeline.pipeline);
  const notes = new Set(pipeline.jobs.map((job) => job.note).filter(Boolean));
  const newest = pipeline.clock
    ? `Stream time ${when(pipeline.clock * 1000)}`
    : "Waiting for its first event";
  const values = {
    "Events/s": rate(history.at(-1)),
    Lag: count(pipeline.lag),
    Read: count(pipeline.read),
    Results: count(pipeline.results),
    Rejected: count(pipeline.rejected),
  };
  return html(
    hasView ? "a.card" : "section.card",
    { href: hasView && link(pipeline.pipeline), title: purpose },
    html(
      "header",
      html("div", html("h2", title), html("p.soft", `${newest} · ${plural(pipeline.shards, "shard")}`)),
      html(`span.state.${tone}`, state),
    ),
    html(".padded", sparkline(history), figures(values, "spread")),
    [...notes].map((note) => html(".padded", html("p.banner", note))),
  );
}

function sparkline(history) {
  const values = history.length > 1 ? history : [history[0], history[0]];
  const top = Math.max(...values) * 1.15 || 1;
  const points = values
    .map((value, at) => `${(at / (values.length - 1)).toFixed(4)},${(1 - value / top).toFixed(3)}`)
    .join(" ");
  return svg(
    "svg.spark",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path.floor", { d: "M0 1H1" }),
    svg("polygon.area", { points: `0,1 ${points} 1,1` }),
    svg("polyline.edge", { points }),
  );
}

function rejectionRow({ time, pipeline, reason, value, value_base64, topic, partition, offset }) {
  const record = value ?? (value_base64 ? `base64: ${value_base64}` : "no value");
  return [
    when(time),
    describe(pipeline).title,
    reason,
    html("code.soft", record),
    `${topic}/${partition} @ ${offset}`,
  ];
}
