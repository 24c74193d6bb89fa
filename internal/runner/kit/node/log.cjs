// The log of one run, one JSON object a line.
"use strict";
// Taken now, before a test can mock them.
const { openSync, writeSync, rmSync } = require("node:fs");
const { stringify } = JSON;

const kit = require("node:path").dirname(__dirname);

/** @typedef {"pass" | "fail" | "skip" | "xfail"} Status */

class Log {
  /**
   * Starts the log, and gives the tests the environment that they would have
   * had, so that a runner which they start reports nothing.
   * @param {string} runner
   */
  constructor(runner) {
    const { env } = process;
    this.path = `${env.PAWL_REPORTS}/${runner}.${process.pid}.${process.hrtime.bigint()}`;
    this.fd = openSync(this.path, "a");
    const ours = new RegExp(`(--require=)?${kit.replace(/\W/g, "\\$&")}/[^: ]*[: ]?`, "g");
    for (const name of (env.PAWL_HOOKED || "").split(" ")) {
      const value = (env[name] || "").replace(ours, "");
      if (value) env[name] = value;
      else delete env[name];
    }
    delete env.PAWL_HOOKED;
    delete env.PAWL_REPORTS;
  }

  /**
   * @param {string} file
   * @param {string[]} names of the test's suites and then its own; none for the file as a whole
   * @param {Status} status
   * @param {unknown} [error]
   */
  result(file, names, status, error, broken = false) {
    const name = names.join(" > ").slice(0, 4000);
    const message = status === "fail" ? describe(error).slice(0, 2000) : "";
    writeSync(this.fd, `${stringify({ file, name, status, message, broken })}\n`);
  }

  end() {
    writeSync(this.fd, '{"end":true}\n');
  }

  /** Takes the log back, when the runner was not asked to run tests. */
  discard() {
    rmSync(this.path);
  }
}

/** @param {any} error whatever was thrown @returns {string} */
function describe(error) {
  if (typeof error === "string") return error.replace(/\n +at .*(node_modules|node:|\(<anonymous>).*/g, "");
  // An error from another process has its class only in its stack.
  const name = /^\w+Error\b/.exec(error?.stack)?.[0] || error?.name || "Error";
  return error?.message ? `${name}: ${error.message}` : "";
}

module.exports = { Log };
