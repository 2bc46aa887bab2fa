import path from 'node:path';

export interface Secret {
  /** Such as "GitHub Token". It never quotes the value. */
  kind: string;
  value: string;
}

const LOCAL_LOGIN =
  /:\/\/[^:/]*:[a-z_-]+\d{0,4}@(127\.0\.0\.1|0\.0\.0\.0|[\w-]+|([\w-]+\.)*example\.\w+)(?![\w.-])/i;
const PLACEHOLDER = /^[\w-]{0,16}x{12}|^xox\w(-[a-z]+)+(-\d{1,4})?$|^[<{%]|:[<{%*][^@]*[>}%*s]@/i;

export async function lintSecrets(file: string, content: string): Promise<Secret[]> {
  const { lintSource } = await import('@secretlint/core');
  const preset = await import('@secretlint/secretlint-rule-preset-recommend');
  // The preset's filter obeys `secretlint-disable` comments, which the agent that wrote the secret could add.
  const rules = preset.rules
    .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule }));
  // The rule for .p12 reads the file from disk, where a blob is not.
  const ext = path.extname(file).replace('.p12', '');
  const { messages } = await lintSource({
    source: { content, filePath: file, ext, contentType: 'text' },
    options: { config: { rules } },
  });
  return messages.flatMap(({ message, data = {} }) => {
    // A message's range can be beside the secret, while its data has it exactly.
    const { KEY, ID, TOKEN, URI, URL, CREDENTIAL } = data as Record<string, string | undefined>;
    const found =
      KEY ?? ID ?? TOKEN ?? URI ?? URL ?? CREDENTIAL ?? /"private_key"\s*:\s*"([^"]+)/.exec(content)?.[1];
    // An address is matched up to the next space, with the quotes that close its string.
    const value = URI?.replace(/(@[^'"`]*)['"`].*/, '$1') ?? found?.trim();
    if (!value || LOCAL_LOGIN.test(value) || PLACEHOLDER.test(value)) return [];
    return { kind: /^found ([^:(]+)/.exec(message)?.[1] ?? 'key', value };
  });
}
