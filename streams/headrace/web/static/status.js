// What follows from the deployment's status.

const SAMPLES = 90;
const SMOOTHED_OVER = 6;
const WORST_FIRST = ["stopped", "unowned", "retrying", "starting", "restoring"];
const BEHIND = 2000;

const samples = new Map();

export function record(status) {
  for (const { pipeline, rate } of status.pipelines) {
    samples.set(pipeline, [...(samples.get(pipeline) ?? []), rate].slice(-SAMPLES - SMOOTHED_OVER));
  }
}

/** A pipeline's events a second since the page was opened, as a moving mean, oldest first. */
export function rates(pipeline) {
  const raw = samples.get(pipeline) ?? [0];
  const means = raw.map((_, at) => raw.slice(Math.max(0, at + 1 - SMOOTHED_OVER), at + 1));
  return means.map((span) => span.reduce((a, b) => a + b) / span.length).slice(-SAMPLES);
}

export function health(pipeline) {
  const worst = WORST_FIRST.find((state) => pipeline.jobs.some((job) => job.state === state));
  if (worst) return { state: worst, tone: ["stopped", "unowned"].includes(worst) ? "bad" : "warn" };
  if (pipeline.lag > Math.max(BEHIND, pipeline.rate)) return { state: "catching up", tone: "warn" };
  return { state: "running", tone: "good" };
}
