const BATCH = 50;

/** Makes an element from `tag.class.class`. Strings among its children become text, never markup. */
export function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    // Styles go through the object model, which the page's policy allows where it forbids the attribute.
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

/** A part of the page that is drawn again only when its data differs, and keeps the keyboard's place when it is. */
export function region(draw) {
  const node = element("div.region");
  const focusable = () => [...node.querySelectorAll("a, button, summary, input, [tabindex]")];
  let drawn;
  function show(data) {
    const json = JSON.stringify(data);
    if (json === drawn) return;
    drawn = json;
    const focused = focusable().indexOf(document.activeElement);
    node.replaceChildren(...present([draw(data)]));
    focusable()[focused]?.focus({ preventScroll: true });
  }
  return { node, show };
}

const shownOf = new Map();

/** Draws the first of many items into `list`, with a button for more. `key` remembers how many, for the next drawing. */
export function longList(key, list, items, draw) {
  const count = Math.min(items.length, shownOf.get(key) ?? BATCH);
  list.append(...items.slice(0, count).map(draw));
  if (count === items.length) return list;
  const more = element("button.more", { onclick: showMore }, label(count));
  function label(shown) {
    return `Show more (${(items.length - shown).toLocaleString("en")} left)`;
  }
  function showMore() {
    const shown = list.childElementCount;
    shownOf.set(key, shown + 4 * BATCH);
    list.append(...items.slice(shown, shownOf.get(key)).map(draw));
    list.children[shown].querySelector("a, button, summary")?.focus();
    more.textContent = label(list.childElementCount);
    more.hidden = list.childElementCount === items.length;
  }
  return [list, more];
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}
