const { sweepScratch } = require('./cache');
const { stopAll } = require('./processes');

/**
 * Runs `work`, and leaves no process or scratch folder behind, also after a failure or Ctrl-C.
 * @param {() => Promise<unknown>} work
 */
async function withCleanUp(work) {
  const interrupted = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  try {
    await Promise.race([work(), interrupted]);
  } finally {
    await stopAll();
    sweepScratch();
  }
  process.exit();
}

module.exports = { withCleanUp };
