// The frame: navigation, the region, the theme and the state of the connection.

import { Refusal, ask, follow, get, repeat } from "./api.js";
import { describe, link, place } from "./catalogue.js";
import { fill, html } from "./dom.js";
import { when } from "./format.js";
import { options } from "./parts.js";
import { caveat, health, record } from "./status.js";

const STATUS_MS = 1000;
const SITE_MS = 5000;
const byId = (id) => document.getElementById(id);

let site, status, heardAt, outage, shown;

function chosenRegion() {
  const fallback = site.regions.includes("default") ? "default" : (site.regions[0] ?? "default");
  return place().parameters.region ?? fallback;
}

function drawFrame() {
  fill(byId("connection"), outage ? "Reconnecting" : status ? "Live" : "Connecting");
  byId("connection").className = `state ${outage ? "bad" : status ? "good" : "muted"}`;
  document.body.classList.toggle("offline", Boolean(outage));
  const trouble = outage ?? (shown && viewTrouble());
  fill(byId("banner"), trouble);
  byId("banner").hidden = !trouble;
  if (!shown) return;
  fill(byId("views"), ["overview", ...site.pipelines].map(navigationLink));
  const regions = [...new Set([...site.regions, shown.region])];
  fill(
    byId("region"),
    options(
      regions.map((region) => [region, region]),
      shown.region,
    ),
  );
  if (document.activeElement !== byId("region")) byId("region").value = shown.region;
  byId("regions").hidden = !site.regional.includes(shown.name) || regions.join() === "default";
  byId("simulated").hidden = !site.simulated;
}

function viewTrouble() {
  const pipeline = status?.pipelines.find((one) => one.pipeline === shown.name);
  return (pipeline && caveat(pipeline, site.simulated)) || [...shown.troubles.values()][0];
}

function navigationLink(name) {
  const pipeline = !outage && status?.pipelines.find((one) => one.pipeline === name);
  const { state, tone } = pipeline ? health(pipeline) : {};
  return html(
    "a",
    { href: link(name), "aria-current": name === shown.name && "page" },
    html("span.cut", describe(name).title),
    state && html(`span.state.${tone}`, { role: "img", "aria-label": state, title: state }),
  );
}

/** What a view may use. All that it starts through this ends when the view is left. */
function contextFor({ name, region, troubles, closing: { signal } }) {
  const guarded = (work) => async () => {
    try {
      await work();
      troubles.delete(work);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      troubles.set(work, `This view is not up to date: ${error.message}.`);
    }
    drawFrame();
  };
  return {
    name,
    site,
    region,
    signal,
    parameters: place().parameters,
    status: () => status,
    ask: (query) => ask(name, { region, ...query }),
    repeat: (milliseconds, work) => repeat(milliseconds, guarded(work), signal),
    follow: (selection, count, show, until = signal) => follow(name, selection, count, show, until),
    remember: (parameters) => signal.aborted || history.replaceState(null, "", link(name, parameters)),
  };
}

function showView() {
  const name = site.pipelines.includes(place().name) ? place().name : "overview";
  const { title, purpose, draw } = describe(name);
  shown?.closing.abort();
  shown = { name, region: chosenRegion(), troubles: new Map(), closing: new AbortController() };
  document.title = `${title} · Headrace`;
  fill(byId("title"), title);
  fill(byId("purpose"), purpose);
  drawFrame();
  byId("view").replaceChildren(...draw(contextFor(shown)));
}

async function refreshSite() {
  site = await get("page/site").catch(() => site);
  if (site && (!shown || (site.regional.includes(shown.name) && shown.region !== chosenRegion()))) showView();
}

async function refreshStatus() {
  try {
    record((status = await get("api/status")));
    [heardAt, outage] = [Date.now(), null];
  } catch (error) {
    outage = `No live data: ${error.message}. ${heardAt ? `This is how things stood at ${when(heardAt)}. ` : ""}Trying again.`;
  }
  drawFrame();
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
}

byId("theme").onclick = switchTheme;
byId("region").onchange = ({ target }) => location.assign(link(shown.name, { region: target.value }));
addEventListener("hashchange", () => site && showView());
repeat(SITE_MS, refreshSite);
repeat(STATUS_MS, refreshStatus);
// Last, as a browser that blocks storage raises here.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
