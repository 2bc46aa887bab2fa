import assert from 'node:assert/strict';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { blockText, inlineText } from '../../src/base/markdown';

const markdown = new MarkdownIt({ html: true, linkify: true });
const PLAIN = /^(paragraph_(open|close)|inline|text|hardbreak|code_inline|fence)$/;
/** What GitHub acts on in the text of a rendered page. */
const LIVE = /@\w|#\d|\bGH-\d|:\/\/|www\.|:tada:|\b[\da-f]{7}\b/;

const PARTS = [
  ...['<b>', '<!--', '<img src=x>', '[a](b)', '![a](b)', '[a]: b', '[^1]', '&amp;', '&#64;x', '$x$', '\\'],
  ...['@octocat', 'o/r#12', '#', 'GH-3', 'https://x.example/a', 'www.x.example', 'a@x.example', ':tada:'],
  ...['deadbe1', '*', '**', '_', '~~', '`', '``', '```', '~~~', '|', '-', '---', '=', '+', '>', '1.', '2)'],
  ...['word', '(', ')', '.', '"', ' ', ' ', '    ', '\n', '\n', '\n\n', '\n```\n'],
];
const anyText = fc.array(fc.constantFrom(...PARTS), { maxLength: 12 }).map((parts) => parts.join(''));
const tokensOf = (source) => markdown.parse(source, {}).flatMap((token) => token.children ?? token);
const bare = (text) => text.replace(/[\s`]/g, '');

describe('text in Markdown', () => {
  it('brings nothing to life, on one line loses no character', () => {
    const property = fc.property(anyText, (text) => {
      for (const { type, content, info } of [inlineText(text), blockText(text)].flatMap(tokensOf)) {
        assert.match(type, PLAIN);
        if (type === 'text') assert.doesNotMatch(content, LIVE);
        if (type === 'fence') assert.equal(info, '');
      }
      const shown = tokensOf(inlineText(text)).map((token) => token.content);
      assert.equal(bare(shown.join('')), bare(text));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it('stays readable as source', () => {
    assert.equal(
      inlineText('Ask @ann (see #12): `a < b` in src/a.js, e.g. max_size.'),
      'Ask `@ann` (see `#12`): `a < b` in `src/a.js`, e.g. max_size.',
    );
    assert.equal(
      blockText('Use:\n```js\n  a(<b>);\n```\nOne\nTwo'),
      'Use:\n\n```\n  a(<b>);\n```\n\nOne  \nTwo',
    );
  });
});
