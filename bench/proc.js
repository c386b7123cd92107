/** What Linux tells about a process. */
const fs = require('fs');

const TICKS_A_SECOND = 100;

/**
 * Resident memory.
 * @param {number | 'self'} pid
 * @param {'VmRSS' | 'VmHWM'} field Now, or at its peak.
 */
function megabytesOf(pid, field) {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(status.match(new RegExp(`${field}:\\s+(\\d+)`))?.[1]) / 1024;
}

/** @param {number | string} pid Or `PID/task/THREAD`. */
function cpuSecondsOf(pid) {
  const [user, system] = fs
    .readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/.*\) /, '')
    .split(' ')
    .slice(11);
  return (Number(user) + Number(system)) / TICKS_A_SECOND;
}

module.exports = { cpuSecondsOf, megabytesOf };
