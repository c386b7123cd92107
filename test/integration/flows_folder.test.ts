import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'fs';
import { basename, join } from 'path';
import { cli, spawnCli } from '../support/cli';
import { countOf, eventually, flowFile, folderFlow, QUICK } from '../support/flows';
import {
  ask,
  CASES,
  hitsOf,
  IRIS,
  load,
  newFolder,
  newName,
  parquet,
  put,
  report,
  upTo,
  valuesOf,
} from '../support/loading';
import { needs } from '../support/needs';
import { startGuard } from '../support/secured';

const named = (path) => parquet({ v: [basename(path, '.parquet')] }, path);
const aged = (path, seconds) => utimesSync(path, Date.now() / 1000 - seconds, Date.now() / 1000 - seconds);
const STAMPED = [{ type: 'add_field', properties: { name: 'stamp', value: '${uuid} ${now():toNumber()}' } }];

describe('a folder source', () => {
  test.each([
    ['by default', {}, ['UPPER', 'deep', 'sub', 'top']],
    ['without recursion', { recursive: false }, ['UPPER', 'top']],
    ['by the whole name', { fileFilter: 'op\\.parquet|s.*' }, ['sub']],
    ['by the whole path of a sub-folder', { pathFilter: 'a' }, ['UPPER', 'sub', 'top']],
    ['with hidden files', { hiddenFiles: true, fileFilter: '[.ih].*' }, ['.hidden', 'inside']],
  ])('picks files %s', async (_, source, expected) => {
    const { at, index, once } = folderFlow({ source });
    for (const path of ['top', 'a/sub', 'a/b/deep', '.hidden', '_temporary/inside'])
      named(at(`${path}.parquet`));
    parquet({ v: ['UPPER'] }, at('UPPER.PARQUET'));
    put(at('top.parquet.tmp'), 'half');
    symlinkSync(at(''), at('a/loop'));
    const { code, runs } = await once();
    expect([code, runs.length, await valuesOf(index, 'v')]).toEqual([0, 1, expected]);
  });

  test('keeps to the ages and sizes', async () => {
    const source = { minAge: '1h', maxAge: '2d', minSize: 50, maxSize: '10KB' };
    const { at, index, once } = folderFlow({ source });
    named(at('young.parquet'));
    aged(named(at('old.parquet')), 300_000);
    aged(named(at('right.parquet')), 7200);
    aged(put(at('small.parquet'), 'x'), 7200);
    aged(parquet({ v: upTo(9000).map((n) => String(Math.sin(n))) }, at('large.parquet')), 7200);
    expect([(await once()).code, await valuesOf(index, 'v')]).toEqual([0, ['right']]);
  });

  test('notices a file with an old date, and makes no run for what it has seen', async () => {
    const { at, index, once } = folderFlow();
    named(at('first.parquet'));
    await once();
    expect(await once()).toMatchObject({ code: 0, runs: [] });
    aged(named(at('ancient.parquet')), 400_000_000);
    expect(await once()).toMatchObject({ code: 0, files: [{ path: at('ancient.parquet'), created: 1 }] });
    expect(await countOf(index)).toBe(2);
  });

  test('gives the parts of a data set the ids and partition values that a load gives', async () => {
    const { at, index, once } = folderFlow();
    for (const year of [2023, 2024]) parquet({ v: [year] }, at(`sales/year=${year}/part-0.parquet`));
    await load(index, at('sales'));
    parquet({ v: [2025] }, at('sales/year=2025/part-0.parquet'));
    expect((await once()).status.counts.rows).toMatchObject({ created: 1, existing: 2 });
    expect((await valuesOf(index, 'year')).map(String)).toEqual(['2023', '2024', '2025']);
  });

  test('holds the parts of a data set that was written anew, until a load has replaced it', async () => {
    const { at, index, once } = folderFlow();
    put(at('sales/_SUCCESS'), '');
    parquet({ v: ['a'] }, at('sales/part-0-first.parquet'));
    await once();
    rmSync(at('sales/part-0-first.parquet'));
    parquet({ v: ['a', 'b'] }, at('sales/part-0-second.parquet'));
    expect(await once()).toMatchObject({ code: 1, setAside: [{ held: true }] });
    expect(await valuesOf(index, 'v')).toEqual(['a']);
    await load(index, at('sales'), '--on-change', 'replace');
    expect([(await once()).code, await valuesOf(index, 'v')]).toEqual([0, ['a', 'b']]);
  });

  test('holds a kept file whose content is new', async () => {
    const { at, index, once } = folderFlow();
    parquet({ v: ['old'] }, at('a.parquet'));
    await once();
    parquet({ v: ['new'] }, at('a.parquet'));
    expect(await once()).toMatchObject({ code: 1, setAside: [{ path: 'a.parquet', held: true }] });
    expect(await valuesOf(index, 'v')).toEqual(['old']);
  });
});

describe('the time and the uuid', () => {
  test('stay when a kept file is touched, and are new with new content', async () => {
    const { at, index, once } = folderFlow({ processors: STAMPED, destination: { onChange: 'append' } });
    parquet({ v: ['a'] }, at('a.parquet'));
    await once();
    aged(at('a.parquet'), 5);
    expect(await once()).toMatchObject({ code: 0, runs: [] });
    parquet({ v: ['b'] }, at('a.parquet'));
    await once();
    expect([await valuesOf(index, 'v'), new Set(await valuesOf(index, 'stamp')).size]).toEqual([
      ['a', 'b'],
      2,
    ]);
  });

  test('stay in a retry, which sends only the rows that were rejected', async () => {
    const { at, index, once } = folderFlow({ processors: STAMPED, source: { after: 'delete' } });
    await ask('PUT', index, { mappings: { properties: { v: { type: 'ip' } } } });
    parquet({ v: ['10.0.0.1', 'no address'] }, at('a.parquet'));
    expect(await once()).toMatchObject({ code: 1, file: { created: 1, rejected: 1 } });
    expect(existsSync(at('a.parquet'))).toBe(true);

    await ask('PUT', `${index}/_mapping`, { properties: { v: { type: 'ip', ignore_malformed: true } } });
    expect(await once()).toMatchObject({ code: 0, file: { created: 1, existing: 1 } });
    const stamps = await valuesOf(index, 'stamp');
    expect([stamps, existsSync(at('a.parquet'))]).toEqual([[stamps[0], stamps[0]], false]);
  });
});

describe('afterwards', () => {
  test('a verified file is deleted, a bad one stays, and the next of its name is simply new', async () => {
    const { at, directory, index, once } = folderFlow({ source: { after: 'delete' } });
    parquet({ v: ['monday'] }, at('daily.parquet'));
    put(at('bad.parquet'), 'not parquet');
    const { runs, setAside } = await once();
    expect(setAside).toMatchObject([{ path: 'bad.parquet', state: 'failed' }]);
    expect(readdirSync(directory)).toEqual(['bad.parquet']);
    const { files } = await report('runs', runs[0]);
    const { events } = files.find(({ path }) => path === at('daily.parquet'));
    expect(events.slice(-2).map(({ event }) => event)).toEqual(['verified', 'deleted']);

    parquet({ v: ['tuesday'] }, at('daily.parquet'));
    await once();
    expect(await valuesOf(index, 'v')).toEqual(['monday', 'tuesday']);
  });

  test('a file is moved with its sub-folder, over no other, and is not found again', async () => {
    const directory = newFolder();
    const source = { directory, after: 'move', moveTo: { directory: join(directory, 'done') } };
    const { index, once } = folderFlow({ source });
    for (const v of ['monday', 'tuesday']) {
      parquet({ v: [v] }, join(directory, 'site/daily.parquet'));
      const { runs, files } = await once();
      expect(files).toHaveLength(1);
      expect((await report('runs', runs[0])).file.events.at(-1).event).toBe('moved');
    }
    expect(readdirSync(join(directory, 'site'))).toEqual([]);
    expect(readdirSync(join(directory, 'done/site'))).toHaveLength(2);
    expect(await valuesOf(index, 'v')).toEqual(['monday', 'tuesday']);
  });

  test("a Delta table's files are never taken out of it", async () => {
    const { at, once } = folderFlow({ source: { after: 'delete' } });
    cpSync(join(CASES, 'delta'), at('table'), { recursive: true });
    const { code, setAside } = await once();
    expect([code, readdirSync(at('table'))]).toEqual([1, readdirSync(join(CASES, 'delta'))]);
    expect(setAside.map(({ reason }) => reason)).toContainEqual(expect.stringContaining('would break'));
  });

  test('a file that changes after it was read is not deleted', async () => {
    const { at, index, once } = folderFlow({ source: { after: 'delete' } });
    parquet({ v: ['read'] }, at('a.parquet'));
    let sent = false;
    const guard = await startGuard(({ url }, body) => {
      if (sent && url.startsWith(`/${index}/_refresh`)) parquet({ v: ['unread'] }, at('a.parquet'));
      sent ||= String(body).includes('{"v":"read"}');
    });
    const { file } = await once('--url', guard.url).finally(guard.stop);
    expect([file.status, readFileSync(at('a.parquet')).includes('unread')]).toEqual(['loaded', true]);
  });

  test('a named root is read-only unless the config says otherwise', async () => {
    const root = newFolder();
    named(join(root, 'a.parquet'));
    const { once } = folderFlow({ source: { root: 'in', directory: '', after: 'delete' } });
    expect(await once('--root', `in=${root}`)).toMatchObject({
      code: 1,
      message: expect.stringContaining('writableRoots'),
    });
    const config = put(join(newFolder(), 'config.yml'), 'writableRoots: [in]');
    expect([(await once('--root', `in=${root}`, '--config', config)).code, readdirSync(root)]).toEqual([
      0,
      [],
    ]);
  });
});

describe('destinations', () => {
  test('are chosen by condition, and a file that matches none is shown and stays', async () => {
    const destination = { when: '${record.count:gt(1):and(${path:equals("a/")})}' };
    const { at, index, once } = folderFlow({ source: { after: 'delete' }, destination });
    parquet({ v: ['1', '2'] }, at('a/two.parquet'));
    named(at('a/one.parquet'));
    expect(await once()).toMatchObject({
      code: 1,
      setAside: [{ path: 'a/one.parquet', state: 'unmatched' }],
    });
    expect([await countOf(index), readdirSync(at('a'))]).toEqual([2, ['one.parquet']]);
  });

  test('one index takes two copies that differ', async () => {
    const rules = {
      policy: 'clone',
      rules: ['x', 'y'].map((tag) => ({ name: tag, when: [], set: { tag } })),
    };
    const processors = [{ type: 'add_field', properties: { name: 'tag', value: '${tag}' } }];
    const { at, index, once } = folderFlow({ rules, processors });
    named(at('a.parquet'));
    expect([(await once()).code, await valuesOf(index, 'tag')]).toEqual([0, ['x', 'y']]);
  });

  test('a folder gets each file once, and keeps what has the name already', async () => {
    const out = newFolder();
    const destinations = [{ type: 'folder', directory: out, path: 'by/${file.size}/${filename}' }];
    const { at, directory, once } = folderFlow({
      source: { fileFilter: '.*', after: 'delete' },
      destinations,
    });
    for (const name of ['new', 'same', 'taken']) put(at(name), 'abc');
    const before = statSync(put(join(out, 'by/3/same'), 'abc')).ino;
    put(join(out, 'by/3/taken'), 'xyz');
    expect((await once()).setAside).toMatchObject([
      { path: 'taken', reason: expect.stringContaining('other content') },
    ]);
    const written = readdirSync(join(out, 'by/3')).map((name) => [
      name,
      readFileSync(join(out, 'by/3', name), 'utf8'),
    ]);
    expect(Object.fromEntries(written)).toEqual({ new: 'abc', same: 'abc', taken: 'xyz' });
    expect([statSync(join(out, 'by/3/same')).ino, readdirSync(directory)]).toEqual([before, ['taken']]);
  });

  test('a file never passes for its own copy', async () => {
    const top = newFolder();
    const source = { directory: join(top, 'in'), after: 'delete' };
    const { once } = folderFlow({
      source,
      destinations: [{ type: 'folder', directory: top, path: 'in/${filename}' }],
    });
    named(join(top, 'in/a.parquet'));
    expect([(await once()).code, readdirSync(join(top, 'in'))]).toEqual([1, ['a.parquet']]);
  });
});

describe('on the command line', () => {
  test.each([
    ['an unknown function', { destination: { index: '${filename:shout()}' } }, 2, 'shout'],
    ['an unknown setting', { source: { recurse: true } }, 2, 'recurse'],
    [
      'a filter that is no regular expression',
      { source: { fileFilter: '*.parquet' } },
      2,
      'regular expression',
    ],
    [
      'a folder that is not there',
      { source: { directory: join(newFolder(), 'absent') } },
      1,
      'does not exist',
    ],
  ])('%s is refused by name', async (_, flow, code, text) => {
    expect(await folderFlow(flow).once()).toMatchObject({ code, message: expect.stringContaining(text) });
  });

  test('load and preview take an expression as the index', async () => {
    const [folder, prefix] = [newFolder(), newName()];
    for (const name of ['North', 'South']) named(join(folder, `${name}.parquet`));
    const index = `${prefix}\${filename:substringBefore('.parquet'):toLower()}-\${record.count}`;
    const expected = [`${prefix}north-1`, `${prefix}south-1`];
    expect((await report('preview', folder, '--index', index)).plans.map(({ plan }) => plan.index)).toEqual(
      expected,
    );
    expect(await load(index, folder)).toMatchObject({ code: 0, indices: expected });
    expect((await cli(['load', folder, '--index', '${filename:shout()}'])).code).toBe(2);
  });

  test('load --watch loads what is there and what comes, until it is interrupted', async () => {
    const [folder, index] = [newFolder(), newName()];
    put(join(folder, 'iris.parquet'), readFileSync(IRIS));
    const { child, result } = spawnCli(['load', folder, '--watch', '--interval', '200ms', '--index', index]);
    const holds = (count) =>
      eventually(
        () => countOf(index),
        (now) => expect(now).toBe(count),
      );
    await holds(150);
    named(join(folder, 'more.parquet'));
    await holds(151);
    child.kill('SIGINT');
    expect(await result).toMatchObject({ code: 0, stdout: expect.stringContaining('150 created') });
  });

  needs('linux').test('an idle poll reads no content, also after a restart', async () => {
    const destinations = [{ type: 'folder', directory: newFolder() }];
    const { at, file, once } = folderFlow({ destinations });
    const bytes = 32 * 1024 * 1024;
    put(at('large.parquet'), Buffer.alloc(bytes));
    await once();
    const { child, result } = spawnCli(['run', file]);
    // That it delivers a second file shows that it has polled.
    put(at('small.parquet'), 'x');
    await eventually(
      () => readdirSync(destinations[0].directory),
      (names) => expect(names).toContain('small.parquet'),
    );
    const [, read] = /rchar: (\d+)/.exec(readFileSync(`/proc/${child.pid}/io`, 'utf8'));
    child.kill('SIGINT');
    await result;
    expect(Number(read)).toBeLessThan(bytes);
  });

  test('a poll takes only so many files, in order, and newer ones cannot starve the rest', async () => {
    const { at, file } = folderFlow({ source: { filesPerPoll: 2, order: 'newest' } });
    upTo(6).forEach((n) => aged(named(at(`f${n}.parquet`)), 100 + n));
    const { child, result } = spawnCli(['run', file]);
    const polls = [];
    child.stdout.on('data', (text) => {
      polls.push(
        ...String(text)
          .split(/Run \S+ succeeded\n/)
          .filter(Boolean)
          .map((run) => run.match(/\w+(?=\.parquet)/g).sort()),
      );
      for (const name of ['a', 'b'])
        renameSync(named(at(`.${name}${polls.length}.parquet`)), at(`late${name}${polls.length}.parquet`));
      if (polls.length >= 3) child.kill('SIGINT');
    });
    await result;
    expect(polls.slice(0, 3)).toEqual([
      ['f0', 'f1'],
      ['f2', 'f3'],
      ['f4', 'f5'],
    ]);
  });

  test('two processes drain 500 files with each row once, while one of them is killed', async () => {
    const [directory, index] = [newFolder(), newName()];
    mkdirSync(join(directory, 'done'));
    const source = { ...QUICK, directory, after: 'move', moveTo: { directory: join(directory, 'done') } };
    const file = flowFile({ source, processors: STAMPED, destinations: [{ type: 'index', index }] });
    for (const n of upTo(500))
      parquet({ v: upTo(4).map((row) => n * 4 + row) }, join(directory, `f${n}.parquet`));

    // The doomed one gets rows in, and hangs before it can prove them, until the other is at work too.
    let sent = false;
    const guard = await startGuard(({ url }, body) => {
      if (sent && url.startsWith(`/${index}/`)) return new Promise(() => undefined);
      sent ||= String(body).includes('"stamp":"');
    });
    const doomed = spawnCli(['run', file, '--once', '--url', guard.url]);
    await eventually(
      () => countOf(index),
      (count) => expect(count).toBeGreaterThan(0),
    );
    const survivor = report('run', file, '--once');
    await eventually(
      () => readdirSync(join(directory, 'done')),
      (names) => expect(names).not.toEqual([]),
    );
    doomed.child.kill('SIGKILL');
    await doomed.result.finally(guard.stop);

    const { code, status, runs } = await survivor;
    expect({ code, ...status.queue }).toMatchObject({ code: 0, done: 500, working: 0, queued: 0 });
    expect(status.counts.rows.existing).toBeGreaterThan(0);
    expect(runs.length).toBeLessThan(6);
    const values = (await hitsOf(index)).map(({ _source }) => Number(_source.v));
    expect(values.sort((a, b) => a - b)).toEqual(upTo(2000));
    expect([readdirSync(directory), readdirSync(join(directory, 'done')).length]).toEqual([['done'], 500]);
  });
});
