// Figures and keys in words. Only amounts are rounded and grouped: ids, ticks and places must stay as they can be typed.

import type { Scalar } from "./api.js";

const small = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const large = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const centimetres = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2, useGrouping: false, signDisplay: "negative" });

/** The last words of an answer's keys that hold amounts. A number under any other key is shown as it came. */
const AMOUNT_KEY = /(^|_)(bytes|calls|count|entities|frames|max|messages|ms|npcs|p50|p99|players|records|resyncs|rows|samples|seconds|skips|snapshots)$/;
const METRES_KEY = /^(x|y|z|metres)$/;

/** For an amount. */
export function number(value: number): string {
  return (Math.abs(value) < 100 ? small : large).format(value);
}

/** The next of 1, 2, 5, 10 and so on. */
export function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

export function scalar(value: Scalar): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? number(value) : (value ?? "");
}

/** The server gives places and distances to the centimetre. */
export function metres(value: number): string {
  return centimetres.format(value);
}

/** A value of a command's answer, as its key calls for. */
export function keyed(key: string, value: Scalar): string {
  if (typeof value !== "number") return scalar(value);
  if (METRES_KEY.test(key)) return metres(value);
  return AMOUNT_KEY.test(key) && !key.endsWith("unix_ms") ? number(value) : String(value);
}

export function byteRate(perSecond: number): string {
  if (perSecond >= 1e6) return `${number(perSecond / 1e6)} MB/s`;
  return perSecond >= 1e3 ? `${number(perSecond / 1e3)} kB/s` : `${Math.round(perSecond)} B/s`;
}

export function milliseconds(value: number): string {
  return `${number(value)} ms`;
}

export function duration(seconds: number): string {
  const whole = (unit: number, of = Infinity): number => Math.floor(seconds / unit) % of;
  if (seconds >= 86_400) return `${whole(86_400)} d ${whole(3600, 24)} h`;
  if (seconds >= 3600) return `${whole(3600)} h ${whole(60, 60)} min`;
  return seconds >= 60 ? `${whole(60)} min ${whole(1, 60)} s` : `${whole(1)} s`;
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${number(amount)} ${amount === 1 ? one : many}`;
}

/** The present moment, for a file's name. */
export function timestamp(): string {
  return new Date().toISOString().replace(/[-:]|\.\d+/g, "");
}

/** An RFC 3339 time as "2026-12-26 21:33:08 UTC". Anything else, such as "never", stays as it is. */
export function moment(time: string): string {
  return time.replace(/^([\d-]+)T([\d:]+)(\.\d+)?Z$/, "$1 $2 UTC");
}

/** The server's reasons begin with a small letter, and have no full stop. */
export function sentence(reason: string): string {
  return reason.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}

/** `total_ms` becomes "Total ms". */
export function heading(key: string): string {
  return key.replaceAll("_", " ").replace(/^[a-z](?!\d)/, (first) => first.toUpperCase());
}
