// Node loads this as it starts. It hooks whichever test runner the process turns out to be.
"use strict";
const { env, argv } = process;

// An older Node could not parse the hooks.
if (env.PAWL_REPORTS && parseInt(process.versions.node) >= 16 && require("node:worker_threads").isMainThread) {
  // The shim took itself off PATH, yet npm's scripts need it too.
  const shim = `${require("node:path").dirname(__dirname)}/bin/node/shim`;
  if (env.PATH && !env.PATH.includes(shim)) env.PATH = `${shim}:${env.PATH}`;

  const [, home, name] = /^(.*\/node_modules\/(vitest|mocha))\//.exec(mainScript()) || [];
  if (name) {
    require(`./${name}.cjs`)(home);
  } else {
    require("./jest.cjs")();
    require("./nodetest.cjs")();
  }
}

/** @returns {string} */
function mainScript() {
  try {
    return require("node:fs").realpathSync(argv[1]);
  } catch {
    return "";
  }
}
