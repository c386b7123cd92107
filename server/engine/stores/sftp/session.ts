/** One SSH connection with its SFTP channel. */
import { createHash } from 'crypto';
import { connect, type Socket } from 'net';
import { Client, type SFTPWrapper } from 'ssh2';
import type { SftpRoot } from '../../../../common/roots';
import { keepAlive } from '../../basics/keep_alive';
import { causeOf } from '../../basics/system_errors';
import { TransientError, type Access } from '../remote/access';

export type Done<T> = (error: Error | null | undefined, value?: T) => void;

/** The server's answer to a request that it did not carry out. */
export class SftpError extends Error {
  constructor(readonly status: number) {
    super(`SFTP status ${status}`);
  }
}

const fingerprintOf = (key: Buffer) =>
  `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;

export class Session {
  /** Why it has ended. */
  failure?: Error;
  private readonly socket: Socket;
  private readonly channel: Promise<SFTPWrapper>;
  private readonly waiting = new Set<(error: Error) => void>();
  /** Runs only while an answer is due, and each answer restarts it. Nothing else keeps the thread alive. */
  private watchdog?: NodeJS.Timeout;

  constructor(
    private readonly root: SftpRoot,
    private readonly access: Access,
  ) {
    const [password, privateKey, passphrase] = (['password', 'privateKey', 'passphrase'] as const).map(
      (name) => access.secret(name),
    );
    if (!password && !privateKey) throw access.problem('needs a password or a privateKey');
    this.socket = connect({ host: root.host, port: root.port, noDelay: true }).unref();
    this.socket.on('error', (error) => this.end(new TransientError(causeOf(error))));
    this.channel = this.answer((done) => this.logIn({ password, privateKey, passphrase }, done));
  }

  async request<T = void>(send: (sftp: SFTPWrapper, done: Done<T>) => void): Promise<T> {
    const sftp = await this.channel;
    return this.answer((done) => send(sftp, done));
  }

  private logIn(
    secrets: { password?: string; privateKey?: string; passphrase?: string },
    done: Done<SFTPWrapper>,
  ) {
    const { root, access } = this;
    const closed = () => this.end(new TransientError('the connection was closed'));
    const client = new Client()
      .on('error', (error) => this.end(this.explain(error)))
      .on('close', closed)
      // Many servers ask for the password this way only.
      .on('keyboard-interactive', (_name, _text, _language, prompts, reply) =>
        reply(prompts.map(({ echo }) => (echo ? '' : (secrets.password ?? '')))),
      )
      .on('ready', () =>
        client.sftp((error, sftp) => {
          if (error) this.end(access.problem('offers no SFTP to this user'));
          else done(null, sftp.on('error', closed).on('close', closed));
        }),
      );
    try {
      client.connect({
        ...secrets,
        sock: this.socket,
        username: root.user,
        tryKeyboard: secrets.password !== undefined,
        readyTimeout: 0,
        hostVerifier: (key: Buffer) => this.trusts(fingerprintOf(key)),
      });
    } catch {
      this.end(access.problem('has a privateKey that cannot be used. Check the key and its passphrase'));
    }
  }

  private trusts(fingerprint: string): boolean {
    const { hostKey } = this.root;
    if (hostKey?.includes(fingerprint)) return true;
    const advice = hostKey
      ? 'which is not its hostKey'
      : 'and has no hostKey. If that is the right key, set it';
    this.end(this.access.problem(`showed the host key ${fingerprint}, ${advice}`));
    return false;
  }

  private explain(error: Error & { level?: string }): Error {
    if (error.level === 'client-authentication')
      return this.access.problem('refused the user, password or key');
    if (error.level === 'handshake')
      return this.access.problem(`cannot agree on encryption: ${error.message}`);
    return new TransientError('the connection broke');
  }

  private answer<T>(send: (done: Done<T>) => void): Promise<T> {
    if (this.failure) return Promise.reject(this.failure);
    this.watchdog ??= setTimeout(() => this.end(this.access.timeoutError()), this.access.timeoutMs);
    let abandon: (error: Error) => void;
    return new Promise<T>((resolve, reject) => {
      this.waiting.add((abandon = reject));
      send((error, value) => {
        const status = (error as { code?: unknown } | undefined)?.code;
        if (!error) resolve(value as T);
        else if (typeof status === 'number') reject(new SftpError(status));
        else this.end(new TransientError('the connection broke'));
      });
    }).finally(() => {
      this.waiting.delete(abandon);
      keepAlive();
      if (this.waiting.size > 0) return void this.watchdog?.refresh();
      clearTimeout(this.watchdog);
      this.watchdog = undefined;
    });
  }

  private end(failure: Error): void {
    this.failure ??= failure;
    this.socket.destroy();
    for (const abandon of this.waiting) abandon(this.failure);
  }
}
