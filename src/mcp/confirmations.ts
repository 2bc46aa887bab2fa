import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  inputResponse,
  type ClientCapabilities,
  type InputRequiredResult,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { fenceUntrusted, paragraphs, printable, unbroken } from '../base/text';
import { overviewOf } from '../run/engine';
import type { Consent } from './consent';

/** A dialog that is cut short could hide a command, so a longer question is left to the terminal. */
const MAX_QUESTION_CHARS = 6000;
const MAX_OPEN = 20;

const form = z.object({
  confirm: z.boolean().meta({ title: 'Run these commands and agents', default: false }),
});

/** Some clients show it as Markdown, so all text from the plan goes in a code fence. */
function questionOf({ proposal, reasons }: Consent): string {
  const { headline, commands, calls, estimate, review, limits } = overviewOf(proposal);
  const listed = commands.map(({ purpose, command }) => `${purpose}: ${command}`);
  const lines = [headline, ...reasons, '', ...listed, '', calls, ...estimate, review, ...limits];
  return paragraphs(
    'A chat agent asks Shardyard to start this run. Its commands run on your machine, with your rights.',
    fenceUntrusted(lines.map((line) => printable(unbroken(line))).join('\n')),
  );
}

/** Puts questions to the user through MCP elicitation, which the model can neither see nor answer. */
export class Confirmations {
  /** What starts is what was shown, whatever has been edited since. */
  private readonly open = new Map<string, Consent>();

  constructor(private readonly server: McpServer) {}

  /** Undefined when the client cannot ask its user. */
  ask(consent: Consent, context: ServerContext): InputRequiredResult | undefined {
    const message = questionOf(consent);
    if (!this.hasForms(context) || message.length > MAX_QUESTION_CHARS) return undefined;
    for (const old of [...this.open.keys()].slice(0, -MAX_OPEN)) this.open.delete(old);
    const requestState = randomUUID();
    this.open.set(requestState, consent);
    return inputRequired({
      requestState,
      inputRequests: { run: inputRequired.elicit({ message, requestedSchema: form }) },
    });
  }

  /** The reply that a repeated call carries. It counts once. */
  reply({ mcpReq }: ServerContext): { consent: Consent; confirmed: boolean } | undefined {
    const key = mcpReq.requestState<string>() ?? '';
    const consent = this.open.get(key);
    this.open.delete(key);
    const said = inputResponse(mcpReq.inputResponses, 'run');
    const confirmed = said.kind === 'elicit' && said.action === 'accept' && said.content?.confirm === true;
    return consent && { consent, confirmed };
  }

  private hasForms({ mcpReq }: ServerContext): boolean {
    const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- clients of the 2025 protocol say it nowhere else
    const atStart = this.server.server.getClientCapabilities();
    const { elicitation } = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? atStart ?? {};
    return !!elicitation && (!!elicitation.form || !elicitation.url);
  }
}
