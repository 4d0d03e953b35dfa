// Serves a folder on this machine, opens its page in headless Chromium, and prints what that logs after `result: `.
//
//   node browser.mjs FOLDER
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFile, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join, normalize } from "node:path";
import { createInterface } from "node:readline";

const TYPES = { ".html": "text/html", ".js": "text/javascript" };
const MOST_SECONDS = 300;

const server = createServer((request, response) => {
  readFile(join(process.argv[2], normalize(request.url)), (error, bytes) => {
    response.writeHead(error ? 404 : 200, { "Content-Type": TYPES[extname(request.url)] ?? "text/plain" }).end(bytes);
  });
});
await once(server.listen(0, "127.0.0.1"), "listening");

const profile = mkdtempSync(join(tmpdir(), "chromium"));
const flags = [
  ...["--headless", "--no-first-run", "--enable-logging=stderr", `--user-data-dir=${profile}`],
  // Without these it finds no adapter on Linux.
  ...["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--enable-unsafe-swiftshader"],
  // It is to reach nothing but the server above.
  ...["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  ...["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];
const page = `http://127.0.0.1:${server.address().port}/index.html`;
const browser = spawn("chromium", [...flags, page], { stdio: ["ignore", "ignore", "pipe"], timeout: 1000 * MOST_SECONDS });
const ended = once(browser, "exit");
let result;
for await (const line of createInterface(browser.stderr)) {
  result = line.match(/"result: (.*?)(", source:|$)/)?.[1];
  if (result) break;
}
browser.kill();
await ended;
rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
console.log(result ?? "the page gave no result");
process.exit(0);
