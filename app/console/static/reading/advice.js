// Which reading options an alert, a warning or a refusal advises, as its words say.

const found = (pattern, text) => [...text.matchAll(pattern)].map(([, value]) => value);

/** By option: the values to choose from, given the words after its name and the whole notice. */
const VALUES = {
  date_order: (rest) => (rest.startsWith(" to") ? found(/\b([dmy]{3})\b/g, rest) : ["dmy", "mdy"]),
  decimal: (rest) => (rest.startsWith(" to") ? found(/'([.,])'/g, rest) : [".", ","]),
  delimiter: () => [],
  header_row: (rest) => found(/^ to (\d+)/g, rest),
  sheet: (rest) => (rest.startsWith(" for another") ? found(/'(.+?)'(?=, '|\.$)/g, rest) : []),
  encoding: (rest) => found(/\b(cp\d+)\b/g, rest),
  keep_totals: () => ["true"],
  missing: (_, { message }) => {
    // A long cell is shown cut short, and would match nothing.
    const cells = found(/[:,] '(.+?)' in row \d/g, message).filter((it) => !it.endsWith("..."));
    return cells.length > 0 ? [[...new Set(cells)]] : [];
  },
  text: (_, { column }) => (column ? [column] : []),
  category: () => [],
};

// Here `missing` is a setting of training, not of reading.
const FOR_TRAINING = /train with it listed under `missing`|`missing` in `columns`/;

/** Each piece is `{ option, value }`, with no value if the notice names none. */
export function adviceIn(notice, offered) {
  const message = withoutName(notice).replace(FOR_TRAINING, "");
  return offered.flatMap((option) => {
    // The last mention, since the cells and names that a message quotes come before its advice.
    const mention = new RegExp(`^.*\`${option}(?:=([^\`]+))?\`(.*)$`, "s").exec(message);
    if (!mention) return [];
    const [, named, rest] = mention;
    const values = named && Object.hasOwn(WAYS, option) ? [named] : VALUES[option](rest, notice);
    return values.length > 0 ? values.map((value) => ({ option, value })) : [{ option }];
  });
}

/** A column's name is no advice, whatever it holds. */
function withoutName({ message, column }) {
  if (!column?.includes("`")) return message;
  return message.replaceAll(column, "").replaceAll(JSON.stringify(column), "");
}

const WAYS = {
  date_order: (order) => `with the ${{ dmy: "day", mdy: "month", ymd: "year" }[order]} first`,
  decimal: (mark) => `with a decimal ${mark === "," ? "comma" : "point"}`,
  header_row: (row) => (row === "0" ? "with no header" : `with the header in row ${row}`),
  sheet: (name) => `from the sheet ${name}`,
  encoding: (name) => `as ${name}`,
  keep_totals: () => "with those rows",
  missing: (marks) => `with ${[marks].flat().join(", ")} as missing`,
  text: (column) => `with ${column} as written`,
};

export const wayOf = ({ option, value }) => WAYS[option](value);
