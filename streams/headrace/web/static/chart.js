// Plotly charts that follow the page's theme and their card's size.

import { html, printable } from "./dom.js";

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
let loading;

/** Plotly reads tags in labels and hover texts, so users' text goes through this. */
export function literal(text) {
  return printable(text).replace(/[&<>]/g, (one) => ENTITIES[one]);
}

/** Plotly ignores time zones, so it is given the time on the local clock. */
export function local(time) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

function plotly() {
  return (loading ??= new Promise((resolve) => {
    const onerror = () => resolve((loading = null));
    document.head.append(
      html("script", { src: "static/plotly.min.js", onload: () => resolve(window.Plotly), onerror }),
    );
  }));
}

export class Chart {
  #figure;
  #signal;
  #painted;

  constructor(label, signal) {
    this.element = html(".chart", { role: "img", "aria-label": label });
    this.#signal = signal;
    const paint = () => this.#paint();
    const sizes = new ResizeObserver(paint);
    sizes.observe(this.element);
    addEventListener("themechange", paint, { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint, { signal });
    signal.addEventListener("abort", () => {
      sizes.disconnect();
      window.Plotly?.purge(this.element);
    });
  }

  /** `figure(colour)` gives `data` and `layout`; `colour("accent", 0.2)` is a colour of the theme. */
  draw(figure) {
    this.#figure = figure;
    this.#paint();
  }

  #colour = (name, opacity = 1) => {
    this.element.style.color = `var(--${name})`;
    return getComputedStyle(this.element).color.replace(/rgb\((.*)\)/, `rgba($1, ${opacity})`);
  };

  async #paint() {
    const library = this.#figure && (await plotly());
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!library || !width || this.#signal.aborted) return;
    const colour = this.#colour;
    const { data, layout } = this.#figure(colour);
    const font = { family: getComputedStyle(this.element).fontFamily, size: 12, color: colour("soft") };
    const axis = {
      gridcolor: colour("line"),
      zeroline: false,
      fixedrange: true,
      automargin: true,
      ticklabelstandoff: 6,
    };
    const theme = {
      font,
      showlegend: false,
      margin: { l: 16, r: 16, t: 8, b: 30 },
      paper_bgcolor: colour("card"),
      plot_bgcolor: colour("card"),
      hoverlabel: {
        bgcolor: colour("card"),
        bordercolor: colour("line"),
        font: { ...font, color: colour("ink") },
      },
      xaxis: axis,
      yaxis: axis,
    };
    const whole = {
      data,
      layout: { ...layout, width, height, template: { layout: theme } },
      config: { displayModeBar: false },
    };
    const fingerprint = JSON.stringify(whole);
    if (fingerprint !== this.#painted) library.react(this.element, whole);
    this.#painted = fingerprint;
  }
}
