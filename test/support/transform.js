const { createHash } = require('crypto');
const esbuild = require('esbuild');

module.exports = {
  process: (source, file) =>
    esbuild.transformSync(source, {
      sourcefile: file,
      loader: file.split('.').pop(),
      format: 'cjs',
      target: 'node18',
      supported: { 'dynamic-import': false },
      sourcemap: 'inline',
    }),
  getCacheKey: (source, file) =>
    createHash('sha1')
      .update(esbuild.version + file + source)
      .digest('hex'),
};
