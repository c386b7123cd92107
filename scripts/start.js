const { script } = require('./lib/project');

script(() => require('./demo').demo({ inDashboards: process.argv.includes('--dashboards') }));
