// A Web Mercator map in SVG, which needs neither WebGL nor tiles: a region's streets, and marks on them.

import { get } from "./api.js";
import { fill, html, svg } from "./dom.js";
import { metres } from "./format.js";
import { onGestures } from "./gestures.js";

const TILE = 256;
const EQUATOR_METRES = 40_075_017;
const [LEAST_ZOOM, CLOSEST_FIT, MOST_ZOOM] = [1, 17, 19];
const STREET_UNITS = 2 ** 25; // SVG has single precision, so streets are drawn in about metres from their first point.
const MARGIN_PIXELS = 28;
const LETTER_PIXELS = 6.6;
const LONGEST_LABEL = 30;

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const streetsOf = new Map();

/** A place as it stands in an address: "41.02,-30.97". */
export const placeText = (place) => place && `${place.lat},${place.lon}`;

export function placeFrom(text = "") {
  const [lat, lon] = text.split(",").map(parseFloat);
  return Math.abs(lat) <= 90 && Math.abs(lon) <= 180 ? { lat, lon } : undefined;
}

/** The world is the unit square. */
function project({ lat, lon }) {
  return [lon / 360 + 0.5, 0.5 - Math.atanh(Math.sin((clamp(lat, -85, 85) * Math.PI) / 180)) / (2 * Math.PI)];
}

function unproject([x, y]) {
  const lat = (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI;
  return { lat: Number(lat.toFixed(6)), lon: Number(((x - Math.floor(x) - 0.5) * 360).toFixed(6)) };
}

function bounds(points) {
  const ends = (pick) =>
    [0, 1].map((axis) => points.reduce((end, point) => pick(end, point[axis]), points[0][axis]));
  return points.length ? [ends(Math.min), ends(Math.max)] : [];
}

async function loadStreets(region) {
  const lines = (await get("page/streets", { region })).map((line) =>
    line.map(([lon, lat]) => project({ lat, lon })),
  );
  const origin = lines[0]?.[0] ?? [0, 0];
  const units = (point) => point.map((value, axis) => ((value - origin[axis]) * STREET_UNITS).toFixed(1));
  return {
    origin,
    corners: bounds(lines.flat()),
    path: lines.map((line) => `M${line.map(units).join("L")}`).join(""),
  };
}

/**
 * A mark is `{path: [places], style}` or a place `{lat, lon}` with `size` (pixels) or `radius` (metres), and
 * perhaps `halo`, `sign`, `label`, `title` and `onclick`. Each has a `tone`. Later marks lie on top.
 */
export class StreetMap {
  #centre = [0.5, 0.5];
  #zoom = LEAST_ZOOM;
  #marks = [];
  #streets = { origin: [0, 0], corners: [] };
  #focus = [];
  #steered = false;
  #tileAddress;
  #layers = {
    tiles: svg("g"),
    streets: svg("path.streets"),
    marks: svg("g.marks"),
    foot: html(".foot.line"),
  };
  #world = svg(
    "g",
    this.#layers.tiles,
    this.#layers.streets,
    this.#layers.marks,
    svg("path.sights", { d: "M-9 0H9M0-9V9" }),
  );

  constructor({ site, region, signal }, label, onpick) {
    const keys = `Arrow keys move, plus and minus zoom${onpick ? ", Enter picks the centre" : ""}.`;
    const canvas = svg(
      "svg",
      { tabindex: 0, role: "application", "aria-label": `${label}. ${keys}` },
      this.#world,
    );
    const button = (sign, title, onclick) =>
      html("button", { type: "button", title, "aria-label": title, onclick }, sign);
    const buttons = html(
      ".zoom",
      button("+", "Zoom in", () => this.#zoomBy(1, [0, 0])),
      button("−", "Zoom out", () => this.#zoomBy(-1, [0, 0])),
      button("⌂", "Show everything", () => this.focus([])),
    );
    this.element = html(onpick ? ".map.picking" : ".map", canvas, buttons, this.#layers.foot);
    this.#tileAddress = site.map_tiles;
    onGestures(canvas, {
      pan: (right, down) => this.#steer(this.#at([-right, -down]), this.#zoom),
      zoom: (levels, around) => this.#zoomBy(levels, around),
      pick: (pixel) => onpick?.(unproject(this.#at(pixel))),
    });
    const sizes = new ResizeObserver(() => this.#refit());
    sizes.observe(this.element);
    signal.addEventListener("abort", () => sizes.disconnect());
    if (!streetsOf.has(region)) streetsOf.set(region, loadStreets(region));
    streetsOf.get(region).then(
      (streets) => this.#setStreets(streets),
      () => streetsOf.delete(region),
    );
  }

  /** The first marks decide what is in sight. Later ones never move the map. */
  show(marks) {
    const first = !this.#marks.length;
    this.#marks = marks.filter(Boolean);
    if (first) this.#refit();
    else this.#draw();
  }

  /** Bring these places into sight, or with none, everything. */
  focus(places) {
    [this.#focus, this.#steered] = [places.map(project), false];
    this.#refit();
  }

  #setStreets(streets) {
    this.#streets = streets;
    this.#layers.streets.setAttribute("d", streets.path);
    this.#refit();
  }

  get #scale() {
    return TILE * 2 ** this.#zoom;
  }

  get #size() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  #at(pixel) {
    return this.#centre.map((value, axis) => value + pixel[axis] / this.#scale);
  }

  #pixel(point) {
    return point.map((value, axis) => Math.round((value - this.#centre[axis]) * this.#scale * 10) / 10);
  }

  #zoomBy(levels, pixel) {
    const zoom = clamp(this.#zoom + levels, LEAST_ZOOM, MOST_ZOOM);
    this.#steer(this.#at(pixel.map((value) => value * (1 - 2 ** (this.#zoom - zoom)))), zoom);
  }

  #steer(centre, zoom) {
    [this.#centre, this.#zoom, this.#steered] = [centre.map((value) => clamp(value, 0, 1)), zoom, true];
    this.#draw();
  }

  #refit() {
    const everything = [
      ...this.#streets.corners,
      ...this.#marks.flatMap((mark) => mark.path ?? [mark]).map(project),
    ];
    const [low, high] = bounds(this.#focus.length ? this.#focus : everything);
    if (low && !this.#steered) {
      const margin = (room) => (this.#focus.length ? room / 5 : MARGIN_PIXELS);
      const scales = this.#size.map(
        (room, axis) => Math.max(1, room - 2 * margin(room)) / (high[axis] - low[axis]),
      );
      this.#zoom = clamp(Math.log2(Math.min(...scales) / TILE), LEAST_ZOOM, CLOSEST_FIT);
      this.#centre = low.map((value, axis) => (value + high[axis]) / 2);
    }
    this.#draw();
  }

  #draw() {
    const { tiles, streets, marks, foot } = this.#layers;
    const metresInPixel =
      (EQUATOR_METRES * Math.cos((unproject(this.#centre).lat * Math.PI) / 180)) / this.#scale;
    const ruler = [5, 2, 1]
      .map((step) => step * 10 ** Math.floor(Math.log10(120 * metresInPixel)))
      .find((length) => length <= 120 * metresInPixel);
    this.#world.setAttribute("transform", `translate(${this.#size.map((room) => room / 2)})`);
    streets.setAttribute(
      "transform",
      `translate(${this.#pixel(this.#streets.origin)}) scale(${this.#scale / STREET_UNITS})`,
    );
    fill(tiles, this.#tileAddress && this.#tiles());
    fill(
      marks,
      this.#marks.map((mark) => this.#shape(mark, metresInPixel)),
      this.#labels(),
    );
    fill(
      foot,
      html(".ruler", { style: `width: ${ruler / metresInPixel}px` }, metres(ruler)),
      this.#tileAddress && html("span", `Tiles: ${new URL(this.#tileAddress, location).host}`),
    );
  }

  #tiles() {
    const z = Math.round(this.#zoom);
    const corner = (side) =>
      this.#at(this.#size.map((room) => (side * room) / 2)).map((value) =>
        clamp(Math.floor(value * 2 ** z), 0, 2 ** z - 1),
      );
    const [[left, top], [right, bottom], width] = [corner(-1), corner(1), this.#scale / 2 ** z];
    const tiles = [];
    for (let x = left; x <= right; x++) {
      for (let y = top; y <= bottom; y++) {
        const href = this.#tileAddress.replace("{z}", z).replace("{x}", x).replace("{y}", y);
        tiles.push(
          svg("image", {
            href,
            width,
            height: width,
            transform: `translate(${this.#pixel([x / 2 ** z, y / 2 ** z])})`,
          }),
        );
      }
    }
    return tiles;
  }

  #shape(mark, metresInPixel) {
    if (mark.path) {
      const points = mark.path.map((place) => this.#pixel(project(place))).join(" ");
      return svg("g", svg(`polyline.path.${mark.tone}.${mark.style ?? "solid"}`, { points }));
    }
    const r = Math.max(mark.size ?? 0, (mark.radius ?? 0) / metresInPixel);
    return svg(
      `g.${mark.tone}${mark.onclick ? ".choice" : ""}`,
      { transform: `translate(${this.#pixel(project(mark))})`, onclick: mark.onclick },
      svg(mark.halo ? "circle.halo" : "circle.dot", { r }, mark.title && svg("title", mark.title)),
      mark.sign && svg("text.sign", mark.sign),
    );
  }

  /** The uppermost label, and the others as far as they fit without covering a label or its mark. */
  #labels() {
    const boxOf = (mark, offset, width) => {
      const [x, y] = this.#pixel(project(mark));
      return { left: x + offset, right: x + offset + width, y };
    };
    const taken = this.#marks
      .filter((mark) => mark.label)
      .map((mark) => boxOf(mark, -mark.size, 2 * mark.size));
    const free = (box) =>
      Math.max(-box.left, box.right) < this.#size[0] / 2 &&
      taken.every(
        (other) => box.left > other.right || box.right < other.left || Math.abs(box.y - other.y) > 16,
      );
    return this.#marks
      .filter((mark) => mark.label)
      .reverse()
      .map((mark, depth) => {
        const label =
          mark.label.length > LONGEST_LABEL ? `${mark.label.slice(0, LONGEST_LABEL)}…` : mark.label;
        const [gap, width] = [(mark.size ?? 0) + 5, label.length * LETTER_PIXELS];
        const sides = [boxOf(mark, gap, width), boxOf(mark, -gap - width, width)];
        const box = sides.find(free) ?? (depth === 0 && sides[0]);
        if (!box) return null;
        taken.push(box);
        const onLeft = box.left < boxOf(mark, 0, 0).left;
        return svg(
          "text.label",
          { x: onLeft ? box.right : box.left, y: box.y, "text-anchor": onLeft && "end" },
          label,
        );
      });
  }
}
