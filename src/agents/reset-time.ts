const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { d: DAY_MS, h: 3_600_000, m: 60_000, s: 1000 };
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

const CUE =
  /(?:retry[-_ ]?(?:after|delay)|(?:retry(?:ing)?|try again|resets?)(?:[ _](?:in|after|at|on))?|limit reached\|)["':= ]*/gi;
const AMOUNT =
  /(?:, | and | )?(\d+(?:\.\d+)?) ?(ms|milliseconds?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/giy;
const TIMESTAMP =
  /^(?:\d{4}-\d\d-\d\d[T ][\d:.]+\d(?:Z|[+-]\d\d:?\d\d)?|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)/;
const CLOCK =
  /^(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?(\d\d?)(?=:\d\d| ?[ap]m)(?::(\d\d))? ?([ap]m)?(?: \(?(UTC|\w+\/[\w/+-]+))?/i;

function duration(text: string): number | undefined {
  const parts = [...text.matchAll(AMOUNT)].map(([, amount, unit = '']) => {
    return Number(amount) * (/^(ms|mil)/i.test(unit) ? 1 : (UNIT_MS[unit.charAt(0).toLowerCase()] ?? 0));
  });
  return parts.length > 0 ? parts.reduce((total, part) => total + part) : undefined;
}

/** What a clock in that zone shows, as if it were UTC. NaN for a zone that does not exist. */
function wallTime(time: number, timeZone: string | undefined): number {
  try {
    return Date.parse(`${new Date(time).toLocaleString('sv', { timeZone }).replace(' ', 'T')}Z`);
  } catch {
    return NaN;
  }
}

/** Until "3pm (Europe/Paris)" or "Jan 5th, 2027 3:45 PM" next comes round. */
function untilClock(text: string, now: number): number | undefined {
  const [, month, day, hour, minute = '0', half, zone] = CLOCK.exec(text) ?? [];
  if (!hour) return undefined;
  const wall = wallTime(now, zone);
  const target = new Date(wall);
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  target.setUTCHours(hours, Number(minute), 0);
  if (month) target.setUTCMonth(MONTHS.indexOf(month.toLowerCase()), Number(day));
  // Such times are rounded, so one that has only just passed does not mean tomorrow.
  const passed = wall - target.getTime();
  if (month && passed > 180 * DAY_MS) target.setUTCFullYear(target.getUTCFullYear() + 1);
  if (!month && passed > 300_000) target.setUTCDate(target.getUTCDate() + 1);
  return target.getTime() - wall;
}

function waitAfterCue(cue: string, text: string, now: number): number | undefined {
  const timestamp = TIMESTAMP.exec(text)?.[0];
  if (timestamp) return Date.parse(timestamp) - now;
  if (/^\d{10}\b/.test(text)) return parseInt(text) * 1000 - now;
  const seconds = /retry.?after/i.test(cue) ? parseFloat(text) * 1000 : undefined;
  return duration(text) ?? untilClock(text, now) ?? seconds;
}

/** How long a provider's message asks us to wait. Its last word on that counts. */
export function waitIn(message: string, now: number): number | undefined {
  for (const { 0: cue, index } of [...message.matchAll(CUE)].reverse()) {
    const start = index + cue.length;
    const wait = waitAfterCue(cue, message.slice(start, start + 100), now);
    if (wait !== undefined && Number.isFinite(wait)) return Math.max(0, Math.ceil(wait));
  }
  return undefined;
}
