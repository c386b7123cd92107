const { script } = require('../scripts/lib/project');

script(() => require('./run').bench());
