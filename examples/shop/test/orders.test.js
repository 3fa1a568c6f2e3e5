import assert from "node:assert/strict";
import { test } from "node:test";
import { routes } from "../src/routes.js";

test("each order is listed with its total", () => {
  assert.deepEqual(JSON.parse(routes["/orders"]().body).map((order) => order.totalCents), [3800, 850]);
});
