import { createServer } from "node:http";
import { routes } from "./routes.js";

createServer((request, response) => {
  const page = Object.hasOwn(routes, request.url) ? routes[request.url]() : undefined;
  response.writeHead(page ? 200 : 404, { "content-type": page?.type ?? "text/plain" }).end(page?.body ?? "Not found");
}).listen(3000, "127.0.0.1", () => console.log("http://127.0.0.1:3000/orders"));
