const { script } = require('./lib/project');

script(() => require('jest').run(process.argv.slice(2)));
