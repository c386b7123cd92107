/** Reads the bytes that it is sent in every way, and answers with how that ended. */
import { parentPort } from 'worker_threads';
import { open } from './tables';

async function count(batches) {
  let rows = 0;
  for await (const batch of batches) rows += batch.numRows;
  return rows;
}

parentPort.on('message', async (bytes) => {
  try {
    const table = await open(bytes);
    const missing = table.rows - (await count(table.batches()));
    await count(table.batches({ from: Math.floor(table.rows / 2) }));
    await count(table.sample(20));
    parentPort.postMessage({ outcome: missing ? `${missing} rows are missing` : 'read' });
  } catch (error) {
    const trapped = error.cause instanceof WebAssembly.RuntimeError;
    parentPort.postMessage({ outcome: error.kind ?? (trapped ? 'trapped' : (error.cause ?? error).stack) });
  }
});
