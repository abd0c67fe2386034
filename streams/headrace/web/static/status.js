// What follows from the deployment's status.

import { plural } from "./format.js";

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

/** Why a pipeline's view may be empty or out of date, if there is a reason. */
export function caveat(pipeline, simulated) {
  const { state } = health(pipeline);
  const note = pipeline.jobs.find((job) => job.state === state)?.note ?? "";
  if (state === "starting")
    return "This pipeline is starting. A first start compiles the models, which takes a few minutes.";
  if (state === "catching up") return `This pipeline is ${plural(pipeline.lag, "event")} behind.`;
  if (state !== "running") return `A job of this pipeline is ${state}. ${note}`;
  return simulated && !pipeline.read && "The city sends its history as soon as all models have started.";
}
