// What evaluating, checking for drift and comparing share.

import { modelPath } from "../addresses.js";
import { post } from "../api.js";
import { figuresButton, fileName } from "../parts/download.js";
import { notices } from "../parts/feedback.js";
import { asRequest } from "../reading/chooser.js";

/** Gives the route's `figures`, their `warnings` with remedies, and a `button` to save them. */
export async function measure(model, route, source, asked) {
  const { body, query } = asRequest(source, asked);
  const figures = await post(`${modelPath(model)}/${route}`, body, query);
  return {
    figures,
    warnings: notices((figures.warnings ?? []).map(source.reading.advised)),
    button: figuresButton(figures, fileName(model, `-${route}.json`)),
  };
}
