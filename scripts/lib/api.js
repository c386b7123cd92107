/** The least of a client for the product's HTTP API. */
const { setTimeout: sleep } = require('timers/promises');

/** @typedef {Record<string, string>} Headers */

const UNSETTLED = ['queued', 'running', 'undoing'];

/**
 * `body` is bytes, or a value to send as JSON.
 * @param {string} method
 * @param {string} url
 * @param {unknown} [body]
 * @param {Headers} [headers]
 * @returns {Promise<any>}
 */
async function call(method, url, body, headers) {
  const isBytes = Buffer.isBuffer(body);
  const type = isBytes ? 'application/octet-stream' : 'application/json';
  const response = await fetch(url, {
    method,
    headers: { 'osd-xsrf': 'true', 'content-type': type, ...headers },
    body: isBytes ? body : JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${await response.text()}`);
  return response.json();
}

/**
 * Waits for a run to end, and returns its report with the first of its files.
 * @param {string} apiUrl
 * @param {string} run
 * @param {Headers} [headers]
 */
async function settled(apiUrl, run, headers) {
  for (; ; await sleep(100)) {
    const report = await call('GET', `${apiUrl}/runs/${run}?limit=1`, undefined, headers);
    if (!UNSETTLED.includes(report.status)) return report;
  }
}

/**
 * @param {string} apiUrl
 * @param {object} request
 * @param {Headers} [headers]
 */
async function loadThroughApi(apiUrl, request, headers) {
  const { run } = await call('POST', `${apiUrl}/runs`, request, headers);
  const report = await settled(apiUrl, run, headers);
  if (report.status === 'succeeded') return report;
  throw new Error(`The load ended as ${report.status}: ${report.reason ?? report.files[0]?.reason}`);
}

module.exports = { call, loadThroughApi, settled };
