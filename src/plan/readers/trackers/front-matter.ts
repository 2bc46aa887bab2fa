import { SetupError } from '../../../base/errors';
import { isMap } from '../../../base/schemas';
import { parseYaml, type YamlFile } from '../../../base/yaml-file';
import type { Mention } from '../reader';
import { mentionAt } from '../yaml-edits';

/** A title or a comment may stand above it. */
const MATTER = /^(?:[ \t]*(?:#.*|<!--.*)?\n)*---[ \t]*\n([^]*?\n)---[ \t]*(?:\n|$)/;

/** Each key is parsed alone: models write this YAML, and the tools forgive a slip in a key that nothing reads. */
export class FrontMatter {
  /** What follows the front matter. */
  readonly body: string;
  private readonly matter: string;
  private readonly parsed = new Map<string, YamlFile>();

  constructor(
    text: string,
    private readonly file: string,
  ) {
    const whole = MATTER.exec(text)?.[0] ?? '';
    this.body = text.slice(whole.length);
    this.matter = whole.replace(/---\s*$/, '');
  }

  /** The lines of a key, with those indented below it. */
  private find(key: string) {
    return new RegExp(`^${key}[ \\t]*:.*\\n(?:(?:[ \\t#\\]-].*)?\\n)*`, 'im').exec(this.matter);
  }

  has(key: string): boolean {
    return this.find(key) !== null;
  }

  source(key: string): string {
    return this.find(key)?.[0] ?? '';
  }

  /** The key alone, at its own lines and offsets. Throws a SetupError if it is not YAML. */
  yaml(key: string): YamlFile {
    const known = this.parsed.get(key);
    if (known) return known;
    const found = this.find(key);
    const before = this.matter.slice(0, found?.index ?? 0).replace(/[^\n]/g, ' ');
    const yaml = parseYaml(before + (found?.[0] ?? ''), this.file, { numbersAsText: true });
    this.parsed.set(key, yaml);
    return yaml;
  }

  value(key: string): unknown {
    const { value } = this.yaml(key);
    return isMap(value) ? Object.values(value)[0] : undefined;
  }

  /** Where an item of a key's list stands, and how to remove it. */
  mention(key: string, place: number): Mention {
    const yaml = this.yaml(key);
    const [spelled = key] = isMap(yaml.value) ? Object.keys(yaml.value) : [];
    return mentionAt(yaml, [spelled, place]);
  }

  /** Undefined if it is not YAML. */
  valueIfSound(key: string): unknown {
    try {
      return this.value(key);
    } catch (error) {
      if (error instanceof SetupError) return undefined;
      throw error;
    }
  }

  text(key: string): string {
    return (
      textsOf(this.valueIfSound(key))[0] ??
      this.source(key)
        .replace(/^[^:]*:/, '')
        .trim()
    );
  }
}

export const textsOf = (value: unknown): string[] =>
  [value].flat().flatMap((it) => (typeof it === 'string' && it.trim()) || []);
