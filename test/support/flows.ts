/** Drives flows as an operator would: through a host's API, or as a file on the command line. */
import { mkdirSync, utimesSync } from 'fs';
import { join } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { stringify } from 'yaml';
import { request } from './api';
import { standalone } from './host';
import { ask, newFolder, newName, put, report } from './loading';

/** Asks until the answer passes `check`, and returns that answer. */
export async function eventually(askFor, check) {
  for (const deadline = Date.now() + 90_000; ; await sleep(100)) {
    try {
      const answer = await askFor();
      check(answer);
      return answer;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export async function countOf(index) {
  await ask('POST', `${index}/_refresh`);
  return (await ask('GET', `${index}/_count`)).count;
}

export const QUICK = { type: 'folder', interval: '100ms', settleTime: '0s', quietTime: '0s' };

export const flowFile = (flow) => put(join(newFolder(), 'flow.yml'), stringify({ name: newName(), ...flow }));

/** A flow from a new folder to a new index. `once()` runs it on the command line, and gives the report. */
export function folderFlow({ source = {}, destination = {}, ...rest } = {}) {
  const [directory, index] = [newFolder(), newName()];
  const file = flowFile({
    source: { ...QUICK, directory, ...source },
    destinations: [{ type: 'index', index, ...destination }],
    ...rest,
  });
  const at = (path) => join(directory, path);
  return { directory, index, file, at, once: (...args) => report('run', file, '--once', ...args) };
}

/** Saves a flow on a host. Each call fails unless it is answered with 200. */
export async function saveFlow(host, flow, options = {}) {
  const { name = newName() } = flow;
  const call = async (endpoint, input = {}) => {
    const { status, body } = await request(host, endpoint, input, options);
    if (status !== 200) throw new Error(`${endpoint}: ${status} ${body.message}`);
    return body;
  };
  const own = (endpoint, input = {}) => call(endpoint, { name, ...input });
  const status = async () => (await own('getFlow')).status;
  await call('saveFlow', { flow: { name, ...flow } });
  return {
    name,
    call: own,
    status,
    reaches: (expected) => eventually(status, (now) => expect(now).toMatchObject(expected)),
    files: async (state?) => (await own('listFlowFiles', state && { state })).files,
    async post(body, headers = {}) {
      const reply = await fetch(`${host.apiUrl}/intake/${name}`, {
        method: 'POST',
        body,
        headers,
        duplex: 'half',
      });
      return { status: reply.status, headers: reply.headers, ...(await reply.json()) };
    },
  };
}

/** Starts a server for the tests of a file or a `describe`, with one writable root, `top`. */
export function flowScenes(settings: () => { flows?: object } = () => ({})) {
  const [top, inbox] = [newFolder(), newFolder()];
  let host;
  beforeAll(async () => {
    const flows = { directory: inbox, ...settings().flows };
    host = await standalone.start({ roots: { top }, settings: { writableRoots: ['top'], flows } });
  });
  afterAll(() => host?.stop());

  /** A flow from a folder that holds `files`, oldest first, to another. `once` gives its status after one pass. */
  async function scene(files, destination, { source = {}, others = [], ...rest } = {}) {
    const name = newName();
    const [from, to] = ['in', 'out'].map((end) => join(top, name, end));
    mkdirSync(from, { recursive: true });
    Object.entries(files).forEach(([path, content], n) =>
      utimesSync(put(join(from, path), content), n + 1, n + 1),
    );
    const folder = destination.type ? {} : { type: 'folder', root: 'top', directory: `${name}/out` };
    const definition = {
      name,
      source: {
        ...QUICK,
        root: 'top',
        directory: `${name}/in`,
        fileFilter: '.*',
        after: 'delete',
        ...source,
      },
      destinations: [{ ...folder, ...destination }, ...others],
      ...rest,
    };
    const flow = await saveFlow(host, definition);
    const once = () => flow.call('runFlowOnce').then(() => flow.reaches({ once: false, instances: 0 }));
    const edit = async (change) => {
      const { revision } = await flow.call('getFlow');
      const { status } = await request(host, 'saveFlow', { flow: { ...definition, ...change }, revision });
      expect(status).toBe(200);
    };
    /** Stands for a write by another instance. */
    const editRecord = async (id, change) => {
      const { _source } = await ask('GET', `${host.ledger}/_doc/${id}`);
      const record = JSON.parse(_source.json);
      change(record);
      await ask('PUT', `${host.ledger}/_doc/${id}?refresh`, { ..._source, json: JSON.stringify(record) });
    };
    return { ...flow, definition, from, to, once, edit, editRecord };
  }
  return { scene, top, inbox, host: () => host };
}
