/**
 * What the clients of all protocols share: secrets, retries, and the wording of a refusal. A message names a
 * server's error code but never repeats its text, which can hold a token or a path outside the root.
 */
import { readFileSync } from 'fs';
import { setTimeout as sleep } from 'timers/promises';
import { backoffMs } from '../../../../common/backoff';
import { Problem } from '../../../../common/problem';
import type { SecretName } from '../../../../common/roots';
import { keepAlive } from '../../basics/keep_alive';
import { causeOf } from '../../basics/system_errors';
import { outage } from '../problems';
import type { RemoteAddress } from '../store';

const RETRIES = 3;
const BACKOFF = { firstMs: 250, factor: 4 };
/** For this long after an outage nothing is tried, so that a thousand files do not each wait for it in turn. */
const COOLDOWN_MS = 1000;

/** A failure that is worth retrying. Its message is the cause, as part of a sentence. */
export class TransientError extends Error {}

export class Access {
  private down?: { problem: Problem; until: number };

  constructor(private readonly address: RemoteAddress) {}

  get timeoutMs(): number {
    return this.address.root.timeoutSeconds * 1000;
  }

  timeoutError(): TransientError {
    return new TransientError(`it gave no answer in ${this.address.root.timeoutSeconds} s (timeoutSeconds)`);
  }

  problem(predicate: string): Problem {
    return new Problem('bad_source', `The store "${this.address.name}" ${predicate}.`);
  }

  /** Read at each use, so that a renewed token needs no restart. */
  secret(name: SecretName): string | undefined {
    const given = this.address.secrets.get(name);
    if (typeof given !== 'object') return given;
    if ('file' in given) return this.file(name, given.file).replace(/\r?\n$/, '');
    if (process.env[given.env]) return process.env[given.env];
    throw this.problem(`takes its ${name} from the variable ${given.env}, which is not set`);
  }

  file(setting: string, path: string): string {
    try {
      return readFileSync(path, 'utf8');
    } catch (error) {
      throw this.problem(`cannot read the file of its ${setting}: ${causeOf(error)}`);
    }
  }

  async retrying<T>(attempt: () => Promise<T>): Promise<T> {
    if (this.down && performance.now() < this.down.until) throw this.down.problem;
    for (let failures = 0; ; failures++) {
      try {
        return await attempt().finally(keepAlive);
      } catch (error) {
        if (!(error instanceof TransientError)) throw error;
        if (failures === RETRIES) {
          this.down = {
            problem: outage(this.address.name, error.message),
            until: performance.now() + COOLDOWN_MS,
          };
          throw this.down.problem;
        }
        // The first retry is immediate: the usual cause is a kept-alive connection that the server had closed.
        await sleep(failures && backoffMs(failures, BACKOFF));
      }
    }
  }
}
