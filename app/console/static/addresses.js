// Where things are. A page's address lies in the fragment, so it survives a reload.

/** A template tag that escapes each value as one step of a path. */
export const path = (texts, ...values) => String.raw(texts, ...values.map(encodeURIComponent));

export function withQuery(address, query = {}) {
  const given = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
  return given.length ? `${address}?${new URLSearchParams(given)}` : address;
}

export const addressOf = {
  home: "#/",
  profile: (id, query) => withQuery(path`#/datasets/${id}`, query),
  explore: (id, query) => withQuery(path`#/datasets/${id}/explore`, query),
  training: (id, query) => withQuery(path`#/datasets/${id}/train`, query),
  data: (query) => withQuery("#/train", query),
  job: (id) => path`#/jobs/${id}`,
  model: ({ name, version }, tab = "verdict", query) =>
    withQuery(path`#/models/${name}/${version}/${tab}`, query),
  /** The form that starts from a version's settings. An imported one has no dataset. */
  trainingAgain({ name, version, dataset }, advice) {
    const query = { from: `${name}@${version}`, advice };
    return dataset ? addressOf.training(dataset, query) : addressOf.data(query);
  },
};

/** A version's path in the API. */
export const modelPath = ({ name, version }) => path`models/${name}@${version}`;

/** Shows the current address afresh. */
export const redraw = () => dispatchEvent(new Event("hashchange"));
