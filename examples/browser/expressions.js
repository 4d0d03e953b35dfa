// The expressions of a launch plan, such as `ceildiv(size(1, 0), 256)`. docs/reference/plans.md defines them.
// Values are BigInts, and `undefined` where an operation has no result.

const floordiv = (a, b) => a / b - BigInt(a % b !== 0n && a < 0n !== b < 0n);
const OPERATIONS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => (b ? a / b : undefined),
  floordiv: (a, b) => (b ? floordiv(a, b) : undefined),
  ceildiv: (a, b) => (b ? -floordiv(-a, b) : undefined),
  rem: (a, b) => (b ? a % b : undefined),
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => (b >= 0n && b < 64n ? a << b : undefined),
  shr: (a, b) => (b >= 0n && b < 64n ? a >> b : undefined),
  eq: (a, b) => BigInt(a === b),
  lt: (a, b) => BigInt(a < b),
  le: (a, b) => BigInt(a <= b),
};
const ANY = [-(2n ** 63n), 2n ** 63n - 1n];

// `inputs` has a function for each of `argument`, `size` and the like.
export function evaluate(text, inputs) {
  return value(parse(text.match(/-?\w+|[()]/g).reverse()), inputs);
}

// A tree is a number, or a name and its operands.
function parse(tokens) {
  const first = tokens.pop();
  if (tokens.at(-1) !== "(") return BigInt(first);
  const operands = [];
  for (tokens.pop(); tokens.at(-1) !== ")"; ) operands.push(parse(tokens));
  tokens.pop();
  return { name: first, operands };
}

function value(tree, inputs) {
  if (typeof tree === "bigint") return tree;
  const { name, operands } = tree;
  if (name in inputs) return BigInt(inputs[name](...operands.map(Number)));
  if (name === "within") {
    const [low, high] = range(operands[0], inputs);
    return BigInt(operands[1] <= low && high <= operands[2]);
  }
  const [a, b, c] = operands.map((operand) => value(operand, inputs));
  if (name === "select") return a === undefined ? undefined : a ? b : c;
  const result = a === undefined || b === undefined ? undefined : OPERATIONS[name]?.(a, b);
  return result === undefined ? undefined : BigInt.asIntN(64, result);
}

// The least and the greatest value that it may take.
function range(tree, inputs) {
  const { name, operands } = tree;
  if (name !== "between" && !(name in OPERATIONS)) {
    const exact = value(tree, inputs);
    return exact === undefined ? ANY : [exact, exact];
  }
  const values = extremes(name, ...operands.map((operand) => range(operand, inputs)));
  if (!values.every((it) => it !== undefined && ANY[0] <= it && it <= ANY[1])) return ANY;
  return [values.reduce(OPERATIONS.min), values.reduce(OPERATIONS.max)];
}

// Values between which the result lies, for operands in the ranges `a` and `b`.
function extremes(name, a, b) {
  const { min, max } = OPERATIONS;
  const corners = (b) => a.flatMap((x) => b.map((y) => OPERATIONS[name](x, y)));
  if (name === "between") return [...a, ...b];
  if (name.endsWith("div")) return b[0] >= 0n ? corners(b.map((it) => max(it, 1n))) : [...a, -a[0], -a[1]];
  if (name === "rem") {
    const largest = max(max(-b[0], b[1]), 1n) - 1n;
    return [0n, max(min(a[0], 0n), -largest), min(max(a[1], 0n), largest)];
  }
  const naturals = [a, b].filter(([low]) => low >= 0n);
  if (name === "and" && naturals.length > 0) return [0n, naturals.map(([, high]) => high).reduce(min)];
  if (["and", "or", "xor"].includes(name)) {
    const magnitude = [...a, ...b].map((it) => max(it, ~it)).reduce(max);
    const ones = (1n << BigInt(magnitude.toString(2).length)) - 1n;
    return [naturals.length === 2 ? 0n : ~ones, ones];
  }
  if (["eq", "lt", "le"].includes(name)) return [0n, 1n];
  return name === "shr" && (b[0] < 0n || b[1] > 63n) ? [0n, ...a] : corners(b);
}
