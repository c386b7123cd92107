/** The custom processors in the configured folder. None of their code is ever loaded into the host. */
import { createHash } from 'crypto';
import { readdir, readFile, stat } from 'fs/promises';
import { join, parse, resolve } from 'path';
import { messageOf, Problem } from '../../../../../common/problem';
import type { ProcessorSpec } from '../../../../../common/processors';
import { causeOf } from '../../../basics/system_errors';
import { factsOf } from '../../../stores/local/facts';
import type { Sandbox } from './sandbox';

export interface Module {
  file: string;
  spec: ProcessorSpec;
  /** A hash of the file. */
  code?: string;
}

/** A failure may have been the machine's and not the module's, so it is not remembered for long. */
const RETRY_MS = 30_000;

const isModule = (name: string) => /^[^._].*\.[cm]?js$/.test(name) && !/\.(test|spec)\.\w+$/.test(name);

function broken(file: string, cause: string): Module {
  const { name, base } = parse(file);
  const problem = `${base} cannot be used: ${cause}`;
  return { file, spec: { name, description: '', properties: [], custom: true, takes: 'content', problem } };
}

export class Modules {
  private readonly known = new Map<string, { stamp: string; until: number; module: Promise<Module> }>();

  /** `reserved` are the names of the built-in processors. */
  constructor(
    private readonly directory: string | undefined,
    private readonly sandbox: Sandbox,
    private readonly reserved: string[],
  ) {}

  /** As the folder is now. Only a file that has changed is loaded again. */
  async list(): Promise<Module[]> {
    if (this.directory === undefined) return [];
    const folder = resolve(this.directory);
    const names = await readdir(folder).catch((error) => {
      throw new Problem('invalid', `The folder processors.directory cannot be read: ${causeOf(error)}.`);
    });
    const modules: Module[] = [];
    for (const name of names.filter(isModule).sort()) modules.push(await this.describe(join(folder, name)));

    const taken = [...this.reserved, ...modules.flatMap(({ spec }) => (spec.problem ? [] : spec.name))];
    return modules.map(({ file, spec, code }) => {
      const shared = taken.indexOf(spec.name) !== taken.lastIndexOf(spec.name);
      const problem = `${parse(file).base} cannot be used: another processor is named "${spec.name}" too`;
      return { file, code, spec: shared ? { ...spec, problem } : spec };
    });
  }

  private async describe(file: string): Promise<Module> {
    const stamp = await stat(file, { bigint: true }).then((stats) => factsOf(stats).stamp, causeOf);
    const before = this.known.get(file);
    if (before?.stamp === stamp && Date.now() < before.until) return before.module;
    const module = this.load(file).catch((error) => {
      known.until = Date.now() + RETRY_MS;
      return broken(file, messageOf(error));
    });
    const known = { stamp, until: Infinity, module };
    this.known.set(file, known);
    return module;
  }

  private async load(file: string): Promise<Module> {
    const source = await readFile(file).catch((error) => Promise.reject(new Error(causeOf(error))));
    const code = createHash('sha256').update(source).digest('hex');
    return { file, code, spec: await this.sandbox.describe(file) };
  }
}
