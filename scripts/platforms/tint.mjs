// Has Dawn's compiler, Tint, check WGSL files, and make a pipeline of each within WebGPU's default limits.
// It prints `ok` or the reason for each.
//
//   node tint.mjs FOLDER-OF-THE-WEBGPU-PACKAGE FILE.wgsl...
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [dawn, ...files] = process.argv.slice(2);
const { create } = await import(pathToFileURL(`${dawn}/index.js`));
// This backend compiles as far as Tint goes, and needs no driver.
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();
for (const file of files) {
  const code = readFileSync(file, "utf8");
  const constants = code.includes("override block_x") ? { block_x: 64, block_y: 1, block_z: 1 } : {};
  device.pushErrorScope("validation");
  device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code }), constants } });
  const error = await device.popErrorScope();
  console.log(`${file}\t${error?.message ?? "ok"}\t`);
}
process.exit(0);
