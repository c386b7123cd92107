/* global test */
// It runs in place of a file that cannot, since jest fails a file with no test.
test.skip('all tests of this file', () => {});
