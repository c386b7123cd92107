const js = require('@eslint/js');
const { defineConfig, globalIgnores } = require('eslint/config');
const reactHooks = require('eslint-plugin-react-hooks');
const globals = require('globals');
const typescript = require('typescript-eslint');
const importRules = require('./scripts/lint/import_rules');

const SOURCE = ['{common,public,server}/**/*.{ts,tsx}'];

const inEngine = (names) => names.map((name) => `server/engine/${name}`);

/** Top first. A folder imports only from rows below its own. */
const ENGINE_ROWS = [
  ['engine.ts'],
  ['flows'],
  ['load', 'sync', 'convert'],
  ['planner', 'runs'],
  ['worker'],
  ['ledger', 'outputs'],
  ['opensearch', 'transforms'],
  ['documents'],
  ['plan'],
  ['sources'],
  ['formats'],
  ['stores', 'columns'],
  ['basics'],
].map(inEngine);

const LAYERS = [
  [['server/standalone'], ['server'], ['server/routes'], ...ENGINE_ROWS, ['common']],
  [['public'], ['common']],
];

const THREADS = {
  mainThread: [
    'server/index.ts',
    'server/plugin.ts',
    'server/data_source.ts',
    'server/routes',
    'server/standalone',
    ...inEngine(['engine.ts', 'flows', 'load', 'sync', 'convert', 'planner', 'runs', 'worker']),
    ...inEngine(['ledger', 'opensearch']),
  ],
  /** What decodes a file's content or blocks its thread. Whatever imports these is worker code too. */
  workersOnly: [
    'apache-arrow',
    ...inEngine(['worker/thread', 'formats', 'columns/arrow_data.ts']),
    ...inEngine(['stores/local/store.ts', 'stores/local/writes.ts', 'stores/remote']),
  ],
};

module.exports = defineConfig(
  globalIgnores(['build', 'dist', 'target']),
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [typescript.configs.recommended],
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  { rules: { eqeqeq: ['error', 'smart'] } },
  {
    files: SOURCE,
    plugins: { project: importRules },
    rules: {
      'project/layers': ['error', LAYERS],
      'project/no-cycles': 'error',
      'project/worker-boundary': ['error', THREADS],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ImportDeclaration[source.value="zod"][importKind="value"] > ImportSpecifier',
          message: 'Import * as z: otherwise all of zod is bundled, and parsed at each start.',
        },
      ],
    },
  },
  {
    files: SOURCE,
    ignores: ['server/engine/formats/parquet/hyparquet.ts'],
    rules: { 'no-restricted-imports': ['error', { patterns: ['hyparquet*/src/*'] }] },
  },
  {
    // One unhandled rejection ends the Dashboards process.
    files: ['server/**/*.ts'],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: __dirname } },
    rules: { '@typescript-eslint/no-floating-promises': 'error' },
  },
  { files: ['public/**/*.{ts,tsx}'], extends: [reactHooks.configs['recommended-latest']] },
  {
    files: ['public/**/*.{ts,tsx}', 'common/{api,problem,report,values}.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'Literal[raw=/^\\d.*(_|n$)/]',
          message: 'The webpack of the plugin helpers cannot parse 1_000 or 1n.',
        },
      ],
    },
  },
  {
    files: ['test/**'],
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
  {
    files: ['test/**'],
    ignores: ['test/support/needs/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'MemberExpression[property.name=/^(skip|only|todo)$/] > .object[name=/^(describe|test|it)$/]',
          message: 'Skip with needs(), so that the run says why.',
        },
      ],
    },
  },
);
