import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import type { Session } from "../api.js";
import type { Wording } from "../messages/en.js";
import { packagePath } from "../package-files.js";
import { messageOf } from "../system/failure.js";
import { asObject, jsonLine } from "../system/json.js";
import type { Fills } from "./fills.js";
import { checkSource, checkToken, HttpError, SAFE_HEADERS } from "./guard.js";
import { answer } from "./routes.js";
import { Strips } from "./strips.js";
import type { PanelEvent, View } from "./view.js";

const MAX_UNREAD_BYTES = 4 << 20;
const CLOSE_TIMEOUT_MS = 200;
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

export interface PanelOptions {
  port: number;
  token: string;
  fills: Fills;
  wording: Wording;
  /** The language, if the user chose one. */
  language?: string;
  redact(text: string): string;
}

export interface Panel {
  url: string;
  close(): Promise<void>;
}

/** Serves the page and its routes on loopback. It never keeps the process alive. */
export async function openPanel(
  session: Session,
  { token, fills, wording, language, redact, ...wanted }: PanelOptions,
): Promise<Panel> {
  const server = createServer((request, response) => {
    serve(request, response).catch((error) => {
      const { status = 500, about = undefined } = error instanceof HttpError ? error : {};
      request.resume();
      send(response, status, "application/json", jsonLine({ error: redact(messageOf(error)), about }));
    });
  });
  server.unref();
  server.on("connection", (socket) => socket.unref());
  server.listen(wanted.port, "127.0.0.1");
  await once(server, "listening").catch((error) => {
    const why =
      asObject(error).code === "EADDRINUSE" ? "it is in use; choose another with --web-port" : messageOf(error);
    throw new Error(`cannot open the panel on port ${wanted.port}: ${why}`);
  });
  const { port } = server.address() as AddressInfo;

  const strips = new Strips(session);
  const pages = new Set<ServerResponse>();
  const broadcast = (event: PanelEvent) => {
    const message = pages.size > 0 ? `data: ${jsonLine(event)}\n` : "";
    for (const page of pages) {
      if (page.writableLength > MAX_UNREAD_BYTES) page.destroy();
      else page.write(message);
    }
  };
  const unsubscribe = session.subscribe((event) => {
    strips.onEvent(event);
    broadcast(event);
  });
  fills.onChange = () => broadcast({ type: "panel_change" });

  const view = (): View => ({
    language,
    loops: strips.loops(),
    launchers: session.launchers.list().slice(1),
    fills: fills.list().map(({ slot, id, path }) => ({ slot, id, path })),
  });

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    checkSource(request, port);
    const url = new URL(`http://panel${request.url}`);
    const route = `${request.method} ${url.pathname}`;
    if (!url.pathname.startsWith("/api/")) return sendFile(response, route, fills);
    checkToken(request, token);
    if (route === "GET /api/events") {
      response.writeHead(200, { ...SAFE_HEADERS, "content-type": "text/event-stream" }).write(": open\n\n");
      pages.add(response);
      response.on("close", () => pages.delete(response));
      return;
    }
    const body = route === "GET /api/view" ? view() : await answer(session, wording, request, url);
    if (body === undefined) throw new HttpError(404, `no route ${route}`);
    send(response, 200, "application/json", jsonLine(body));
  }

  return {
    url: `http://127.0.0.1:${port}/#token=${token}`,
    async close() {
      unsubscribe();
      broadcast({ type: "session_end", view: view() });
      const closings = [...pages].map((page) => new Promise((resolve) => page.on("close", resolve).end()));
      pages.clear();
      const timer = setTimeout(() => server.closeAllConnections(), CLOSE_TIMEOUT_MS);
      await Promise.all(closings);
      clearTimeout(timer);
      server.close();
      server.closeAllConnections();
    },
  };
}

async function sendFile(response: ServerResponse, route: string, fills: Fills): Promise<void> {
  const name = route === "GET /" ? "index.html" : /^GET \/([\w-]+\.(?:js|css|svg))$/.exec(route)?.[1];
  const file = name ? packagePath(`dist/page/${name}`) : fills.list().find(({ path }) => route === `GET ${path}`)?.file;
  const content = file && (await readFile(file).catch(() => undefined));
  if (!content)
    throw new HttpError(404, route === "GET /" ? "the page has not been built: run npm run build" : "not found");
  send(response, 200, TYPES[extname(route === "GET /" ? "index.html" : route)] as string, content);
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { ...SAFE_HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
}
