// Logs Mocha, from the events that its reporters also get.
"use strict";
const { Log } = require("./log.cjs");

/** @typedef {{file?: string, parent?: {file?: string}, titlePath(): string[]}} Runnable a test or a hook */

/** @param {string} home the folder of the mocha package */
module.exports = function hook(home) {
  /** @type {Log | undefined} */
  let log;
  // Not sooner: Mocha may first start itself again, with other options for Node.
  const start = () => (log ??= process.env.PAWL_REPORTS ? new Log("mocha") : undefined);

  const library = require("node:fs").readdirSync(`${home}/lib`).find((name) => /^mocha\.c?js$/.test(name));
  const { prototype } = library ? require(`${home}/lib/${library}`) : {};
  if (!prototype) return;
  const { loadFilesAsync, run } = prototype;
  /** @type {unknown} */
  let outermost;

  prototype.loadFilesAsync = function () {
    if (this !== (outermost ??= this) || !start()) return loadFilesAsync.apply(this, arguments);
    let loading = "";
    this.suite.on("pre-require", (/** @type {unknown} */ _, /** @type {string} */ file) => (loading = file));
    return loadFilesAsync.apply(this, arguments).catch((/** @type {unknown} */ error) => {
      log?.result(loading, [], "fail", error, true);
      log?.end();
      throw error;
    });
  };

  prototype.run = function () {
    if (this !== (outermost ??= this) || !start()) return run.apply(this, arguments);
    const runner = run.apply(this, arguments);
    for (const [event, status] of Object.entries({ pass: "pass", fail: "fail", pending: "skip" })) {
      runner.on(event, (/** @type {Runnable} */ test, /** @type {unknown} */ error) =>
        log?.result(test.file || test.parent?.file || "", test.titlePath(), status, error),
      );
    }
    runner.prependListener("end", () => log?.end());
    return runner;
  };
};
