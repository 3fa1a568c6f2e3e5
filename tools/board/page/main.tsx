/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { render } from "preact";
import { App } from "./app.tsx";
import { poll } from "./live.ts";

render(<App />, document.body);
document.addEventListener("visibilitychange", poll);
poll();
