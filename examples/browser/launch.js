// Launches the offloads of `gangplank compile --emit wgsl` on WebGPU, as docs/reference/plans.md describes.
//
// It takes whole, distinct, row-major buffers, and scalars of 32 or 64 bits. It refuses kernels that print, or that
// have more buffers than the target has bindings.
import { evaluate } from "./expressions.js";

const ARRAYS = { i32: Int32Array, i64: BigInt64Array, f32: Float32Array, f64: Float64Array };
const LOCK_WORDS = 256;

export class Program {
  // `read` gives the text of a file of the compiler's folder, by its name.
  static async load(device, read) {
    const { program } = JSON.parse(await read("manifest.json"));
    for (const variant of program.kernels.flatMap((kernel) => kernel.variants)) {
      variant.code = await read(`${variant.name}.wgsl`);
      variant.pipelines = {};
    }
    return Object.assign(new Program(), { device, ...program });
  }

  // An argument that holds a typed array. Kernels may touch all of the 16 bytes around an element.
  buffer(array, shape = [array.length]) {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    const raw = this.device.createBuffer({ size: 16 * Math.ceil((array.byteLength || 1) / 16), usage });
    this.device.queue.writeBuffer(raw, 0, array);
    return { raw, shape, Type: array.constructor, length: array.length };
  }

  async read({ raw, Type, length }) {
    const copy = this.device.createBuffer({ size: raw.size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
    const encoder = this.device.createCommandEncoder();
    encoder.copyBufferToBuffer(raw, 0, copy, 0, raw.size);
    this.device.queue.submit([encoder.finish()]);
    await copy.mapAsync(GPUMapMode.READ);
    const array = new Type(copy.getMappedRange().slice(0), 0, length);
    copy.destroy();
    return array;
  }

  // Gives the offload's results.
  async launch(name, ...given) {
    const offload = this.offloads.find((it) => it.name === name);
    if (offload?.arguments.length !== given.length) throw Error(`no offload ${name} takes ${given.length} arguments`);
    const values = offload.arguments.map(({ scalar }, at) => (scalar ? toBits(scalar, given[at]) : given[at]));
    const of = (text) => evaluate(text, facts(values));
    for (const { applies, index, first, end, fault } of offload.checks ?? []) {
      if (of(applies) && (of(index) < of(first) || of(index) >= of(end))) throw failure(fault);
    }
    const plan = offload.fallback && !of(offload.fallback.unless) ? offload.fallback.plan : offload;
    const scratch = plan.scratch.map(({ element, length }) => this.buffer(new (arrayOf(element))(Number(of(length)))));
    const statuses = [];
    this.device.pushErrorScope("validation");
    const run = (dispatch) => {
      const [grid, block] = [dispatch.grid, dispatch.block].map((sizes) => sizes.map((size) => Number(of(size))));
      if ([...grid, ...block].includes(0)) return [];
      const operands = dispatch.operands.map((it) => ("scalar" in it ? of(it.scalar) : values[it.buffer] ?? scratch[it.scratch]));
      const otherwise = dispatch.otherwise && (() => run(dispatch.otherwise));
      return this.#dispatch(this.kernels[dispatch.kernel], operands, grid, block, otherwise);
    };
    for (const dispatch of plan.dispatches) statuses.push(...run(dispatch));
    const error = await this.device.popErrorScope();
    if (error) throw Error(error.message);
    for (const { auxiliary, faults } of statuses) {
      const [status] = faults.length ? await this.read(auxiliary) : [0];
      auxiliary.raw.destroy();
      if (status) throw failure(faults[status - 1]);
    }
    const results = await Promise.all(plan.results.map(async (number) => (await this.read(scratch[number]))[0]));
    for (const { raw } of scratch) raw.destroy();
    return results;
  }

  // Gives the auxiliary buffers, in which the kernel reports faults.
  #dispatch(kernel, operands, grid, block, otherwise) {
    const inputs = (first) => ({
      ...facts(operands),
      grid: (axis) => grid[axis],
      block: (axis) => block[axis],
      first_block: (axis) => first[axis],
    });
    const suits = (it) => `${it.block ?? block}` === `${block}` && (!it.guard || evaluate(it.guard, inputs([0, 0, 0])));
    const variant = kernel.variants.find(suits);
    if (!variant && otherwise) return otherwise();
    if (!variant || variant.prints || variant.bindings.some((binding) => binding.arguments.length > 1)) {
      throw Error(`this example can't launch ${kernel.name}`);
    }
    const hasAuxiliary = variant.spilled.length > 0 || variant.faults.length > 0 || variant.locks;
    const pipeline = (variant.pipelines[block] ??= this.#pipeline(variant, hasAuxiliary, block));
    const statuses = [];
    for (const [first, sizes] of parts(grid, this.target.device.max_grid_size)) {
      const buffers = variant.bindings.map((binding) => operands[binding.arguments[0]]);
      if (hasAuxiliary) {
        const words = new Uint32Array(1 + variant.spilled.length + (variant.locks ? LOCK_WORDS : 0));
        const word = ({ value, high }) => (evaluate(value, inputs(first)) ?? 0n) >> (high ? 32n : 0n);
        words.set(variant.spilled.map((it) => Number(BigInt.asUintN(32, word(it)))), 1);
        buffers.push(this.buffer(words));
        statuses.push({ auxiliary: buffers.at(-1), faults: variant.faults });
      }
      const entries = buffers.map(({ raw }, binding) => ({ binding, resource: { buffer: raw } }));
      const encoder = this.device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
      pass.dispatchWorkgroups(...sizes);
      pass.end();
      this.device.queue.submit([encoder.finish()]);
    }
    return statuses;
  }

  #pipeline(variant, hasAuxiliary, [block_x, block_y, block_z]) {
    const types = variant.bindings.map(({ writable }) => (writable ? "storage" : "read-only-storage"));
    if (hasAuxiliary) types.push("storage");
    const entries = types.map((type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } }));
    const layout = this.device.createPipelineLayout({ bindGroupLayouts: [this.device.createBindGroupLayout({ entries })] });
    const module = this.device.createShaderModule({ code: variant.code });
    const constants = variant.block ? {} : { block_x, block_y, block_z };
    return this.device.createComputePipeline({ layout, compute: { module, constants } });
  }
}

function arrayOf(type) {
  if (!(type in ARRAYS)) throw Error(`this example has no scalars of ${type}`);
  return ARRAYS[type];
}

// As a plan sees a scalar: an integer with its sign, or a float's bits.
function toBits(type, number) {
  const { buffer } = arrayOf(type).of(type === "i64" ? BigInt(number) : number);
  return BigInt(new { i32: Int32Array, f32: Uint32Array, i64: BigInt64Array, f64: BigInt64Array }[type](buffer)[0]);
}

// What the expressions of a plan may ask of these arguments.
function facts(values) {
  const size = (number, dimension) => values[number].shape[dimension];
  return {
    argument: (number) => values[number],
    size,
    stride: (number, dimension) => values[number].shape.slice(dimension + 1).reduce((a, b) => a * b, 1),
    offset: () => 0,
    origin: () => 0,
    first_valid: () => 0,
    end_valid: size,
    overlap: (one, other) => values[one].raw === values[other].raw,
  };
}

// The first block and the size of each part of a grid that may be over the limit.
function* parts(grid, most) {
  for (let z = 0; z < grid[2]; z += most)
    for (let y = 0; y < grid[1]; y += most)
      for (let x = 0; x < grid[0]; x += most)
        yield [[x, y, z], [x, y, z].map((first, axis) => Math.min(most, grid[axis] - first))];
}

function failure({ location, message }) {
  return Error(`${location}: ${message}`);
}
