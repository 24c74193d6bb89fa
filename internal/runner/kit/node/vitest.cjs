// Logs Vitest. Its reporters and its sequencer are handed the running instance,
// whose state is read at exit; naming another reporter would displace the project's own.
"use strict";
const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const { Log } = require("./log.cjs");

/**
 * @typedef {object} Task a file, a suite or a test
 * @property {string} name
 * @property {string} mode
 * @property {string} [filepath]
 * @property {boolean} [fails]
 * @property {Task[]} [tasks]
 * @property {{state: string, errors?: Error[]}} [result]
 * @typedef {{config: {dangerouslyIgnoreUnhandledErrors?: boolean}, state: {getFiles(): Task[], getUnhandledErrors(): Error[]}}} Vitest
 */

/** @param {string} home the folder of the vitest package */
module.exports = function hook(home) {
  const log = new Log("vitest");
  /** @type {Vitest | undefined} */
  let vitest;

  async function watchClasses() {
    for (const entry of ["node", "reporters"]) {
      const exported = await import(pathToFileURL(`${home}/dist/${entry}.js`).href);
      for (const [name, value] of Object.entries(exported)) {
        const method = name === "BaseSequencer" ? "sort" : name.endsWith("Reporter") ? "onInit" : "";
        const real = value?.prototype?.[method];
        if (!real) continue;
        /** @param {Vitest} instance */
        value.prototype[method] = function (instance) {
          vitest ??= this.ctx ?? instance;
          return real.apply(this, arguments);
        };
      }
      if (exported.DefaultReporter) return;
    }
  }

  const { runMain } = Module;
  /** @param {string[]} args */
  Module.runMain = (...args) => {
    const run = () => runMain(...args);
    watchClasses().then(run, run);
  };

  process.on("exit", () => {
    if (!vitest || /^(list|bench)$/.test(process.argv[2])) return log.discard();
    for (const file of vitest.state.getFiles()) record(log, file.filepath || "", [], file);
    const [stray] = vitest.state.getUnhandledErrors();
    if (stray && !vitest.config.dangerouslyIgnoreUnhandledErrors) log.result("", ["unhandled errors"], "fail", stray);
    log.end();
  });
};

/** @param {Log} log @param {string} file @param {string[]} names @param {Task} task */
function record(log, file, names, { tasks, result, fails }) {
  const error = result?.errors?.[0];
  if (!tasks) {
    const passed = fails ? "xfail" : "pass";
    log.result(file, names, result?.state === "fail" ? "fail" : result?.state === "pass" ? passed : "skip", error);
    return;
  }
  if (error) log.result(file, names, "fail", error, !tasks.length);
  for (const task of tasks) record(log, file, [...names, task.name], task);
}
