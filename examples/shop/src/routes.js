import { orders, totalCents } from "./orders.js";

export const routes = {
  "/orders": () => ({
    type: "application/json",
    body: JSON.stringify(orders.map((order) => ({ ...order, totalCents: totalCents(order.items) }))),
  }),
};
