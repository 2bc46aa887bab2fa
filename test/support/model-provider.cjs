// The extension of test/support/model-provider.ts.
const fs = process.getBuiltinModule('node:fs');
const vscode = module.require('vscode');

const { script, log } = module.require('./stage.json');
const readScript = () => JSON.parse(fs.readFileSync(script, 'utf8'));
const note = (entry) => fs.appendFileSync(log, `${JSON.stringify(entry)}\n`);
const textOf = (part) => part.value ?? part.content?.map(textOf).join('') ?? '';

exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider('scripted', {
    provideLanguageModelChatInformation: () =>
      readScript().models.map((model) => ({
        family: model.id,
        version: '1',
        maxInputTokens: 128_000,
        maxOutputTokens: 8000,
        capabilities: { toolCalling: true },
        ...model,
      })),
    // A byte each for a third of a token, so that text in other scripts is denser than code.
    provideTokenCount: async (_, text) => Math.ceil(Buffer.byteLength(text) / 3),
    async provideLanguageModelChatResponse(model, messages, { tools }, progress, token) {
      const earlier = fs.readFileSync(log, 'utf8').split('\n').length - 1;
      const texts = messages.map(({ content }) => content.map(textOf).join('\n'));
      note({
        model: model.id,
        window: process.pid,
        texts,
        tools: tools.map((it) => it.name),
      });
      const { turns } = readScript();
      const { text, calls = [], error, hang } = turns[earlier] ?? turns.at(-1);
      if (text) progress.report(new vscode.LanguageModelTextPart(text));
      for (const [at, [name, input]] of calls.entries())
        progress.report(new vscode.LanguageModelToolCallPart(`call-${earlier}-${at}`, name, input));
      if (error) throw Object.assign(new vscode.LanguageModelError(error.message), error);
      if (hang) await new Promise((resolve) => token.onCancellationRequested(resolve));
    },
  });
