const fs = require('fs');

/** From Linux: `VmRSS` is a process's resident memory, and `VmHWM` its peak. */
function megabytesOf(pid, field) {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return status.match(`${field}:\\s+(\\d+)`)[1] / 1024;
}

module.exports = { megabytesOf };
