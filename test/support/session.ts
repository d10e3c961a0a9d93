import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { Lookout } from "../../src/loop/run/lookout.ts";
import { openSession } from "../../src/session.ts";
import { startServer } from "./server.ts";

/** A scratch working directory and home folder, and an environment that knows only them. */
export function workspace() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "loopchat-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [cwd, home] = [join(root, "work"), join(root, "home")];
  for (const folder of [cwd, home]) mkdirSync(folder);
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
  return {
    cwd,
    home,
    env,
    write(path, content) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), content);
    },
    read: (path) => readFileSync(join(cwd, path), "utf8"),
    git: (...args) =>
      execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
        cwd,
        env,
        stdio: "pipe",
      }),
  };
}

export async function serve(...handlers) {
  const server = await startServer(...handlers);
  onTestFinished(() => server.close());
  return server;
}

/** For a test that scripts one output for each tick on the real clock, where a request would outlast the interval. */
export function lookOnlyAtTicks() {
  const spy = vi.spyOn(Lookout.prototype, "start").mockReturnValue();
  onTestFinished(() => spy.mockRestore());
}

export const withoutHeads = (notifications) => notifications.replace(/^.*?, [\d -]*\d\d:\d\d: /gm, "");

/** A session against its own server. Discovery is given no ports unless `host` names some. */
export async function chat(handlers = [], options = {}, host = {}) {
  const place = workspace();
  const server = await serve(...handlers);
  const settings = {
    baseUrl: server.url,
    model: "mock",
    cwd: place.cwd,
    ...options,
    env: { ...place.env, ...options.env },
  };
  const { session, ctx } = openSession(settings, { localServers: [], ...host });
  onTestFinished(() => session.dispose());
  const events = [];
  session.subscribe((event) => events.push(event));
  const of = (type) => events.filter((event) => event.type === type);
  return {
    ...place,
    server,
    session,
    ctx,
    events,
    of,
    run: session.run,
    texts: (type) => of(type).map(({ text }) => text),
    /** The notifications, without the name and the time that they start with. */
    notified: () => of("notification").map(({ text }) => withoutHeads(text)),
    notices: () =>
      of("notice")
        .map(({ text }) => text)
        .join("\n"),
    summary: () => events.findLast(({ type }) => type === "loop_end" || type === "loop_pause")?.text,
    /** Calls `action` on each event of a type. */
    on: (type, action) => session.subscribe((event) => event.type === type && action(event)),
    /** Resolves once `count` events of a type have come. */
    seen: (type, count = 1) =>
      new Promise((resolve) => {
        const check = () => of(type).length >= count && resolve(of(type)[count - 1]);
        session.subscribe(check);
        check();
      }),
  };
}

/** A session with its panel open, and a way to call its routes. */
export async function panel(...args) {
  const t = await chat(...args);
  const address = await t.session.web.open();
  const { origin, port, hash } = new URL(address);
  const token = hash.replace("#token=", "");
  const send = (method, path, { body = undefined, headers = {} } = {}) =>
    new Promise((resolve, reject) => {
      const options = { method, path, agent: false, headers: { authorization: `Bearer ${token}`, ...headers } };
      request(origin, options, resolve)
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });
  const api = async (...call) => {
    const response = await send(...call);
    const content = await text(response);
    const body = response.headers["content-type"].includes("json") ? JSON.parse(content) : content;
    return { status: response.statusCode, headers: response.headers, body };
  };
  return { ...t, address, port, token, send, api };
}

export function isAlive(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", `${Number(pid)}`])
      .toString()
      .trim()
      .startsWith("Z");
  } catch (error) {
    if (error.status !== 1) throw error;
    return false;
  }
}

/** Text as editors and Windows save it. */
export const SAVED_AS = {
  "UTF-8": (text) => Buffer.from(text),
  BOM: (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  CR: (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "no final newline": (text) => Buffer.from(text.trimEnd()),
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

/** Files whose encoding could only be guessed. */
export const NOT_UTF8 = {
  "UTF-16 without BOM": (text) => Buffer.from(text, "utf16le"),
  "Windows-1251": (text) => Buffer.concat([Buffer.from(text), Buffer.from([0xcf, 0xf0, 0xe8, 0xe2, 0xe5, 0xf2])]),
};
