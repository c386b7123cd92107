/** @needs sftp */
import { hosts } from '../support/hosts';
import { startSftp } from '../support/stores';
import { IRIS, Panel } from './support/panel';

describe.each(hosts)('a remote root in $name', (host) => {
  let sftp, root;
  const panel = new Panel(host, {
    async moreRoots() {
      sftp = await startSftp();
      root = await sftp.newRoot();
      return { far: root.config };
    },
  });
  afterAll(() => sftp.stop());

  test('is browsed and loaded like any other, and watched afterwards', async () => {
    const name = `${panel.index('far')}.parquet`;
    await root.put(`drop #1/${name}`, IRIS);
    await panel.open();
    await panel.field('Root').selectOption('far');
    await panel.page.getByRole('link', { name: 'drop #1' }).click();
    await panel.page.reload();
    await panel.button(name).click();
    expect(await panel.start()).toMatchObject({ Created: 150, 'In the index now': 150 });
    await panel.page.getByRole('link', { name: 'Keep watching this folder' }).click();
    expect(await panel.field('Root').inputValue()).toBe('far');
    expect(await panel.field('Directory').inputValue()).toBe('drop #1');
  });
});
