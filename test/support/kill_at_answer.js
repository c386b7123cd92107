/** Preloaded into the command line: it dies when the cluster's nth answer arrives, before it can read that. */
const { subscribe } = require('diagnostics_channel');
const { isMainThread } = require('worker_threads');

const { KILL_AT_ANSWER, KILL_AT_PATH = '' } = process.env;
let left = Number(KILL_AT_ANSWER);

if (isMainThread) {
  subscribe('http.client.response.finish', (message) => {
    const { request } = /** @type {{ request: import('http').ClientRequest }} */ (message);
    if (new RegExp(KILL_AT_PATH).test(request.path) && --left === 0) process.kill(process.pid, 'SIGKILL');
  });
}
