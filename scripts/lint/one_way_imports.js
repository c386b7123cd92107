/** An ESLint rule. Each option is a stack of folders, top first; an import stays in a stack and never goes up. */
const path = require('path');
const { ROOT } = require('../lib/project');

module.exports = {
  meta: { schema: { type: 'array', items: { type: 'array' } } },
  create(context) {
    const stacks = context.options;
    const deepestFirst = stacks.flat().sort((a, b) => b.length - a.length);
    const layerOf = (file) =>
      deepestFirst.find((layer) => (file + path.sep).startsWith(path.join(ROOT, layer, '/')));
    const from = layerOf(context.filename);

    function check({ source }) {
      if (!source?.value?.startsWith('.') || source.value.endsWith('.json')) return;
      const to = layerOf(path.resolve(context.filename, '..', source.value));
      if (stacks.some((stack) => stack.includes(from) && stack.includes(to, stack.indexOf(from)))) return;
      context.report({ node: source, message: `${from} may not import from ${to ?? source.value}.` });
    }
    return { 'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration': check };
  },
};
