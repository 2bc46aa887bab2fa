import {
  backendAsWritten,
  BUILT_IN_BACKENDS,
  findBackend,
  findOcr,
  located,
  modelFor,
  readsPrompts,
  type Backend,
} from '../../agents/backends';
import { chosenModels } from '../../agents/editor-models/choice';
import { withEditorModels } from '../../agents/editor-models/reviewers';
import { programOf } from '../../agents/installed';
import { CONFIG_FILE, type ConfigFile } from '../../base/config';
import { SetupError, type Problem } from '../../base/errors';
import { AGENT_NAMES, isAgentName, isUntestedAgent } from '../../base/known-agents';
import { whereSought } from '../../base/programs';
import { listSome } from '../../base/text';
import type { Job, Manifest } from '../../plan/manifest';
import { routeJob } from '../../plan/routing';
import type { Assignment, Fallback, Reviewer, RunSpec } from '../model/spec';

/** Agents that manifests name. A job for one that is absent goes to the default backend; any other name is a typo. */
const KNOWN_AGENTS = [...AGENT_NAMES, 'antigravity'];

const ELSEWHERE = 'nor where its installer or its VS Code extension puts it';

/** Decides who implements each job and who reviews. Runs nothing. */
export class RunBackends {
  readonly warnings: Problem[] = [];
  private readonly found = new Map<string, Backend | undefined>();

  constructor(
    private readonly configFile: ConfigFile,
    private readonly root: string,
    /** It chooses implementers for workers, which find the programs themselves. */
    private readonly isForWorkers = false,
  ) {}

  assign(
    jobs: readonly Job[],
    forced: string | undefined,
    stance: Manifest['routing_stance'],
    file: string,
  ): Pick<RunSpec, 'backends' | 'assignments' | 'fallbacks'> {
    const used = new Set<Backend>();
    const rerouted = new Map<string, string[]>();
    const isAvailable = (name: string) => forced === undefined && this.find(name) !== undefined;
    const assignments = jobs.map((job): Assignment => {
      if (job.backend !== undefined && forced === undefined && !isAvailable(job.backend)) {
        if (!KNOWN_AGENTS.includes(job.backend)) throw this.unknown(job.backend, { file, line: job.line });
        rerouted.set(job.backend, [...(rerouted.get(job.backend) ?? []), job.id]);
      }
      const { backend: routed, ...route } = routeJob(
        forced === undefined ? job : { ...job, backend: undefined },
        stance,
        isAvailable,
      );
      const backend = this.implementer(forced ?? routed);
      used.add(backend);
      // One vendor's model name means nothing to another.
      const ownModel = job.backend === undefined || [backend.name, backend.kind].includes(job.backend);
      const model = modelFor(backend, { model: ownModel ? job.model : undefined, tier: route.tier });
      return { job: job.id, backend: backend.name, model, ...route };
    });
    for (const [absent, ids] of rerouted) {
      const message = `Backend "${absent}" is not available, so "${this.usual().name}" takes ${listSome(ids)}.`;
      this.warnings.push({ severity: 'warning', file, message });
    }
    const fallbacks: Fallback[] = [];
    for (const backend of used) {
      const next = this.fallbackOf(backend);
      if (next) fallbacks.push({ from: backend.name, to: next.backend.name, onlyOn: next.onlyOn });
      if (next) used.add(next.backend);
    }
    for (const { name, command } of [...used].filter((it) => isUntestedAgent(it.kind))) {
      const message = `Shardyard has not been tested with ${name} (${command[0] ?? ''}). Its work is gated like any other.`;
      this.warnings.push({ severity: 'warning', message });
    }
    return { backends: [...used], assignments, fallbacks };
  }

  private fallbackOf({ name, kind, fallback }: Backend) {
    if (fallback !== undefined)
      return { backend: this.require(fallback, ['backends', name, 'fallback']), onlyOn: undefined };
    const claude = kind === 'codex' ? this.find('claude') : undefined;
    return claude && { backend: claude, onlyOn: 'out_of_credits' as const };
  }

  /** The backend of this name, or the default one. */
  implementer(name?: string): Backend {
    return name === undefined ? this.usual() : this.require(name);
  }

  reviewers(): Reviewer[] {
    const { reviewers, review } = this.configFile.config;
    const agents = this.reviewingAgents();
    const isWelcome = review.ocr && reviewers?.length !== 0 && agents.every(readsPrompts);
    const ocr = isWelcome ? findOcr(this.root) : undefined;
    return ocr ? [...agents, ocr] : agents;
  }

  /** With the editor's models that the user chose for this repository. `heard` have reviewed in the run already. */
  allReviewers(commonDir: string, heard?: readonly string[]): Reviewer[] {
    const models = this.configFile.config.reviewers?.length === 0 ? [] : chosenModels(commonDir);
    const { reviewers, leftOut } = withEditorModels(this.reviewers(), models, heard);
    for (const { name } of leftOut) {
      const message = `${name} will not review: its maker is unknown, so it could give one of the other vendors a second vote.`;
      this.warnings.push({ severity: 'warning', message });
    }
    return reviewers;
  }

  /** With no `reviewers` list, agents review. A `command` backend may not know how, nor an untested agent keep to reading. */
  private reviewingAgents(): Reviewer[] {
    const { reviewers, backends } = this.configFile.config;
    if (reviewers)
      return [...new Set(reviewers)].map((name) =>
        this.require(name, ['reviewers', reviewers.indexOf(name)]),
      );
    const configured = Object.keys(backends);
    const names =
      configured.length > 0
        ? configured.filter((name) => backends[name]?.kind !== 'command')
        : BUILT_IN_BACKENDS;
    // Reviews stay on this machine, which need not have the workers' agents.
    const isHere = (name: string) => !this.configFile.config.workers || this.isInstalled(name);
    const found = names.filter(isHere).flatMap((name) => this.find(name) ?? []);
    if (configured.length === 0) return found.map((backend) => ({ ...backend, detected: true }));
    return found.filter((backend) => found.find((it) => it.vendor === backend.vendor) === backend);
  }

  private usual(): Backend {
    const { backend, backends, reviewers = [] } = this.configFile.config;
    if (backend !== undefined) return this.require(backend, ['backend']);
    const configured = Object.keys(backends);
    for (const name of [
      ...configured.filter((it) => !reviewers.includes(it)),
      ...configured,
      ...AGENT_NAMES,
    ]) {
      const found = this.find(name);
      if (found && readsPrompts(found)) return found;
    }
    throw new SetupError(
      `No coding agent was found: each of ${BUILT_IN_BACKENDS.join(', ')} ${whereSought('claude', this.root)}, ${ELSEWHERE}. ` +
        (this.isForWorkers
          ? `Name the one that the workers have in ${CONFIG_FILE}, as in "backend: claude".`
          : `Install one, or add a backend of kind "command" to ${CONFIG_FILE}.`),
    );
  }

  /** Workers are taken to have what the user names or configures, and otherwise what is installed here. */
  private find(name: string, isNamed = false): Backend | undefined {
    const { configFile, found } = this;
    if (found.has(name) && (found.get(name) || !isNamed)) return found.get(name);
    const { backends, backend } = configFile.config;
    const spelled = Object.keys(backends).find((it) => it.toLowerCase() === name) ?? name;
    if (!this.isForWorkers) found.set(name, findBackend(spelled, configFile, this.root));
    else if (isNamed || name === backend || Object.hasOwn(backends, spelled) || this.isInstalled(spelled))
      found.set(name, backendAsWritten(spelled, configFile));
    return found.get(name);
  }

  private isInstalled(name: string): boolean {
    const written = backendAsWritten(name, this.configFile);
    return !!written && !!located(written, this.root);
  }

  private require(name: string, key?: (string | number)[]): Backend {
    const backend = this.find(name, true);
    if (backend) return backend;
    throw this.unknown(name, key ? this.configFile.problemAt(key, '') : {});
  }

  private unknown(name: string, { file, line }: Partial<Problem>): SetupError {
    const names = new Set([...Object.keys(this.configFile.config.backends), ...AGENT_NAMES]);
    const message = isAgentName(name)
      ? `Backend "${name}" is not installed: ${programOf(name)} ${whereSought(name, this.root)}, ${ELSEWHERE}. Install it, or choose another.`
      : `There is no backend "${name}". Use one of ${[...names].join(', ')}, or add it under "backends" in ${CONFIG_FILE}.`;
    return new SetupError([{ severity: 'error', file, line, message }]);
  }
}
