// Logs Jest, whatever program starts it. It wraps the function that starts a
// run and the one that adds up each file, and so leaves the reporters alone.
"use strict";
const Module = require("node:module");
const { Log } = require("./log.cjs");

/**
 * @typedef {object} FileResult
 * @property {string} testFilePath
 * @property {{message?: string}} [testExecError]
 * @property {string} [failureMessage]
 * @property {{ancestorTitles: string[], title: string, status: string, failing?: boolean, failureMessages: string[]}[]} testResults
 * @typedef {{numTotalTestSuites: number, numFailedTestSuites: number, testResults: FileResult[]}} Totals
 */

module.exports = function hook() {
  /** @type {Log | undefined} */
  let log;
  /** @type {Totals | undefined} */
  let totals;
  let finished = false;

  /** @param {Record<string, unknown>} options */
  function start(options) {
    if (!process.env.PAWL_REPORTS || options.listTests || options.showConfig || options.clearCache) return;
    log = new Log("jest");
    // Jest exits from inside the run when it finds no tests, and to bail out.
    process.on("exit", () => (finished || !totals || (process.exitCode && totals.numFailedTestSuites)) && log?.end());
  }

  /** @type {Record<string, (real: any) => object>} */
  const wrappers = {
    "@jest/core": ({ runCLI }) => ({
      /** @param {Record<string, unknown>} options @param {string[]} projects */
      runCLI(options, projects) {
        start(options);
        return runCLI(options, projects).finally(() => (finished = true));
      },
    }),
    "@jest/test-result": ({ addResult, makeEmptyAggregatedTestResult }) => ({
      makeEmptyAggregatedTestResult: () => (totals = makeEmptyAggregatedTestResult()),
      /** @param {Totals} sum @param {FileResult} file */
      addResult(sum, file) {
        addResult(sum, file);
        if (log) record(log, file);
      },
    }),
  };

  const load = Module._load;
  /** @param {string} request */
  Module._load = function (request) {
    const real = load.apply(this, arguments);
    if (request !== "@jest/core" && request !== "@jest/test-result") return real;
    return { __esModule: true, ...real, ...wrappers[request](real) };
  };
};

/** @param {Log} log @param {FileResult} file */
function record(log, { testFilePath, testExecError, failureMessage, testResults }) {
  if (testExecError) log.result(testFilePath, [], "fail", testExecError.message || failureMessage, !testResults.length);
  for (const { ancestorTitles, title, status, failing, failureMessages } of testResults) {
    const passed = failing ? "xfail" : "pass";
    const outcome = status === "failed" ? "fail" : status === "passed" ? passed : "skip";
    log.result(testFilePath, [...ancestorTitles, title], outcome, failureMessages?.[0]);
  }
}
