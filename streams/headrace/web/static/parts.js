// Parts that views share.

import { html } from "./dom.js";

export function card(title, aside, ...body) {
  return html("section.card", html("header", html("h2", title), html(".soft", aside)), body);
}

/** A card that takes the height that its neighbours leave. */
export function tallCard(...parts) {
  const element = card(...parts);
  element.classList.add("grow");
  return element;
}

export function empty(title, advice) {
  return html(".empty", html("strong", title), html("span", advice));
}

export function badge(text, tone = "ink") {
  return html(`span.badge.${tone}`, text);
}

export function meter(share, tone = "accent") {
  return html(`span.meter.${tone}`, { style: `--share: ${(100 * share).toFixed(1)}%` });
}

export function legend(tones) {
  return html(
    ".wrap.legend",
    Object.entries(tones).map(([name, tone]) => html(`span.state.${tone}`, name)),
  );
}

export function figures(values, style = "plain") {
  const pairs = Object.entries(values).map(([name, value]) =>
    html("div", html("dt", name), html("dd", value)),
  );
  return html(`dl.figures.${style}`, pairs);
}

/** `columns` gives each heading its cells' class: number, text, when or plain. */
export function table(columns, rows) {
  const kinds = Object.values(columns);
  return html(
    "table",
    html(
      "thead",
      html(
        "tr",
        Object.keys(columns).map((name, at) => html(`th.${kinds[at]}`, name)),
      ),
    ),
    html(
      "tbody",
      rows.map((row) =>
        html(
          "tr",
          row.map((cell, at) => html(`td.${kinds[at]}`, cell)),
        ),
      ),
    ),
  );
}

/** A row of a list out of which one is chosen. */
export function choice(chosen, onclick, ...body) {
  return html("button.item", { type: "button", "aria-pressed": String(chosen), onclick }, body);
}

export function field(label, control) {
  return html("label", label, control);
}

export function options(labels, chosen) {
  return labels.map(([value, label]) => html("option", { value, selected: value === chosen }, label));
}

export function select(labels, chosen, onchange) {
  return html("select", { onchange }, options(labels, chosen));
}
