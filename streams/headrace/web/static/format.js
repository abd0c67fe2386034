// Numbers and times as people read them, in the browser's language and time zone.

const numbers = (options) => new Intl.NumberFormat(undefined, options).format;
const times = (options) => new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options }).format;
const clock = times({ timeStyle: "medium" });
const dayAndClock = times({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const dateAndClock = times({ dateStyle: "medium", timeStyle: "short" });
const wholePercent = numbers({ style: "percent" });
const smallPercent = numbers({ style: "percent", minimumFractionDigits: 1 });
const tenths = numbers({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });

export const whole = numbers({ maximumFractionDigits: 0 });
export const reading = numbers({
  maximumSignificantDigits: 4,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
export const count = (value) => (value < 1e6 ? whole(value) : compact(value));
export const rate = (value) => (value < 100 ? tenths(value) : count(value));
export const percent = (share) => (share > 0 && share < 0.0995 ? smallPercent(share) : wholePercent(share));
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const metres = (value) =>
  value < 1000 ? `${whole(value)} m` : `${reading(Math.round(value / 100) / 10)} km`;

export function duration(seconds) {
  if (seconds < 90) return `${seconds < 1 ? reading(seconds) : whole(seconds)} s`;
  if (seconds < 5400) return `${whole(seconds / 60)} min`;
  return seconds < 172800 ? `${reading(Math.round(seconds / 360) / 10)} h` : `${whole(seconds / 86400)} days`;
}

/** The time of day, with as much of the date as differs from today's. */
export function when(time) {
  const [date, now] = [new Date(time), new Date()];
  if (date.toDateString() === now.toDateString()) return clock(date);
  return date.getFullYear() === now.getFullYear() ? dayAndClock(date) : dateAndClock(date);
}
