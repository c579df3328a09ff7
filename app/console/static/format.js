// Figures as people read them.

const formatter = (options) => new Intl.NumberFormat("en", options).format;

const UNKNOWN = "–";
const whole = formatter({ maximumFractionDigits: 0 });
const fractional = formatter({ maximumSignificantDigits: 4 });
const scientific = formatter({ maximumSignificantDigits: 3, notation: "scientific" });
const share = formatter({ style: "percent", minimumFractionDigits: 1 });

export const count = formatter();

export function number(value) {
  if (value == null) return UNKNOWN;
  const size = Math.abs(value);
  const extreme = size >= 1e15 || (size > 0 && size < 1e-4);
  return (extreme ? scientific : size >= 1000 ? whole : fractional)(value).replace("-", "−");
}

export function fixed(digits, signDisplay = "negative") {
  const format = formatter({
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay,
  });
  return (value) => (value == null ? UNKNOWN : format(value).replace("-", "−"));
}

export const score = fixed(3);

/** For amounts that stand in a column: as many decimals as give the largest so many digits. */
export function alignedWith(largest, digits, signDisplay) {
  const decimals = digits - 1 - Math.floor(Math.log10(Math.abs(largest) || 1));
  return fixed(Math.min(Math.max(decimals, 0), 20), signDisplay);
}

/** Never rounds to none or to all. */
export function percent(value) {
  if (value == null) return UNKNOWN;
  if (value > 0 && value < 0.001) return "<0.1%";
  if (value < 1 && value > 0.999) return ">99.9%";
  return share(value);
}

export const counted = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const listed = (texts) => new Intl.ListFormat("en-GB").format(texts);

export const moment = (iso, timeStyle = "short") =>
  new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle });

/** How to write the values of a column with this range. Years take no comma. */
export function cellsBetween(low, high, type) {
  const areYears = [low, high].every((end) => Number.isInteger(end) && end >= 1700 && end <= 2200);
  return (value) => (areYears ? String(Math.round(value)) : cell(value, type));
}

/** A value of a column of this type. Dates, times and durations come in ISO 8601. */
export function cell(value, type) {
  if (value == null) return "";
  if (type === "number") return number(value);
  if (type === "date") return value.replace("T00:00:00", "").replace("T", " ");
  if (type === "time") return value.replace(/^(\d\d:\d\d):00$/, "$1");
  if (type !== "duration") return String(value);
  return value
    .replace(/[PT]/g, "")
    .replace(/[DHMS]/g, "$& ")
    .toLowerCase()
    .trim();
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
