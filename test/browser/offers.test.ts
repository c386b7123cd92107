import { standalone } from '../support/hosts';
import { documentsIn, Panel } from './support/panel';

describe('remedies are buttons', () => {
  const panel = new Panel(standalone);

  test('an offered point is added with one click, and can be taken away', async () => {
    const index = panel.add('places', 'lat,lng\n52.5,13.4\n', 'csv');
    await panel.preview('places');
    const offer = panel.button('Add the point "location"');
    await offer.click();
    await panel.field('Load location').click();
    await offer.click();
    await panel.sees('Made of "lat" and "lng"');
    expect(await panel.barriers()).toEqual([]);
    await panel.start();
    expect((await documentsIn(index))[0]._source.location).toEqual({
      type: 'Point',
      coordinates: [13.4, 52.5],
    });
  });

  test('a replace that would shrink the index asks in the preview and in the run', async () => {
    const index = panel.add('shrunk', 'n\n1\n2\n3\n', 'csv');
    await panel.load('shrunk');
    panel.add('shrunk', 'n\n4\n', 'csv');
    await panel.preview('shrunk');
    await panel.button('Replace the old rows').click();
    await panel.button('Replace them anyway').waitFor();
    await panel.start();
    await panel.button('Replace them anyway').click();
    await panel.sees(/^Every row is in/);
    expect(await documentsIn(index)).toMatchObject([{ _source: { n: 4 } }]);
  });

  test('a question about a file quotes neither a flag nor an option', async () => {
    panel.add('days', 'day\n01/02/2024\n03/04/2024\n', 'csv');
    await panel.preview('days');
    expect(await panel.alert('will not load').innerText()).not.toMatch(/--|dateOrder/);
    await panel.button('Month first').click();
    await panel.sees('2024-01-02');
  });
});
