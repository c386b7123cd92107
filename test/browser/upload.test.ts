import { randomBytes } from 'crypto';
import fs from 'fs';
import path from 'path';
import { UPLOAD_PART_BYTES } from '../../common/api';
import { scratchFolder } from '../../scripts/lib/cache';
import { hosts, standalone } from '../support/hosts';
import { documentsIn, IRIS, Panel, parquet } from './support/panel';

const PARTS = /\/uploads\/.*offset=/;
const FOUR_PARTS = parquet({
  noise: Array.from({ length: 3300 }, () => randomBytes(750).toString('base64')),
});

describe.each(hosts)('uploading in $name', (host) => {
  const panel = new Panel(host, { withRoot: false });
  const folder = scratchFolder('to_upload');

  function file(name: string, content: Buffer) {
    const file = path.join(folder, `${panel.index(name)}.parquet`);
    fs.writeFileSync(file, content);
    return file;
  }

  /** Drops a folder with these files, of one row each, as a file manager would. */
  async function dropFolder(name: string, files: string[]) {
    const dropped = path.join(folder, panel.index(name));
    for (const file of files) {
      fs.mkdirSync(path.dirname(path.join(dropped, file)), { recursive: true });
      fs.writeFileSync(path.join(dropped, file), `file\n${file}\n`);
    }
    const { x, y } = await panel.field('Drop zone').boundingBox();
    const session = await panel.page.context().newCDPSession(panel.page);
    const data = { items: [], files: [dropped], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await session.send('Input.dispatchDragEvent', { type, x: x + 20, y: y + 20, data });
  }

  /** Records which parts are sent. `treat` may lose a part or keep it waiting. */
  async function watchParts(treat) {
    const parts: number[] = [];
    await panel.page.route(PARTS, (route) => {
      parts.push(Number(new URL(route.request().url()).searchParams.get('offset')) / UPLOAD_PART_BYTES);
      return treat(route, parts.length);
    });
    return parts;
  }

  test('with no root, it says how to add one', async () => {
    await panel.open();
    const text = await panel.section('Files on the server').innerText();
    expect(text).toContain('parquet_ingest.roots');
    expect(text).toContain('serve --root NAME=PATH');
  });

  test('several files go up in parts, and a lost part is sent again', async () => {
    await panel.open();
    const parts = await watchParts((route, count) => (count === 2 ? route.abort() : route.continue()));
    await panel.field('Files to upload').setInputFiles([file('noise', FOUR_PARTS), file('iris', IRIS)]);
    expect(await panel.start()).toMatchObject({ Created: 3450, Rejected: 0 });
    expect(parts).toEqual([0, 1, 1, 2, 3, 0]);
  });

  test('an upload goes on after a reload from where it stopped', async () => {
    const noise = file('resumed', FOUR_PARTS);
    await panel.open();
    const parts = await watchParts((route, count) => count === 3 || route.continue());
    await panel.field('Files to upload').setInputFiles(noise);
    await panel.sees(/^2 MB of/);
    await panel.page.reload();
    await panel
      .section('Earlier uploads')
      .getByText(/^\d\d% of/)
      .waitFor();
    await panel.field(`Resume ${path.basename(noise)}`).setInputFiles(noise);
    expect(await panel.start()).toMatchObject({ Created: 3300 });
    expect(parts).toEqual([0, 1, 2, 2, 3]);
  });

  test('a connection that hangs is named, and the upload goes on by itself or when chosen again', async () => {
    const noise = file('hung', FOUR_PARTS);
    await panel.open();
    const parts = await watchParts((route, count) => count === 2 || count === 4 || route.continue());
    await panel.field('Files to upload').setInputFiles(noise);
    await panel.sees(/^983 KB of .* \d+% · about .* left/);
    await panel.sees('The server is not answering');
    await panel.page.clock.install();
    const hung = panel.page.waitForRequest(new RegExp(`offset=${2 * UPLOAD_PART_BYTES}`));
    await panel.field('Files to upload').setInputFiles(noise);
    await hung;
    await panel.page.clock.fastForward(31_000);
    await panel.button('Load 3,300 rows').waitFor();
    expect(parts).toEqual([0, 1, 1, 2, 2, 3]);

    await panel.page.evaluate('sessionStorage.clear()');
    await panel.page.reload();
    await panel.button(`Remove the upload ${path.basename(noise)}`).click();
    await panel.section('Earlier uploads').waitFor({ state: 'detached' });
  });

  test('a dropped folder gives its files, and names the markers that it does not', async () => {
    await panel.open();
    await dropFolder('drop', ['a.csv', 'deep/a.csv', '_SUCCESS']);
    await panel.sees(/not uploaded: .*_SUCCESS/);
    expect(await panel.start()).toMatchObject({ Created: 2 });
    await panel.page.getByRole('link', { name: 'Load more files' }).click();
    await panel.field('Drop zone').waitFor();
    await panel.page.getByText('_SUCCESS').waitFor({ state: 'detached' });
  });

  test('a dropped data set is refused whole, since its folders hold values', async () => {
    await panel.open();
    const parts = await watchParts((route) => route.continue());
    for (const inside of ['year=2024', '_delta_log']) {
      await dropFolder(`set${inside}`.replace('=', ''), ['0.csv', `${inside}/a.csv`]);
      const refusal = panel.alert(`/${inside} belongs to a data set`);
      expect(await refusal.innerText()).toMatch(/Nothing was uploaded[^]*as one zip archive/);
    }
    expect(parts).toEqual([]);
    expect(await panel.button('Preview').isDisabled()).toBe(true);
  });

  test('Cancel gives the room back', async () => {
    const usedBytes = async () =>
      (await (await fetch(`${panel.host.apiUrl}/status`)).json()).uploads.usedBytes;
    const before = await usedBytes();
    await panel.open();
    await watchParts((route, count) => count > 1 || route.continue());
    await panel.field('Files to upload').setInputFiles(file('cancelled', FOUR_PARTS));
    await panel.sees(/^983 KB of/);
    expect(await panel.barriers()).toEqual([]);
    const removed = panel.page.waitForResponse((response) => response.request().method() === 'DELETE');
    await panel.button(/^Cancel the upload/).click();
    await removed;
    expect(await usedBytes()).toBe(before);
    expect(await panel.button('Preview').isDisabled()).toBe(true);
  });
});

describe('at the quota', () => {
  const panel = new Panel(standalone, { withRoot: false, settings: { uploads: { quotaBytes: 1000 } } });

  test('the unfinished uploads that hold the room are listed, to resume or remove', async () => {
    await panel.open();
    await panel.sees('room for 1 KB of uploads');
    // As another tab would.
    await fetch(`${panel.host.apiUrl}/uploads`, {
      method: 'POST',
      headers: { 'osd-xsrf': 'true', 'content-type': 'application/json' },
      body: JSON.stringify({ name: 'left.csv', bytes: 995, modifiedAt: 0, fingerprint: '0' }),
    });
    const index = panel.index('room');
    await panel.upload(`${index}.csv`, Buffer.from('word\nfits\n'));
    const refusal = panel.alert('remove earlier uploads');
    await refusal.waitFor();
    const row = panel.section('Earlier uploads').getByRole('row', { name: 'left.csv' });
    expect(await row.innerText()).toMatch(/0% of 995 B\s+Choose it again to resume/);
    await panel.button('Remove the upload left.csv').click();
    await panel.sees('room for 1 KB of uploads');
    await row.waitFor({ state: 'detached' });
    await refusal.getByRole('button', { name: 'Resume' }).click();
    await panel.start();
    expect(await documentsIn(index)).toMatchObject([{ _source: { word: 'fits' } }]);
  });
});
