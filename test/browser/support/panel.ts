/** A host with a folder of its own as the root `data`, and a new tab for each test. */
import axe from 'axe-core';
import { randomBytes } from 'crypto';
import fs from 'fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import path from 'path';
import type { Browser, Locator, Page } from 'playwright-core';
import { scratchFolder } from '../../../scripts/lib/cache';
import { inProject } from '../../../scripts/lib/project';
import type { RunningHost } from '../../support/hosts';
import { OPENSEARCH_URL } from '../../support/opensearch';
import { launchBrowser } from './browser';
import { startGate } from './gate';

export const IRIS = fs.readFileSync(inProject('data/demo/iris.parquet'));

export const fixture = (name: string) => fs.readFileSync(inProject('test/fixtures/cases', `${name}.parquet`));

export const parquet = (columns: Record<string, unknown[]>) =>
  Buffer.from(
    parquetWriteBuffer({ columnData: Object.entries(columns).map(([name, data]) => ({ name, data })) }),
  );

export async function cluster(method: string, path: string, body?: object) {
  const headers = { 'content-type': 'application/json' };
  return (await fetch(OPENSEARCH_URL + path, { method, headers, body: JSON.stringify(body) })).json();
}

export async function documentsIn(index: string) {
  await cluster('POST', `/${index}/_refresh`);
  const { hits } = await cluster('GET', `/${index}/_search?size=1000`);
  return hits.hits;
}

/** The browser's own note of a refused request, and Dashboards' probe of its security policy. */
const NOT_OURS = /^Failed to load resource|inline script/;
const MOST_TABS = 40;

export class Panel {
  page!: Page;
  host!: RunningHost;
  gate!: Awaited<ReturnType<typeof startGate>>;
  private readonly root = scratchFolder('root');
  private readonly prefix = `panel-${randomBytes(4).toString('hex')}`;

  /** Call it in a `describe`. An error on the page or its console fails the test. */
  constructor(host, { withRoot = true, settings = {}, moreRoots = async () => ({}) } = {}) {
    let browser: Browser;
    let errors: Array<Error | string>;
    beforeAll(async () => {
      this.gate = await startGate();
      const roots = withRoot ? { data: this.root, ...(await moreRoots()) } : {};
      this.host = await host.start({ roots, opensearchUrl: this.gate.url, settings });
      browser = await launchBrowser();
      // One context, so that the host's bundles are cached. A new tab has a new draft.
      await browser.newContext({ viewport: { width: 1366, height: 768 } });
    });
    beforeEach(async () => {
      errors = [];
      this.page = await browser.contexts()[0].newPage();
      this.page.on('pageerror', (error) => errors.push(error));
      this.page.on('console', (message) => {
        if (message.type() === 'error' && !NOT_OURS.test(message.text())) errors.push(message.text());
      });
    });
    afterEach(async () => {
      await this.page?.close();
      expect(errors).toEqual([]);
    });
    afterAll(async () => {
      await Promise.all([browser?.close(), this.host?.stop()]);
      this.gate.close();
      await cluster('DELETE', `/${this.prefix}-*`);
    });
  }

  /** An index name that is deleted after the tests. */
  index = (name: string) => `${this.prefix}-${name}`;

  write(file: string, content: Buffer | string) {
    fs.mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
    fs.writeFileSync(path.join(this.root, file), content);
  }

  /** Writes a file into a folder of its own, and returns the index that it goes to by default. */
  add(name: string, content: Buffer | string, ending = 'parquet') {
    this.write(`${name}/${this.index(name)}.${ending}`, content);
    return this.index(name);
  }

  open = (address = '') => this.page.goto(this.host.panelUrl + address);
  button = (name: string | RegExp) => this.page.getByRole('button', { name, exact: true });
  field = (label: string) => this.page.getByLabel(label, { exact: true });
  section = (name: string | RegExp) => this.page.getByRole('region', { name, exact: true });
  sees = (text: string | RegExp) => this.page.getByText(text).first().waitFor();

  alert = (text: string | RegExp) => this.page.getByRole('alert').filter({ hasText: text });

  /** What axe finds serious or critical in the panel, as it is now. */
  async barriers() {
    // The last click may have left the pointer over a button, which the theme then tints.
    await this.page.mouse.move(0, 0);
    if (!(await this.page.evaluate('"axe" in window'))) await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate(async () => {
      // Halfway through a fade, text has another contrast.
      document.getAnimations().forEach((animation) => animation.cancel());
      return window.axe.run(['.euiPage', '.euiModal'], { resultTypes: ['violations'] });
    });
    return violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  }

  hasFocus = (target: Locator) => target.and(this.page.locator(':focus')).waitFor();

  async tabTo(target: Locator, key = 'Tab') {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element.matches(':focus'))); presses++) {
      expect(presses).toBeLessThan(MOST_TABS);
      await this.page.keyboard.press(key);
    }
  }

  upload = (name, buffer) =>
    this.field('Files to upload').setInputFiles({ name, mimeType: 'application/octet-stream', buffer });

  /** Previews the only file in a folder of `add`. */
  async preview(name: string) {
    await this.open(`#/pick?path=${name}`);
    await this.button(new RegExp(`^${this.index(name)}\\.`)).click();
    await this.field('Index name').waitFor();
  }

  async load(name: string) {
    await this.preview(name);
    return this.start();
  }

  /** Loads what the preview shows, and returns the counts once the run has stopped. */
  async start() {
    await this.button(/^Load (about )?[\d,]+ rows?$/).click();
    return this.counts();
  }

  async hitsInDiscover() {
    await this.button('Open in Discover').click();
    return this.page.locator('[data-test-subj=discoverQueryHits]').innerText();
  }

  async counts() {
    const counts = this.section('Counts');
    await counts.filter({ hasText: /now\s*\d/ }).waitFor();
    const [names, values] = await Promise.all(['dt', 'dd'].map((tag) => counts.locator(tag).allInnerTexts()));
    return Object.fromEntries(names.map((name, at) => [name, Number(values[at].replaceAll(',', ''))]));
  }
}
