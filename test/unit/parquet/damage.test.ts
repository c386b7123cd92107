/** Cut and corrupted files end in rows or in an error. A thread reads them, so that a hang fails the test. */
import { once } from 'events';
import { copyFileSync, mkdtempSync, readdirSync, rmSync, statSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { Worker } from 'worker_threads';
import { build } from 'esbuild';
import fc from 'fast-check';
import { fixture, FIXTURES } from './tables';

const RUNS = Number(process.env.DAMAGE_RUNS ?? 60);

const FILES = ['cases', 'parquet']
  .flatMap((folder) => readdirSync(join(FIXTURES, folder)).map((name) => `${folder}/${name}`))
  .filter((path) => {
    const stats = statSync(join(FIXTURES, path));
    return path.endsWith('.parquet') && stats.isFile() && stats.size < 100_000;
  });

let folder;
let worker;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'damage-'));
  const entryPoints = [join(__dirname, 'damage_worker.ts')];
  await build({ entryPoints, bundle: true, platform: 'node', outdir: folder });
  const wasm = 'parquet_wasm_bg.wasm';
  copyFileSync(require.resolve(`parquet-wasm/node/${wasm}`), join(folder, wasm));
  copyFileSync(join(require.resolve('@bokuweb/zstd-wasm'), '../zstd.wasm'), join(folder, 'zstd.wasm'));
});

afterAll(async () => {
  await worker?.terminate();
  rmSync(folder, { recursive: true });
});

async function outcomeOf(bytes) {
  worker ??= new Worker(join(folder, 'damage_worker.js'), { stderr: true });
  worker.postMessage(bytes);
  const [{ outcome }] = await once(worker, 'message');
  if (outcome === 'trapped') {
    await worker.terminate();
    worker = undefined;
  }
  return outcome;
}

test.each(FILES)('%s', async (path) => {
  const file = fixture(path);
  const place = fc.noBias(fc.nat(file.length - 1));
  const flips = fc.array(fc.tuple(place, fc.integer({ min: 1, max: 255 })), { minLength: 1, maxLength: 3 });
  for (const changes of fc.sample(flips, { seed: file.length, numRuns: RUNS })) {
    const bytes = Uint8Array.from(file);
    for (const [at, bits] of changes) bytes[at] ^= bits;
    expect({ changes, outcome: await outcomeOf(bytes) }).toEqual({
      changes,
      outcome: expect.stringMatching(/^(read|bad_source|trapped)$/),
    });
  }
  for (const end of fc.sample(place, { seed: file.length, numRuns: 10 })) {
    expect(await outcomeOf(Uint8Array.from(file.subarray(0, end)))).toBe('bad_source');
  }
});
