import type { ReviewReport } from './report';

export function toSarif({ findings }: ReviewReport): object {
  const results = findings.map((finding) => ({ message: { text: finding.description } }));
  return { version: '2.1.0', runs: [{ tool: { driver: { name: 'Shardyard' } }, results }] };
}
