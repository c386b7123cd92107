const { sweepScratch } = require('./cache');
const { stopAll } = require('./processes');

/** Runs `work`, and leaves no process or scratch folder behind, also after a failure or Ctrl-C. */
async function withCleanUp(work) {
  let onSignal;
  const interrupted = new Promise((resolve) => (onSignal = resolve));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
  try {
    await Promise.race([work(), interrupted]);
  } finally {
    await stopAll();
    sweepScratch();
  }
  process.exit();
}

module.exports = { withCleanUp };
