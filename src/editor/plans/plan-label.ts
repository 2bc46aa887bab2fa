import path from 'node:path';

const FEATURE_KINDS: [RegExp, string][] = [
  [/\/work-packages\.yaml$/i, 'work packages'],
  [/^specs\//, 'Spec Kit'],
  [/^openspec\//, 'OpenSpec'],
  [/^\.kiro\//, 'Kiro'],
];

/** Every feature's plan has the same file name, so its folder names it. */
export function labelOfPlan(plan: string): { label: string; description?: string } {
  const { dir, name } = path.posix.parse(plan);
  const [, kind] = FEATURE_KINDS.find(([place]) => place.test(plan)) ?? [];
  if (kind) return { label: path.posix.basename(dir), description: kind };
  const [, date, title = name] = /^(\d{4}-\d\d-\d\d)-(.+)$/.exec(name) ?? [];
  return { label: title, description: date };
}
