/** What every store must do. A backend joins with one call of `conformsToStore`. */
import type { Store } from '../../../server/engine/stores/store';
import { problem } from './folders';

export interface Backend {
  store: Store;
  /** Writes a file behind the store's back, making its folders. `../x` lies beside the root. */
  put(path: string, content: string): Promise<void>;
  /** Text that no message may show, such as where the root is. */
  secret: string;
}

const ODD_NAMES = ['a b', 'é😀', '100%', '%2e%2e', 'a*,?#&+', '..a', 'a..', '-rf', '__proto__', 'k=v'];

export function conformsToStore(name: string, connect: () => Promise<Backend>) {
  describe(`${name} as a store`, () => {
    let { store, put, secret } = {} as Backend;
    beforeEach(async () => {
      ({ store, put, secret } = await connect());
      await put('top', '0123456789');
      await put('sub/inner', '');
    });

    async function withFile(path, use) {
      const file = await store.open(path);
      await use(file).finally(() => file.close());
    }
    const text = async (file, ...range) => Buffer.from(await file.read(...range)).toString();
    const everyWay = (path) => [() => store.stat(path), () => store.open(path), () => store.list(path)];

    test('lists one level', async () => {
      expect(new Set(await store.list(''))).toEqual(
        new Set([
          { name: 'top', folder: false },
          { name: 'sub', folder: true },
        ]),
      );
      expect(await store.list('sub')).toEqual([{ name: 'inner', folder: false }]);
    });

    test('tells the facts of files and folders', async () => {
      const top = await store.stat('top');
      expect(top).toMatchObject({ bytes: 10, folder: false, realPath: 'top' });
      expect(Math.abs(top.modifiedAt - Date.now())).toBeLessThan(3_600_000);
      expect(top.location).not.toBe((await store.stat('sub/inner')).location);
      expect(await store.stat('')).toMatchObject({ folder: true, realPath: '' });
    });

    test('reads ranges at once, into buffers that stay as they are', () =>
      withFile('top', async (file) => {
        expect(file).toMatchObject({ size: 10, stamp: (await store.stat('top')).stamp });
        const ranges = await Promise.all([file.read(7, 3), file.read(0, 4), file.read(10, 0)]);
        expect(ranges.map((bytes) => Buffer.from(bytes).toString())).toEqual(['789', '0123', '']);
      }));

    test.each([
      [8, 3],
      [-1, 2],
      [0, -1],
      [0.5, 1],
      [0, NaN],
      [0, 2 ** 50],
    ])('refuses to read at %d for %d', (offset, length) =>
      withFile('top', (file) =>
        expect(file.read(offset, length)).rejects.toMatchObject(problem('bad_source')),
      ),
    );

    test.each(['short', 'longer than before'])('notices a change to "%s"', (content) =>
      withFile('top', async (file) => {
        await put('top', content);
        await expect(file.read(0, 10)).rejects.toMatchObject(
          problem('bad_source', 'changed while it was read'),
        );
        expect((await store.stat('top')).stamp).not.toBe(file.stamp);
      }),
    );

    test('can be closed twice, and reads nothing after', async () => {
      const file = await store.open('top');
      await file.close();
      await withFile('top', async (other) => {
        await file.close();
        await expect(file.read(0, 1)).rejects.toMatchObject(problem('bad_source', 'closed'));
        expect(await text(other, 0, 1)).toBe('0');
      });
    });

    test.each(ODD_NAMES)('takes the name %s as text', async (odd) => {
      await put(`odd/${odd}`, 'x');
      expect(await store.list('odd')).toEqual([{ name: odd, folder: false }]);
      await withFile(`odd/${odd}`, async (file) => expect(await text(file, 0, 1)).toBe('x'));
    });

    test.each(['missing', 'sub/missing/deeper', 'top/under'])('says that %s does not exist', async (path) => {
      for (const call of everyWay(path)) {
        await expect(call()).rejects.toMatchObject(problem('not_found', 'does not exist'));
        await expect(call()).rejects.not.toMatchObject({ message: expect.stringContaining(secret) });
      }
    });

    test('does not take a file for a folder, or the reverse', async () => {
      await expect(store.open('sub')).rejects.toMatchObject(problem('bad_source', 'a folder'));
      await expect(store.list('top')).rejects.toMatchObject(problem('invalid', 'not a folder'));
    });

    test.each(['..', '../beside', 'sub/../../beside', '../missing', '/top', 'top\0'])(
      'refuses %j',
      async (path) => {
        await put('../beside', 'secret');
        for (const call of everyWay(path)) await expect(call()).rejects.toMatchObject(problem('forbidden'));
      },
    );
  });
}
