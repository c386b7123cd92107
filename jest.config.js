const ES_MODULES = 'hyparquet|hyparquet-writer|hyparquet-compressors|hysnappy';

/** `folderNeeds` are the prerequisites of each test in the folder. */
const project = (name, folderNeeds, setup) => ({
  displayName: name,
  roots: ['<rootDir>/test'],
  testMatch: [`<rootDir>/test/${name}/**/*.test.ts?(x)`],
  testRunner: '<rootDir>/test/support/needs/runner.js',
  globals: { folderNeeds },
  transform: { '\\.(tsx?|js)$': '<rootDir>/test/support/transform.js' },
  transformIgnorePatterns: [`/node_modules/(?!(${ES_MODULES})/)`, '<rootDir>/(dist|scripts)/'],
  ...setup,
});

const withCluster = {
  globalSetup: '<rootDir>/test/support/setup_cluster.js',
  globalTeardown: '<rootDir>/test/support/teardown_cluster.js',
};

module.exports = {
  testTimeout: 120_000,
  // Most tests wait for a server, so three files at a time pay even on two cores.
  maxWorkers: 3,
  reporters: ['default', '<rootDir>/test/support/needs/reporter.js'],
  projects: [
    project('unit', [], { globalSetup: '<rootDir>/test/support/setup_unit.js' }),
    project('integration', ['cluster'], withCluster),
    project('browser', ['cluster', 'browser'], withCluster),
  ],
};
