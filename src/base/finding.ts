import { createHash } from 'node:crypto';

export const CRITICALITIES = ['low', 'medium', 'high', 'critical'] as const;
export type Criticality = (typeof CRITICALITIES)[number];

export const DISPOSITIONS = ['fix', 'regenerate', 'accept', 'escalate'] as const;
export type Disposition = (typeof DISPOSITIONS)[number];

/** What a reviewer means by each, after its name. */
export const STANCES: Record<Disposition, string> = {
  fix: 'wants a fix',
  regenerate: 'wants the code rewritten',
  accept: 'would merge the code as it is',
  escalate: 'leaves the decision to you',
};

/** From 1, both ends included. */
export interface LineRange {
  start: number;
  end: number;
}

/** What placed a finding: its quote in the diff, the file or the removed lines; its range; or its text. */
export const LINE_RESOLUTIONS = ['hunk_new', 'file', 'hunk_old', 'vendor', 'text', 'unresolved'] as const;
export type LineResolution = (typeof LINE_RESOLUTIONS)[number];

/** What one reviewer said about one defect. */
export interface VendorFinding {
  type: string;
  criticality: Criticality;
  disposition: Disposition;
  description: string;
  resolution?: string;
  file_path?: string;
  line_range?: LineRange;
  existing_code?: string;
  line_resolution?: LineResolution;
  /** The path that the reviewer named, when the reviewed commit has no such file. Text, never a location. */
  reported_path?: string;
  /** The acceptance criterion that this says is unmet. */
  criterion?: string;
  /** Whose fault it is, in a review of several jobs. */
  job?: string;
}

/** One vendor's part in a merged finding. `file` and `index` name its place in that vendor's findings. */
export interface FindingMember {
  vendor: string;
  file: string;
  index: number;
  disposition: Disposition;
  description: string;
}

/** One defect, as all the reviewers who reported it see it. */
export interface Finding {
  status: 'confirmed' | 'unconfirmed' | 'disagreement';
  type: string;
  criticality: Criticality;
  disposition: Disposition;
  description: string;
  resolution?: string;
  file_path: string | null;
  line_range: LineRange | null;
  /** As in VendorFinding; only without a `file_path`. */
  reported_path?: string;
  criterion?: string;
  job?: string;
  members: FindingMember[];
  /** What was said when a lone finding was put to others. */
  votes?: Vote[];
  /** It was upheld by a fresh conversation with the vendor that reported it, since there is no other. */
  single_vendor?: boolean;
}

export interface Vote {
  vendor: string;
  upheld: boolean;
  reason: string;
  /** The fault outlived this fix job. That it must be fixed was settled then, and is not put to a vote again. */
  after_fix?: string;
}

export function stanceOf({ upheld, after_fix }: Vote): string {
  if (after_fix !== undefined) return 'still finds the fault';
  return upheld ? 'agrees with the finding' : 'says the finding is wrong';
}

/** Reviewers disagree on it, or one says that a person must decide. */
export const needsUser = ({ disposition }: Finding): boolean => disposition === 'escalate';

export const outlivedFix = ({ votes }: Pick<Finding, 'votes'>): boolean =>
  !!votes?.some((it) => it.after_fix !== undefined);

export function blocksApply(finding: Finding): boolean {
  const { status, disposition, criterion } = finding;
  return (
    criterion !== undefined ||
    status === 'disagreement' ||
    needsUser(finding) ||
    (status === 'confirmed' && disposition !== 'accept')
  );
}

const keys = new WeakMap<FindingMember, string>();

/** Has the words in it, since a reviewer that is asked again may put another finding in the same place. */
export function memberKey(member: FindingMember): string {
  const { file, index, description } = member;
  const key =
    keys.get(member) ??
    createHash('sha256').update(`${file}\n${index}\n${description}`).digest('hex').slice(0, 16);
  keys.set(member, key);
  return key;
}

/** The vendors that reported or upheld the finding. */
export const vendorsOf = ({ members, votes = [] }: Finding): string[] => [
  ...new Set([...members, ...votes.filter((vote) => vote.upheld)].map((it) => it.vendor)),
];

export const gravity = ({ criticality }: Pick<Finding, 'criticality'>): number =>
  CRITICALITIES.indexOf(criticality);
