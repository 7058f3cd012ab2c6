// The tree of call_tree.py, whose function names spell their callers: node call_tree.js [SECONDS]
const vm = require("node:vm");

const LEVELS = 4;
const LEAF_BODY = "let total = 0; for (let i = 0; i < 100000; i++) total = (total * 31 + i) % 9973; return total;";

const lines = [];
const paths = [""];
for (const path of paths) {
  const children = path.length < LEVELS ? [..."abc"].map((letter) => path + letter) : [];
  const body = children.length ? `return ${children.map((child) => `node_${child}()`).join(" ^ ")};` : LEAF_BODY;
  lines.push(`function node${path && "_"}${path}() { ${body} }`);
  paths.push(...children);
}
vm.runInThisContext(lines.join("\n"), "generated_tree.js");

const microseconds = 1e6 * Number(process.argv[2] ?? 1);
const start = process.cpuUsage();
while (process.cpuUsage(start).user < microseconds) globalThis.node();
