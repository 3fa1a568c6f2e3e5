import assert from "node:assert/strict";
import { browserScenario, button, visitBoard } from "../support/browser.ts";
import { independent, milestone } from "../support/scratch.ts";

/** Reads the drawing as an eye would: each edge as the cards that its ends touch, and any that it runs behind. */
function drawnEdges(page) {
  return page.evaluate(() => {
    const cards = [...document.querySelectorAll(".node")].map((
      card,
    ) => [card.querySelector("b").textContent, card.getBoundingClientRect()]);
    const cardAt = ({ x, y }, slack) =>
      cards.find(([, box]) =>
        x > box.left - slack && x < box.right + slack && y > box.top - slack && y < box.bottom + slack
      )?.[0];
    return [...document.querySelectorAll(".edge")].map((path) => {
      const points = Array.from(
        { length: 201 },
        (_, step) => path.getPointAtLength(path.getTotalLength() * step / 200).matrixTransform(path.getScreenCTM()),
      );
      const hidden = points.map((point) => cardAt(point, -1)).find(Boolean);
      return `${cardAt(points[0], 2) ?? "•"} → ${cardAt(points[200], 8) ?? "•"}${hidden ? ` behind ${hidden}` : ""}`;
    }).sort();
  });
}

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

browserScenario("the graph's edges are true, on a phone too, across pages and in a cycle", async (scratch, page) => {
  const project = scratch.project({
    milestones: {
      tracks: upTo(10).flatMap((phase) => [
        `### Fase ${phase} — Step ${phase}`,
        ...upTo(4).map((track) => `${phase}.${track} Part (after: ${phase > 1 ? `${phase - 1}.${track}` : "none"})`),
      ]),
      siblings: [...independent(6), "2.1 [simple] Next", "2.2 [simple] Next"],
      skipping: ["1.1 One", "- [-] 1.2 Two", "1.3 Three", "1.4 Four (after: 1.3, siblings/1.1)"],
      long: upTo(103).map((number) => `1.${number} Part${number > 101 ? " (after: 1.7)" : ""}`),
      cycle: ["1.1 One (after: 1.2)", "1.2 Two"],
    },
  });
  const { url } = await visitBoard(page, project);
  async function edgesOf(route, card) {
    await page.goto(`${url}#/${route}`);
    await page.getByRole("link", { name: card }).waitFor();
    return drawnEdges(page);
  }
  assert.deepEqual(
    await edgesOf("hito=siblings", "2.2 Next, not started, after 1.1, 1.2, 1.3, 1.4, 1.5, 1.6"),
    [...upTo(6).map((number) => `1.${number} → •`), "• → 2.1", "• → 2.2"],
  );
  const boxes = await page.locator(".node").evaluateAll((cards) =>
    cards.slice(0, 6).map((card) => [card.offsetTop, card.offsetLeft])
  );
  assert.deepEqual(
    boxes,
    boxes.map(([, left]) => [boxes[0][0], left]).sort((a, b) => a[1] - b[1]),
    "one row, in order",
  );
  assert.deepEqual(await edgesOf("hito=skipping", "1.4 Four"), [
    "1.1 → 1.2",
    "1.1 → 1.3",
    "1.2 → 1.3",
    "1.3 → 1.4",
    "siblings/1.1 → 1.4",
  ]);
  assert.deepEqual(await edgesOf("hito=long&page=2", /^1\.100 .*on page 1/), [
    "1.100 → 1.101",
    "1.7 → 1.102",
    "1.7 → 1.103",
  ]);
  await page.getByRole("link", { name: /^1\.100 / }).press("Enter");
  await page.getByRole("link", { name: /^1\.101 .*on page 2, after 1\.100/ }).waitFor();
  assert.deepEqual(await edgesOf("hito=cycle", "1.1 One, not started, after 1.2"), ["1.1 → 1.2", "1.2 → 1.1"]);
  await page.getByRole("alert").getByText("a cycle: cycle/1.1").waitFor();

  await page.setViewportSize({ width: 360, height: 640 });
  assert.deepEqual(
    await edgesOf("hito=tracks", "10.4 Part, not started, Step 10, after 9.4"),
    upTo(9).flatMap((phase) => upTo(4).map((track) => `${phase}.${track} → ${phase + 1}.${track}`)).sort(),
  );
  await page.getByText("Step 10").first().waitFor();
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
});

browserScenario(
  "with 10,000 subtasks the page stays small, and when idle asks only for versions",
  async (scratch, page) => {
    const subtasks = upTo(10_000).map((number) =>
      number <= 5000 ? `- [~] 1.${number} Part` : `2.${number - 5000} [simple] Part`
    );
    await visitBoard(page, scratch.project({ milestones: { big: milestone(subtasks, { name: "big" }) } }));
    const isSmall = async () => assert.ok(await page.locator("*").count() < 3000);
    await page.getByText("5000/10000").waitFor();
    await isSmall();
    await page.getByText("5000/10000").click();
    await page.getByRole("link", { name: "2.100 Part, not started, after 1.5000" }).waitFor();
    await isSmall();
    await page.getByRole("link", { name: "Previous" }).click();
    await page.getByRole("link", { name: "5000 subtasks, not on this page, after 1.5000" }).waitFor();
    await page.getByRole("link", { name: "Review" }).click();
    const summaries = page.getByRole("region", { name: "Agents' summaries" });
    await button(summaries, "Show more (4,950 left)").waitFor();
    await isSmall();
    await button(summaries, "Show more (4,950 left)").click();
    await button(summaries, "Show more (4,750 left)").waitFor();
    for (let poll = 0; poll < 2; poll++) assert.match((await page.waitForRequest(/api/)).url(), /api\/versions/);
  },
);
