import { get } from "../api.js";
import { link } from "../catalogue.js";
import { fill, html } from "../dom.js";
import { count, percent, plural, reading, when } from "../format.js";
import { badge, card, choice, empty, table } from "../parts.js";
import { sensorDetail } from "./sensor.js";

const PAGE = 50; // As the server cuts them.
const NOTICES = 50;
const FAULTS = {
  spike: "One reading far from the forecast",
  shift: "Readings have moved to another level",
  stuck: "The same value again and again",
  silent: "No readings are arriving",
};

export default function sensors(view) {
  const [list, total, pager, notices] = [
    html(".scroll"),
    html("span"),
    html(".pager.line"),
    html(".scroll.short"),
  ];
  const search = html("input", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search sensors",
  });
  const detail = sensorDetail(view);
  let chosen,
    starts = [];

  function choose(sensor) {
    view.remember({ sensor });
    detail.show((chosen = sensor));
    refresh();
  }

  function turnTo(pages) {
    starts = pages;
    list.scrollTop = 0;
    refresh();
  }

  const refresh = view.repeat(2000, async () => {
    const [text, before] = [search.value.trim(), starts.length * PAGE];
    const page = await get("page/sensors", { search: text, after: starts.at(-1) });
    if (chosen === undefined && page.sensors.length) choose(page.sensors[0].sensor);
    const none = text
      ? empty(
          "No sensor matches",
          page.anywhere ? "Try a shorter part of its name." : "Among so many, type how its name begins.",
        )
      : empty("No sensors yet", `Send readings to the topic ${view.site.topics.readings}.`);
    fill(list, page.sensors.length ? page.sensors.map((one) => sensorRow(one, chosen, choose)) : none);
    fill(total, text ? `${count(page.total)} found` : plural(page.total, "sensor"));
    const last = before + page.sensors.length;
    const turn = (label, enabled, pages) =>
      html("button.quiet", { type: "button", disabled: !enabled, onclick: () => turnTo(pages) }, label);
    pager.hidden = page.total <= PAGE && !before;
    fill(
      pager,
      html("span.soft", `${count(before + 1)} to ${count(last)}`),
      html(
        ".wrap",
        turn("Previous", before, starts.slice(0, -1)),
        turn("Next", last < page.total, [...starts, page.sensors.at(-1)?.sensor]),
      ),
    );
  });
  search.oninput = () => turnTo([]);
  if (view.parameters.sensor) choose(view.parameters.sensor);

  view.follow({ type: "fault,alert" }, NOTICES, (found) => {
    const columns = { Time: "when", Sensor: "text", Kind: "plain", Detail: "text" };
    fill(
      notices,
      found.length
        ? table(
            columns,
            found.map((one) => noticeRow(one, choose)),
          )
        : empty("All quiet", "No sensor has had a fault or an alert lately."),
    );
  });

  return [
    html(
      ".split.screenful",
      card("Latest readings", total, html(".padded.form", search), list, pager),
      html(".stack", detail.element, card("Faults and alerts", "All sensors", notices)),
    ),
  ];
}

function sensorRow({ sensor, value, values, fault, alerts }, chosen, choose) {
  const signs = [fault && badge(fault, "bad"), alerts.length > 0 && badge("alert", "warn")];
  return choice(
    sensor === chosen,
    () => choose(sensor),
    html(
      "span.line",
      html("span.cut", { title: sensor }, sensor),
      html(
        "span.wrap",
        signs,
        html("span.number", reading(value)),
        html("span.number.soft.next", { title: "Forecast" }, `→ ${reading(values[0])}`),
      ),
    ),
  );
}

function noticeRow({ type, time, sensor, kind, rule, status, probability }, choose) {
  const onclick = (event) => {
    event.preventDefault();
    choose(sensor);
  };
  const what =
    type === "fault"
      ? [badge(kind, "bad"), FAULTS[kind]]
      : [badge(status, status === "raised" ? "warn" : "good"), `${rule}: ${percent(probability)} likely`];
  return [when(time), html("a", { href: link("sensors", { sensor }), onclick }, sensor), ...what];
}
