import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import MarkdownIt from 'markdown-it';
import { projectRoot, scratchFolder, writeFiles } from './support/scratch';

const tokensOf = (file) => new MarkdownIt().parse(readFileSync(file, 'utf8'), {});

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (file) =>
  tokensOf(file)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map((heading) => heading.children.map((it) => it.content).join(''))
    .map((text) =>
      text
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    );

function brokenLinks(page) {
  return tokensOf(page)
    .flatMap((block) => block.children ?? [])
    .map((it) => it.attrGet('href') ?? it.attrGet('src'))
    .filter((link) => link && !URL.canParse(link))
    .filter((link) => {
      const [file, anchor] = decodeURI(link).split('#');
      const target = file ? path.resolve(path.dirname(page), file) : page;
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
    });
}

describe('the docs', () => {
  it('have no broken link or anchor', () => {
    const pages = readdirSync(path.join(projectRoot, 'docs'), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`);
    const broken = ['README.md', 'CHANGELOG.md', ...pages].flatMap((page) =>
      brokenLinks(path.join(projectRoot, page)).map((link) => `${page}: ${link}`),
    );
    assert.deepEqual(broken, []);
  });

  it('are checked for missing pages, pictures and headings', () => {
    const folder = scratchFolder();
    writeFiles(folder, {
      'a.md':
        '# A\n[1](#a) [2](b.md#git-lfs-and-pr) [3](b.md#a) [4](c.md) ![5](d.png) [6](https://example.com)',
      'b.md': '## Git, LFS and `pr`',
    });
    assert.deepEqual(brokenLinks(path.join(folder, 'a.md')), ['b.md#a', 'c.md', 'd.png']);
  });
});
