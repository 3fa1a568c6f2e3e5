const SVG = "http://www.w3.org/2000/svg";

/** Draws a curve for each pair of cards, wherever the layout puts them. The focused or pointed card's stand out. */
export function connect(graph, pairs) {
  const canvas = document.createElementNS(SVG, "svg");
  const [all, active] = ["edges", "edges active"].map((name) => {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("class", name);
    return canvas.appendChild(path);
  });
  canvas.setAttribute("aria-hidden", "true");
  graph.prepend(canvas);

  const draw = (path, shown) => path.setAttribute("d", shown.map(curve).join(""));
  new ResizeObserver(() => {
    draw(all, pairs);
    draw(active, []);
  }).observe(graph);
  for (const type of ["focusin", "pointerover"]) {
    graph.addEventListener(type, ({ target }) => {
      const card = target.closest(".node");
      draw(active, pairs.filter((pair) => pair.includes(card)));
    });
  }
}

function curve([from, to]) {
  const [x1, y1] = [from.offsetLeft + from.offsetWidth / 2, from.offsetTop + from.offsetHeight];
  const [x2, y2] = [to.offsetLeft + to.offsetWidth / 2, to.offsetTop - 1];
  const middle = (y1 + y2) / 2;
  return `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle - 8} ${x2} ${y2 - 6}v6m-4 -5l4 5l4 -5`;
}
