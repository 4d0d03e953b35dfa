//! What AMD's compiler makes of the commonest math functions, and what naga is given for a sum of
//! products.

use crate::Folder;

/// The most vector instructions that a thread executes for an ordinary argument.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn exp_log_and_sin_are_short_on_a_card() {
    const BUDGETS: [(&str, usize); 4] = [("exp", 16), ("log", 24), ("sin", 40), ("cos", 40)];
    let kernel = |name: &str, body: &str, stored: &str| {
        format!(
            "gpu.func @{name}(%x: memref<256xf32>, %y: memref<256xf32>) kernel
                 attributes {{known_block_size = array<i32: 256, 1, 1>}} {{
               %i = gpu.thread_id x
               %a = memref.load %x[%i] : memref<256xf32>
               {body}
               memref.store {stored}, %y[%i] : memref<256xf32>
               gpu.return
             }}\n"
        )
    };
    let functions = BUDGETS.map(|(op, _)| kernel(op, &format!("%r = math.{op} %a : f32"), "%r"));
    let copy = kernel("copy", "", "%a");
    let text = format!("gpu.module @m {{ {copy} {} }}", functions.concat());
    let folder = Folder::with(&[("math.mlir", text.as_bytes())]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/kernel-stats");
    crate::support::output(
        std::process::Command::new(script)
            .env("GANGPLANK", env!("CARGO_BIN_EXE_gangplank"))
            .arg("radv")
            .arg(folder.path("math.mlir"))
            .arg("--isa")
            .arg(folder.path("isa")),
    )
    .unwrap();
    let count = |name: &str| {
        let code = std::fs::read_to_string(folder.path(&format!("isa/{name}.spv.isa"))).unwrap();
        // Only the reduction of huge angles counts leading zeros, and it is branched around.
        let common = code.split("\nBB").filter(|block| !block.contains("v_ffbh"));
        let lines = common.flat_map(str::lines);
        lines.filter(|it| it.trim().starts_with("v_")).count()
    };
    for (op, budget) in BUDGETS {
        let found = count(op) - count("copy");
        assert!((10..=budget).contains(&found), "{op} takes {found}");
    }
}

#[test]
fn a_chain_of_multiply_adds_is_bare_only_on_metal() {
    let dot = |flags: &str| {
        format!(
            "gpu.module @m {{
               gpu.func @k(%x: memref<64xf32>, %y: memref<64xf32>) kernel {{
                 %c0 = arith.constant 0 : index
                 %c1 = arith.constant 1 : index
                 %c63 = arith.constant 63 : index
                 %first = memref.load %y[%c63] : memref<64xf32>
                 %sum = scf.for %i = %c0 to %c63 step %c1 iter_args(%s = %first) -> f32 {{
                   %a = memref.load %x[%i] : memref<64xf32>
                   %b = memref.load %y[%i] : memref<64xf32>
                   %p = arith.mulf %a, %b {flags} : f32
                   %t = arith.addf %s, %p {flags} : f32
                   scf.yield %t : f32
                 }}
                 memref.store %sum, %x[%c63] : memref<64xf32>
                 gpu.return
               }}
             }}"
        )
    };
    // The exclusive ors inside the loop, and those after it.
    let hidden = |flags, target| {
        let folder = Folder::with(&[("dot.mlir", dot(flags).as_bytes())]);
        let code = folder.prints(&format!(
            "compile dot.mlir --target {target} --emit mlir -o -"
        ));
        let parts = code.split_once("spirv.mlir.merge").unwrap();
        [parts.0, parts.1].map(|part| part.matches("spirv.BitwiseXor").count())
    };
    assert_eq!(hidden("fastmath<contract>", "metal"), [0, 1]);
    assert_eq!(hidden("", "metal"), [2, 0]);
    for target in ["dx12", "webgpu"] {
        assert_eq!(hidden("fastmath<contract>", target), [1, 0]);
        assert_eq!(hidden("fastmath<contract, reassoc>", target), [0, 0]);
    }
}
