import path from 'node:path';

const FEATURE_KINDS: [RegExp, string][] = [
  [/\/work-packages\.yaml$/i, 'work packages'],
  [/^specs\//, 'Spec Kit'],
  [/^openspec\//, 'OpenSpec'],
  [/^\.kiro\//, 'Kiro'],
];

const TOOL_KINDS: [RegExp, string][] = [
  [/^\.planning\//, 'GSD'],
  [/^\.taskmaster\//, 'Task Master'],
  [/^\.beads\//, 'beads'],
  [/(^|\/)prd\.json$/, 'Ralph'],
  [/^(_bmad-output|docs\/stories)\//, 'BMAD'],
  [/(^|[\\/])\.cursor[\\/]/, 'Cursor'],
];

/** Such a plan is prose by nature, and is converted when it is dispatched. */
export const isFromPlanMode = (plan: string): boolean =>
  path.isAbsolute(plan) || /^\.(claude|cursor)\//.test(plan);

/** Every feature's plan has the same file name, so its folder names it. */
export function labelOfPlan(plan: string): { label: string; description?: string } {
  const { dir, name } = path.posix.parse(plan);
  const [, kind] = FEATURE_KINDS.find(([place]) => place.test(plan)) ?? [];
  if (kind) return { label: path.posix.basename(dir), description: kind };
  const tool = TOOL_KINDS.find(([place]) => place.test(plan))?.[1] ?? (isFromPlanMode(plan) && 'plan mode');
  if (tool) {
    const label = path.basename(plan).replace(/(\.plan)?\.md$/i, '');
    return { label, description: path.isAbsolute(plan) ? `${tool}, in your home folder` : tool };
  }
  const [, date, title = name] = /^(\d{4}-\d\d-\d\d)-(.+)$/.exec(name) ?? [];
  return { label: title, description: date };
}
