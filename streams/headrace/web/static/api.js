// Talking to the worker. Addresses are relative, so the page also works behind a proxy's prefix.

const PATIENCE_MS = 10_000;
const RETRY_MS = 2000;
const PAINT_MS = 250;

/** A request that failed. Its status is 0 where no answer came. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function address(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null));
  return query.size ? `${path}?${query}` : path;
}

async function request(url, options) {
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS), ...options }).catch(
    () => null,
  );
  const body = await response?.json().catch(() => null);
  if (response?.ok && body) return body;
  throw new Refusal(response?.status ?? 0, body?.error ?? "the connection to the worker is lost");
}

export const get = (path, parameters) => request(address(path, parameters));
export const ask = (pipeline, query) =>
  request(`api/${pipeline}/ask`, { method: "POST", body: JSON.stringify(query) });

/** The values in a region's table of what is current. */
export async function current(pipeline, region) {
  const { rows } = await get(`api/${pipeline}/table`, { prefix: `${region}/`, count: 1000 });
  return rows.map((row) => row.value);
}

/**
 * Run `work` now and after each pause, while the tab can be seen and until `signal` aborts.
 * Gives a function that runs it again at once. Runs never overlap, so the last answer is the newest.
 */
export function repeat(milliseconds, work, signal) {
  let timer, busy, again;
  async function run() {
    clearTimeout(timer);
    again = busy;
    if (busy || signal?.aborted) return;
    busy = true;
    try {
      if (!document.hidden) await work();
    } finally {
      busy = false;
      timer = setTimeout(run, again ? 0 : milliseconds);
    }
  }
  document.addEventListener("visibilitychange", run, { signal });
  queueMicrotask(run);
  return run;
}

/** Keep `show` supplied with the newest `count` results, newest first, across lost connections. */
export function follow(pipeline, selection, count, show, signal) {
  let source,
    painting,
    results = [];
  function add(found) {
    results = results.concat(found);
    painting ??= setTimeout(() => {
      const distinct = [...new Map(results.map((result) => [result.id, result])).values()];
      results = distinct.sort((a, b) => Date.parse(b.time) - Date.parse(a.time)).slice(0, count);
      painting = null;
      if (!signal.aborted) show(results);
    }, PAINT_MS);
  }
  function close() {
    source?.close();
    source = null;
  }
  function open() {
    source = new EventSource(address(`api/${pipeline}/stream`, selection));
    source.onopen = () =>
      get(`api/${pipeline}/results`, { ...selection, count }).then((found) => add(found.results), close);
    source.onmessage = (message) => add([JSON.parse(message.data)]);
    source.onerror = close;
  }
  // A browser has six connections to a server for all of its tabs.
  document.addEventListener("visibilitychange", () => document.hidden && close(), { signal });
  signal.addEventListener("abort", close);
  repeat(RETRY_MS, () => source || open(), signal);
}
