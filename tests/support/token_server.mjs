// While a command runs, plays a company's proxy with a login server behind it: node token_server.mjs <command...>
// Each refresh token works once. What was asked is appended to $SCRATCH/renewals.
import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import process from "node:process";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const [key, cert] = ["key.pem", "cert.pem"].map((name) => `${process.env.SCRATCH}/${name}`);
const names = "subjectAltName=DNS:*.claude.com,DNS:*.anthropic.com,DNS:claude.ai";
const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test".split(" ");
execFileSync("openssl", [...request, "-addext", names, "-keyout", key, "-out", cert], { stdio: "ignore" });

let issued = 0;
const login = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (request, response) => {
  const body = await text(request);
  if (!request.url.endsWith("/oauth/token")) return response.writeHead(404).end();
  const isValid = body.includes(`refresh-${issued}`);
  appendFileSync(`${process.env.SCRATCH}/renewals`, isValid ? "renewed\n" : "refused\n");
  if (isValid) issued++;
  // Long enough for the other builds to want one too.
  await setTimeout(1500);
  const tokens = {
    access_token: `access-${issued}`,
    refresh_token: `refresh-${issued}`,
    expires_in: 28_800,
    scope: "user:inference user:profile",
  };
  response.writeHead(isValid ? 200 : 400, { "content-type": "application/json" }).end(
    JSON.stringify(isValid ? tokens : { error: "invalid_grant" }),
  );
});
const proxy = http.createServer().on("connect", (_, socket) => {
  socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
  login.emit("connection", socket);
}).listen(0, "127.0.0.1", () => {
  const env = {
    ...process.env,
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NO_PROXY: "127.0.0.1",
    NODE_EXTRA_CA_CERTS: cert,
  };
  spawn(process.argv[2], process.argv.slice(3), { stdio: "inherit", env }).on(
    "exit",
    (code) => process.exit(code ?? 1),
  );
});
