// Compiled, not run: the types that are generated from the schema must fit ordinary use.
import createClient from "openapi-fetch";
import type { paths } from "./lineal.js";

const lineal = createClient<paths>({ baseUrl: "http://localhost:8000" });

const trained = await lineal.POST("/models/{name}/train", {
  params: { path: { name: "houses" }, query: { wait: 30 } },
  body: { type: "ridge", target: "price", lambda: 0.1, rows: [{ size: 450, price: 100 }] },
});
export const version: number | null | undefined = trained.data?.version;
export const code: string | undefined = trained.error?.code;

const scored = await lineal.POST("/models/{ref}/predict", {
  params: { path: { ref: "houses" }, query: { explain: true, keep: ["id"] } },
  body: { rows: [{ id: 7, size: 600 }] },
});
if (typeof scored.data === "object") {
  const baseline: number | undefined = scored.data.predictions[0].explanation?.baseline;
}

const metrics = await lineal.GET("/models/{ref}/metrics", { params: { path: { ref: "houses" } } });
export const verdict: "good" | "overfit" | "underfit" | "unknown" | undefined =
  metrics.data?.fit.verdict;

await lineal.POST("/models/{name}/train", {
  params: { path: { name: "houses" } },
  // @ts-expect-error There is no such type of model.
  body: { type: "forest", target: "price", dataset: "ds_1" },
});
