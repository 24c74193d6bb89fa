// Logs node:test, in the process that runs the tests. It listens to the stream
// that feeds the reporters, since naming a reporter would displace the command's own.
"use strict";
const { Readable } = require("node:stream");
const { Log } = require("./log.cjs");

/**
 * @typedef {object} TestEvent
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {boolean | string} [skip]
 * @property {boolean | string} [todo]
 * @property {boolean | string} [expectFailure]
 * @property {{type?: string, error?: Error & {failureType?: string}}} [details]
 */

module.exports = function hook() {
  const options = process.execArgv.join(" ");
  const isChild = process.env.NODE_TEST_CONTEXT?.startsWith("child");
  const isRunner = process.execArgv.includes("--test");
  if (isRunner && !isChild && !/test-isolation[= ]none/.test(options)) {
    // Each file gets a process, which reports. This says that the runner ran, even if it finds none.
    const saved = { ...process.env };
    new Log("node:test").end();
    Object.assign(process.env, saved);
    return;
  }

  const main = isRunner && !isChild ? "" : process.argv[1];
  let listen = isChild || isRunner ? watch(main) : undefined;
  const { emit } = Readable.prototype;
  Object.defineProperty(Readable.prototype, "emit", {
    configurable: true,
    writable: true,
    /** @param {string | symbol} type @param {TestEvent} event */
    value(type, event) {
      if (typeof type === "string" && type.startsWith("test:") && this.constructor.name === "TestsStream") {
        if (!listen && process.env.PAWL_REPORTS) listen = watch(main);
        listen?.(this, type, event);
      }
      return emit.apply(this, arguments);
    },
  });
};

/**
 * @param {string | undefined} main the file that is being run, if there is only one
 * @returns {(stream: Readable, type: string, event: TestEvent) => void}
 */
function watch(main) {
  const log = new Log("node:test");
  /** @type {string[]} */
  const names = [];
  /** @type {Readable | undefined} */
  let outermost;
  /** @type {unknown} */
  let crash;
  let finished = false;
  let failed = false;

  process.on("uncaughtExceptionMonitor", (error) => (crash ??= error));
  process.on("beforeExit", () => (finished = true));
  process.on("exit", (code) => {
    const status = process.exitCode ?? code;
    if (status && !failed) log.result(main || "", [], "fail", crash ?? `exit status ${status}`, Boolean(crash) && !names.length);
    if (finished || crash) log.end();
  });

  return (stream, type, event) => {
    if (stream !== (outermost ??= stream)) return;
    if (type === "test:start") names.splice(event.nesting, Infinity, event.name);
    if (type === "test:plan" && event.nesting === 0) finished = true;
    if (type !== "test:pass" && type !== "test:fail") return;

    const { type: kind, error } = event.details ?? {};
    const inherited = error?.failureType === "subtestsFailed";
    const status = event.skip ? "skip" : event.todo || event.expectFailure ? "xfail" : error ? "fail" : "pass";
    failed ||= status === "fail";
    if (kind === "suite" && (status === "pass" || inherited)) return;
    const path = [...names.slice(0, event.nesting), event.name];
    log.result(main || event.file?.replace(/^file:\/\//, "") || "", path, status, inherited ? "" : error?.cause || error);
  };
}
