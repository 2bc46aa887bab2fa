import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Axis } from '../../src/editor/graph/webview/axis';
import { gridOf } from '../../src/editor/graph/webview/grid';
import { layOut } from '../../src/editor/graph/webview/layout';
import { criticalPath } from '../../src/editor/graph/webview/measures';
import { shapeOf } from '../../src/editor/graph/webview/shape';
import { describePath, describeSaving, duration } from '../../src/editor/graph/webview/words';

const span = (kind, start, end) => ({ kind, start: start * 1000, end: end * 1000, attempt: 1 });
const job = (id, needs = [], more = {}) => ({ id, needs, status: 'pending', open: true, spans: [], ...more });
const done = (id, needs, ...spans) => job(id, needs, { status: 'done', open: false, spans });
const pathOf = (jobs) => criticalPath(shapeOf(jobs), new Map(jobs.map((it) => [it.id, it])));
const arrowsOf = (jobs) => [...shapeOf(jobs)].flatMap(([to, from]) => from.map((id) => `${id}>${to}`)).sort();

const graphs = fc
  .array(fc.array(fc.nat(), { maxLength: 4 }), { maxLength: 30, size: 'max' })
  .map((all) => all.map((picks, at) => job(`j${at}`, at ? picks.map((it) => `j${it % at}`) : [])).reverse());

function reached(sources, from) {
  const found = new Set(from);
  for (const id of found) for (const next of sources.get(id)) found.add(next);
  return found;
}

const WIDE = { width: 918, height: 580 };
const NARROW = { width: 440, height: 560 };
/** Titles of 60 characters. */
const CONTENT = { titleWidth: 400, detailLines: 2 };
const laidOut = (jobs, room) => layOut(gridOf(shapeOf(jobs)), room, CONTENT);

function assertReadable(shape) {
  const grid = gridOf(shape);
  for (const room of [WIDE, NARROW]) {
    const { places, arrows, width, height, card, flow } = layOut(grid, room, CONTENT);
    assert.equal(places.size, shape.size);
    const [along, length] = flow === 'across' ? ['x', card.width] : ['y', card.height];
    for (const { from, to } of arrows) assert.ok(places.get(from)[along] + length < places.get(to)[along]);
    const cards = [...places.values()];
    for (const [at, { x, y }] of cards.entries()) {
      assert.ok(x >= 0 && y >= 0 && x + card.width <= width && y + card.height <= height);
      const covers = (it) => Math.abs(it.x - x) < card.width && Math.abs(it.y - y) < card.height;
      assert.equal(cards.slice(0, at).find(covers), undefined);
    }
  }
}

describe('the graph of jobs', () => {
  it('keeps every order, with no arrow that the others imply', () => {
    const holds = (jobs) => {
      const shape = shapeOf(jobs);
      const declared = new Map(jobs.map((it) => [it.id, it.needs]));
      for (const [id, sources] of shape) {
        assert.deepEqual(reached(shape, sources), reached(declared, declared.get(id)));
        for (const [at, from] of sources.entries())
          assert.ok(!reached(shape, sources.toSpliced(at, 1)).has(from));
      }
    };
    fc.assert(fc.property(graphs, holds), { seed: 1, numRuns: 60 });
  });

  it('draws a plan with a cycle or an unknown dependency', () => {
    assert.deepEqual(arrowsOf([job('a', ['b']), job('b', ['a', 'gone']), job('c', ['c', 'b'])]), [
      'a>b',
      'b>c',
    ]);
  });

  it('puts children between their parent and the jobs that wait for it', () => {
    const children = [job('x', [], { parent: 'a' }), job('y', [], { parent: 'a' })];
    assert.deepEqual(arrowsOf([job('a'), job('b', ['a']), ...children]), ['a>x', 'a>y', 'x>b', 'y>b']);
  });

  it('turns or stacks to fit the width, with room for whole titles', () => {
    const chain = Array.from({ length: 7 }, (_, at) => job(`c${at}`, at ? [`c${at - 1}`] : []));
    const fan = [job('a'), ...[...'bcde'].map((id) => job(id, ['a'])), job('f', [...'bcde'])];
    const lone = [...'abcdefg'].map((id) => job(id));
    for (const [jobs, room, expected] of [
      [fan, WIDE, 'across'],
      [chain, WIDE, 'down'],
      [fan, NARROW, 'stacked'],
      [lone, WIDE, 'across'],
    ]) {
      const { flow, width, height, card } = laidOut(jobs, room);
      assert.equal(flow, expected);
      assert.ok(width <= room.width && (room === NARROW || jobs === chain || height <= room.height));
      assert.ok(card.titleLines * (card.width - 22) >= CONTENT.titleWidth);
    }
  });

  it('puts each card after its dependencies and on no other', () => {
    fc.assert(
      fc.property(graphs, (jobs) => assertReadable(shapeOf(jobs))),
      { seed: 1, numRuns: 40 },
    );
    const chain = Array.from({ length: 150 }, (_, at) =>
      job(`c${at}`, at ? [`c${at - 1}`, `side${at}`] : []),
    );
    assertReadable(shapeOf([...chain, ...chain.map((_, at) => job(`side${at}`))]));
  });
});

describe('the critical path', () => {
  it('is the chain with most jobs left until one has been timed', () => {
    const path = pathOf([done('t', []), done('u', ['t']), job('v', ['u']), job('a'), job('b', ['a'])]);
    assert.deepEqual([path.ids, describePath(path)], [['a', 'b'], 'longest chain: 2 jobs']);
    assert.deepEqual(pathOf([job('a'), job('b')]).ids, []);
  });

  it('goes by time at work, and not by waiting', () => {
    const path = pathOf([
      done('a', [], span('agent', 0, 10), span('decision', 10, 900)),
      done('b', ['a'], span('agent', 900, 910)),
      done('slow', [], span('agent', 0, 60), span('gates', 60, 65)),
    ]);
    assert.deepEqual([path.ids, describePath(path)], [['slow'], 'longest chain: 1 job, 1m 5s']);
  });

  it('gives unfinished jobs the mean time, and says that it is an estimate', () => {
    const timed = [done('a', [], span('agent', 0, 10)), done('b', [], span('agent', 0, 30))];
    const path = pathOf([...timed, job('c', ['a']), job('d', ['c'])]);
    assert.deepEqual([path.ids, describePath(path)], [['a', 'c', 'd'], 'longest chain: 3 jobs, about 50s']);
  });
});

describe('the times shown', () => {
  it('count as saved only work that overlapped', () => {
    const a = done(
      'a',
      [],
      span('setup', 0, 5),
      span('agent', 5, 65),
      span('decision', 65, 500),
      span('gates', 500, 510),
    );
    const b = done('b', [], span('queued', 0, 20), span('agent', 20, 80));
    assert.equal(describeSaving([a, b]), 'Saved 45s: work took 1m 25s, against 2m 10s one job at a time');
    assert.equal(describeSaving([a]), 'Work took 1m 10s, one job at a time');
    assert.equal(describeSaving([job('c')]), '');
  });

  it('shorten a night in which nothing worked, and put no tick in it', () => {
    const axis = new Axis([
      span('agent', 0, 50),
      span('decision', 50, 40_000),
      span('agent', 40_000, 40_050),
    ]);
    const places = [50_000, 40_000_000, 40_050_000].map((time) => Math.round(axis.place(time)));
    assert.deepEqual(places, [50_000, 56_000, 106_000]);
    assert.deepEqual(axis.ticks(6), [0, 30_000, 40_020_000]);
  });

  it('round without ever reading 60s', () => {
    assert.deepEqual([0, 1240, 9960, 59_600, 3_599_700, 5_400_000].map(duration), [
      '0s',
      '1.2s',
      '10s',
      '1m',
      '1h',
      '1h 30m',
    ]);
  });
});
