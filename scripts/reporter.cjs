const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

/** The end of the output may be all that a CI log shows. */
const withReason = (test, error) => `${test.fullTitle()}\n  ${String(error).slice(0, 600)}`;

/** Mocha's spec reporter, which also leaves the outcome of each test where scripts/test.mjs asks for it. */
module.exports = class TallyReporter extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const tally = { passed: 0, failed: [], skipped: [] };
    const file = options.reporterOption.tally;
    runner.on('pass', () => tally.passed++);
    runner.on('fail', (test, error) => tally.failed.push(withReason(test, error)));
    runner.on('pending', (test) => tally.skipped.push(test.fullTitle()));
    runner.once('end', () => writeFileSync(file, JSON.stringify(tally)));
  }
};
