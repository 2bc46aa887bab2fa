import { plain } from './blocks';

const MARKED = /[[(](manual|human)( step| task| only)?[\])]|^(manual|human)( step| task)?:/i;
const DELIVERS =
  /^(create|open|submit|raise|merge) (a |the )?(draft |ready |new )?(pr|pull request)\b(?! (template|workflow|check|model|service))|^(commit|push) (all |the )?(changes|work|branch|and\b|to (origin|remote|github))/i;
const WRITES =
  /^(add|create|write|implement|build|update|fix|refactor|remove|document|configure|define|extend|automate|set ?up)\b/i;

const NEEDS_PERSON = [
  /^manually (test|verify|check|confirm|validate|inspect|review|try)|\b(test|verify|check|confirm|validate)\b.{0,60}\b(manually|by hand|visually)\b/i,
  /^((perform|run|do|final|conduct) )*(manual|visual|live|exploratory|usability|user acceptance) ([\w/-]+ ){0,2}(test(s|ing)?|verification|validation|check|qa|review|inspection|walk-?through)\b/i,
  /^(capture|take|record)\b.{0,50}\b(screenshots?|screencast|demo (video|gif))\b|^screenshot \w+ /i,
  /^(deploy|release|roll out|promote)\b.{0,40}\bto (the )?(production|prod|staging)\b/i,
  /^(publish|submit|upload)\b.{0,40}\bto (the )?(npm|pypi|crates\.io|app store|play store|testflight|marketplace)\b/i,
  /^(get|obtain|request|await|ask for)\b.{0,40}\b(approval|sign-?off)( from\b|\W*$)/i,
  /^(sign up for|demo (it )?to|announce)\b/i,
  /^(test|verify|check)\b.*\b(on (a |an )?(real|physical) (\w+ )?(device|phone|hardware)|on (a )?pr\b|test pr\b|in (chrome|firefox|safari)\b|browser dev ?tools|with (a )?(screen reader|voiceover))/i,
  /^open (the |a )?browser\b|^(run|start|launch)\b.{0,30}\b(in dev mode|dev server)\b/i,
];
const AUTOMATED = /\b(playwright|puppeteer|cypress|selenium|automated)\b/i;

/** Whether a step needs a person: eyes, a device, an account or a decision. In doubt, an agent gets it. */
export function needsPerson(title: string): boolean {
  const text = plain(title).slice(0, 500);
  if (MARKED.test(text) || DELIVERS.test(text)) return true;
  return !WRITES.test(text) && !AUTOMATED.test(text) && NEEDS_PERSON.some((form) => form.test(text));
}
