import app from "./page/app.js" with { type: "text" };
import dom from "./page/dom.js" with { type: "text" };
import graph from "./page/graph.js" with { type: "text" };
import graphEdges from "./page/graph_edges.js" with { type: "text" };
import icon from "./page/icon.svg" with { type: "text" };
import index from "./page/index.html" with { type: "text" };
import lines from "./page/lines.js" with { type: "text" };
import milestoneStyle from "./page/milestone.css" with { type: "text" };
import milestone from "./page/milestone.js" with { type: "text" };
import overviewStyle from "./page/overview.css" with { type: "text" };
import overview from "./page/overview.js" with { type: "text" };
import packet from "./page/packet.js" with { type: "text" };
import partsStyle from "./page/parts.css" with { type: "text" };
import parts from "./page/parts.js" with { type: "text" };
import patch from "./page/patch.js" with { type: "text" };
import running from "./page/running.js" with { type: "text" };
import server from "./page/server.js" with { type: "text" };
import style from "./page/style.css" with { type: "text" };
import theme from "./page/theme.css" with { type: "text" };
import timeline from "./page/timeline.js" with { type: "text" };

/** The page, as text, so that the bundle holds it and it needs no build of its own. */
export const ASSETS: ReadonlyMap<string, string> = new Map([
  ["app.js", app],
  ["dom.js", dom],
  ["graph.js", graph],
  ["graph_edges.js", graphEdges],
  ["icon.svg", icon],
  ["index.html", index],
  ["lines.js", lines],
  ["milestone.js", milestone],
  ["milestone.css", milestoneStyle],
  ["overview.js", overview],
  ["overview.css", overviewStyle],
  ["packet.js", packet],
  ["parts.js", parts],
  ["parts.css", partsStyle],
  ["patch.js", patch],
  ["running.js", running],
  ["server.js", server],
  ["style.css", style],
  ["theme.css", theme],
  ["timeline.js", timeline],
]);
