import { existsSync, readdirSync } from 'node:fs';
import { MATCH_THRESHOLD, mergeFindings } from '../src/review/consensus/consensus';
import { countPairs, findingsFolder, keyedSets, readSet, score } from '../test/review/key';

const THRESHOLDS = [0.25, 0.275, 0.3, 0.325, 0.35, 0.375, 0.4];
const FINDINGS = 5000;
const VENDORS = ['one', 'two', 'three', 'four'];

function report(label, { precision, recall, f1 }) {
  const [p, r, f] = [precision, recall, f1].map((value) => value.toFixed(3));
  console.log(`${label.padEnd(24)} precision ${p}  recall ${r}  F1 ${f}`);
}

function measureMatching() {
  const sets = keyedSets();
  const shipped = score(sets.map((set) => countPairs(set)));
  console.log(`Consensus on ${sets.length} reviews with ${shipped.wanted} model-labelled pairs`);
  report(`as shipped (${MATCH_THRESHOLD})`, shipped);

  const sweep = THRESHOLDS.map((threshold) => sets.map((set) => countPairs(set, threshold)));
  sweep.forEach((counts, at) => report(`  threshold ${THRESHOLDS[at]}`, score(counts)));
  // Each review is scored at the threshold that is best on the others.
  const heldOut = sets.map((_, out) => {
    const f1 = (counts) => score(counts.toSpliced(out, 1)).f1;
    return sweep.reduce((best, counts) => (f1(counts) > f1(best) ? counts : best))[out];
  });
  report('each review held out', score(heldOut));
}

function measureTime(label, findingAt) {
  const each = FINDINGS / VENDORS.length;
  const sources = VENDORS.map((vendor, at) => ({
    vendor,
    file: `${vendor}.json`,
    findings: Array.from({ length: each }, (_, index) => findingAt(at * each + index)),
  }));
  const [started, used] = [performance.now(), process.cpuUsage()];
  mergeFindings(sources);
  const { user, system } = process.cpuUsage(used);
  const [elapsed, cpu] = [performance.now() - started, (user + system) / 1000].map(Math.round);
  console.log(`${FINDINGS} findings, ${label}: ${elapsed} ms (${cpu} ms of CPU)`);
}

if (existsSync(findingsFolder)) {
  const real = readdirSync(findingsFolder).flatMap((name) => readSet(name).flatMap((it) => it.findings));
  measureTime('real ones repeated', (at) => real[at % real.length]);
  measureMatching();
} else {
  console.log(`Left out the real findings: there are none at ${findingsFolder} (set SHARDYARD_CORPUS).`);
}
measureTime('all alike on one line', (at) => ({
  type: 'correctness',
  criticality: 'high',
  disposition: 'fix',
  description: `The handler for request ${at} dereferences a session that may be null.`,
  file_path: 'src/server.ts',
  line_range: { start: 10, end: 10 },
}));
