export const orders = [
  { id: 1, customer: "Corner Café", items: [{ name: "Mug", cents: 950, count: 4 }] },
  { id: 2, customer: "Pens, Ink & Co", items: [{ name: "Notebook", cents: 425, count: 2 }] },
];

export function totalCents(items) {
  return items.reduce((sum, { cents, count }) => sum + cents * count, 0);
}
