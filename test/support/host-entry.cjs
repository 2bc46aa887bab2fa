// What VS Code loads, inside its extension host, to run the suites. run-host-suite.ts says which.
const { appendFileSync } = require('node:fs');
const { format } = require('node:util');
const { Mocha } = require('mocha');
const { timeout } = require('../../.mocharc.json');
const reporter = require('../../scripts/reporter.cjs');

exports.run = async () => {
  const { bundle, log, tally, fgrep } = JSON.parse(process.env.SHARDYARD_HOST_SUITE);
  // The host's own console goes to the window.
  const print = (...parts) => appendFileSync(log, `${format(...parts)}\n`);
  Mocha.reporters.Base.consoleLog = print;
  try {
    const mocha = new Mocha({
      timeout,
      fgrep,
      forbidOnly: true,
      color: false,
      reporter,
      reporterOption: { tally },
    });
    await new Promise((resolve) => mocha.addFile(bundle).run(resolve));
  } catch (error) {
    print(error);
    throw error;
  }
};
