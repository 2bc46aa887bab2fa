import { labelled, plain, type Block } from '../markdown/blocks';
import { APART, DEPENDS_LABEL, EVERYTHING, link, PRECEDES, saying, WAITS } from '../ordering/stated';
import { TaskNames } from '../ordering/task-names';
import type { Item, Phase } from './items';

/** The order that a task list gives in words. */
export interface ItemNeeds {
  /** From a "Dependencies" field or "(depends on T012)". An empty list means "None". */
  declared: Map<Item, Item[]>;
  /** From looser wording, with the reason. It counts only where it points to an earlier task. */
  implied: Map<Item, Map<Item, string>>;
  phases: Map<Phase, Map<Phase, string>>;
  /** Tasks that depend on all before them. */
  afterAll: Set<Item>;
  unknown: [Item, string][];
  /** The tasks that a part of an item's list of dependencies stands for. */
  namedBy(item: Item, text: string): Item[];
}

const INLINE =
  /\b(?:depends on|depends:|blocked by|requires|after) ((?:tasks? )?(?:t\d|\d+\.\d+(?=[,)]| and|\.?$))[^;()]*)/gi;
const NUMBER = /\bt\d+[a-z]?\b|\b\d+\.\d+[a-z]?\b/gi;
const TASK_IDS = /\bt\d+[a-z]?(?:\s*[-–]\s*t\d+)?\b/gi;
const PHASE_NAME =
  /\b(?:(user stor(?:y|ies)|story|us)|phases?) ?(\d+(?:\.\d+)?(?:(?:, | and | ?[&+/] ?)\d+)*)\b/gi;
const NO_NEED = /\b(no|not|without) (\w+ )?dependenc.*|\b(may|can) (integrate|run (in )?parallel).*/i;

export function readItemNeeds(phases: readonly Phase[], rest: readonly Block[]): ItemNeeds {
  const items = phases.flatMap((phase) => phase.items);
  const names = new TaskNames(items);
  const needs: ItemNeeds = {
    declared: new Map(),
    implied: new Map(),
    phases: new Map(),
    afterAll: new Set(),
    unknown: [],
    namedBy: (item, text) => namedIn(text, items.indexOf(item)),
  };
  const byId = (text: string, place?: number) => names.listed(text.match(TASK_IDS)?.join(', ') ?? '', place);
  const byName = new Map<string, Phase>();
  for (const phase of phases) byName.set(`story ${phase.story}`, phase).set(`phase ${phase.number}`, phase);
  const phasesIn = (text: string) =>
    Array.from(text.matchAll(PHASE_NAME)).flatMap(([, story, list = '']) =>
      list.split(/[^\d.]+/).flatMap((number) => byName.get(`${story ? 'story' : 'phase'} ${number}`) ?? []),
    );
  const namedIn = (list: string, place: number) => {
    const named = /^\W*(none|n\/a)/i.test(list) ? [] : names.listed(list.replace(PHASE_NAME, ''), place);
    return [...named.flatMap((it) => [it, ...it.children]), ...phasesIn(list).flatMap((it) => it.items)];
  };

  for (const [place, item] of items.entries()) {
    for (const value of dependencyTexts(item)) {
      const list = value.replace(/\([^()]*\)/g, ' ').replace(APART, '');
      needs.declared.set(item, [...(needs.declared.get(item) ?? []), ...namedIn(list, place)]);
      if (EVERYTHING.test(list)) needs.afterAll.add(item);
      for (const name of list.replace(PHASE_NAME, '').match(NUMBER) ?? []) {
        if (names.listed(name).length === 0) needs.unknown.push([item, name]);
      }
    }
    const text = item.blocks.map((block) => block.text.replace(APART, '')).join('\n');
    for (const other of [...byId(text, place), ...names.named(text, place)]) {
      link(needs.implied, [item], [other], `its text refers to ${other.label}`);
    }
    link(needs.phases, [item.phase], phasesIn(item.title), saying(item.title));
  }

  const read = (block: Block, own?: Phase) => {
    for (const line of block.kind === 'row' ? [] : plain(block.text).split('\n')) {
      const reason = saying(line);
      let subject = own ? [own] : [];
      for (const sentence of line.slice(0, 1000).split(/[.;]\s/)) {
        const stated = sentence.replace(APART, '').replace(NO_NEED, '');
        const [before = '', ...after] = stated.split(
          new RegExp(`${WAITS.source}|\\b(?:builds on|extends)\\b`, 'i'),
        );
        if (subject.length === 0) subject = phasesIn(before.split(':')[0] ?? '');
        link(needs.phases, subject, phasesIn(after.join(' ')), reason);
        link(needs.implied, byId(before), byId(after.join(' ')), reason);
        const chain = stated.split(PRECEDES);
        for (const [at, stage] of chain.slice(1).entries())
          link(needs.implied, byId(stage), byId(chain[at] ?? ''), reason);
      }
    }
  };
  for (const block of rest) read(block);
  for (const phase of phases) for (const block of phase.notes) read(block, phase);
  return needs;
}

function dependencyTexts({ title, blocks }: Item): string[] {
  const fields = blocks
    .flatMap(({ kind, text }) => (kind === 'code' ? [] : text.split('\n')))
    .map((line) => labelled(line.trim()))
    .flatMap((field) => (field && DEPENDS_LABEL.test(field.label) ? plain(field.value) : []));
  return [...fields, ...Array.from(title.matchAll(INLINE), ([, list = '']) => list)];
}
