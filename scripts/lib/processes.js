const { spawn } = require('child_process');
const { once } = require('events');
const net = require('net');
const { setTimeout: sleep } = require('timers/promises');

/** @typedef {import('child_process').SpawnOptions} SpawnOptions Its `env` adds to ours. */

/** Standard input closes when we die, even by `kill -9`. A watcher then takes down the child's whole group. */
const TIED_TO_US = 'exec 3<&0; { cat <&3; kill -9 0; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';
const START_TIMEOUT_MS = 300_000;
const STOP_TIMEOUT_MS = 20_000;
const LOG_CHARACTERS = 8000;

/** @type {Set<Child>} */
const running = new Set();

/** A child process that cannot outlive this one. `log` is the end of what it printed. */
class Child {
  log = '';

  /**
   * @param {string} name
   * @param {string[]} command
   * @param {SpawnOptions} [options]
   */
  constructor(name, command, { env, ...options } = {}) {
    this.name = name;
    this.process = spawn('/bin/sh', ['-c', TIED_TO_US, 'sh', ...command], {
      detached: true,
      env: { ...process.env, ...env },
      ...options,
    });
    /** @param {unknown} text */
    const note = (text) => (this.log = (this.log + text).slice(-LOG_CHARACTERS));
    this.process.stdout?.on('data', note);
    this.process.stderr?.on('data', note);
    this.process.on('error', note);
    running.add(this);
    /**
     * Its exit code.
     * @type {Promise<number | null>}
     */
    this.ended = new Promise((resolve) => this.process.on('close', resolve)).finally(() =>
      running.delete(this),
    );
  }

  /** @param {string} what */
  failure(what) {
    return new Error(`${this.name} ${what}.\n${this.log}`.trim());
  }

  /**
   * Asks `probe` until it gives something, and returns that. An error from it means "not yet".
   * @template T
   * @param {() => Promise<T>} probe
   */
  async ready(probe) {
    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
      if (!running.has(this)) throw this.failure('ended while starting');
      const answer = await probe().catch(() => undefined);
      if (answer) return answer;
    }
    await this.stop('SIGKILL');
    throw this.failure('did not start in time');
  }

  /** @param {NodeJS.Signals} [signal] */
  async stop(signal = 'SIGTERM') {
    this.process.kill(signal);
    const force = setTimeout(() => this.process.kill('SIGKILL'), STOP_TIMEOUT_MS);
    await this.ended;
    clearTimeout(force);
  }
}

/**
 * Runs a command to its end and returns the end of what it printed.
 * @param {string[]} command
 * @param {SpawnOptions} [options]
 */
async function run(command, options) {
  const child = new Child(command.join(' '), command, options);
  if ((await child.ended) !== 0) throw child.failure('failed');
  return child.log;
}

/**
 * Starts a server that can be stopped and started again. `launch()` returns a `Child`, and `probe(child)` tells
 * whether it answers.
 * @param {() => Child} launch
 * @param {(child: Child) => Promise<unknown>} probe
 */
async function service(launch, probe) {
  /** @type {Child} */
  let child;
  const start = () => (child = launch()).ready(() => probe(child));
  await start();
  return {
    pid: () => Number(child.process.pid),
    log: () => child.log,
    ended: () => child.ended,
    stop: () => child.stop(),
    kill: () => child.stop('SIGKILL'),
    restart: () => child.stop().then(start),
  };
}

/** Youngest first, since it may need the older ones to stop cleanly. */
async function stopAll() {
  for (const child of [...running].reverse()) await child.stop();
}

/**
 * A loopback port that is free now: `wanted` if possible.
 * @returns {Promise<number>}
 */
async function freePort(wanted = 0) {
  const server = net.createServer().listen(wanted, '127.0.0.1');
  try {
    await once(server, 'listening');
    return /** @type {net.AddressInfo} */ (server.address()).port;
  } catch (error) {
    if (wanted === 0) throw error;
    return await freePort();
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

module.exports = { Child, freePort, run, service, stopAll };
