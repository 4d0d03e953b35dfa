//! An access outside its memref ends the run, whichever way the compiler has chosen to find it.

use super::*;

/// A function over `%x`, `%k` and `%y` whose loop runs over `%y`. `body` starts on line 7, and must
/// define `%v`.
fn loop_with(body: &str) -> Folder {
    let text = format!(
        "func.func @f(%x: memref<?xi32>, %k: memref<?xi32>, %y: memref<?xi32>) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %zero = arith.constant 0 : i32
           %n = memref.dim %y, %c0 : memref<?xi32>
           scf.parallel (%i) = (%c0) to (%n) step (%c1) {{
             {body}
             memref.store %v, %y[%i] : memref<?xi32>
           }}
           return
         }}"
    );
    let folder = Folder::with(&[("f.mlir", text.as_bytes())]);
    folder.prints("compile f.mlir -o f.gpk");
    folder
}

/// From the source and from a bundle, under both schedules, and through naga.
fn runs(folder: &Folder, k: &str) -> impl Iterator<Item = Outcome> {
    let ways = [
        ("f.mlir", "gpu"),
        ("f.mlir --target webgpu", "software"),
        ("f.gpk", "software"),
        ("f.gpk", "gpu"),
    ];
    ways.into_iter().map(move |(program, schedule)| {
        let line =
            format!("run {program} --entry f --input 10,20 --input={k} --input 4:0 --output -");
        outcome(folder.command(&line).env("GANGPLANK_SCHEDULE", schedule))
    })
}

#[track_caller]
fn is_stopped(folder: &Folder, k: &str, line: u32, index: i64) {
    let message = format!(
        "`%x` is out of bounds in dimension 0: the index is {index}, and the device has 0 to 1"
    );
    for run in runs(folder, k) {
        assert_eq!(
            (run.status, run.stdout.as_str()),
            (Some(1), ""),
            "{}",
            run.stderr
        );
        assert!(
            run.stderr.contains(&message) && run.stderr.contains(&format!("f.mlir:{line}:")),
            "{}",
            run.stderr
        );
    }
}

#[track_caller]
fn gives(folder: &Folder, k: &str, wanted: &str) {
    for run in runs(folder, k) {
        assert_eq!(
            (run.status, run.stdout.trim_end()),
            (Some(0), wanted),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_loop_that_is_sure_to_overrun_is_refused_at_its_launch() {
    let folder = loop_with("%v = memref.load %x[%i] : memref<?xi32>");
    is_stopped(&folder, "0,0", 7, 3);
    let unchecked =
        "run f.mlir --unchecked --entry f --input 10,20 --input 0,0 --input 4:0 --output -";
    assert!(folder.prints(unchecked).starts_with("[10, 20, "));
}

#[test]
fn an_access_under_a_condition_fails_only_if_it_runs() {
    let folder = loop_with(
        "%key = memref.load %k[%i] : memref<?xi32>
         %wanted = arith.cmpi ne, %key, %zero : i32
         %v = scf.if %wanted -> i32 {
           %found = memref.load %x[%i] : memref<?xi32>
           scf.yield %found : i32
         } else {
           scf.yield %zero : i32
         }",
    );
    gives(&folder, "0,1,0,0", "[0, 20, 0, 0]");
    is_stopped(&folder, "0,1,1,0", 10, 2);
}

#[test]
fn an_indirect_subscript_is_tested_on_the_device() {
    let folder = loop_with(
        "%key = memref.load %k[%i] : memref<?xi32>
         %at = arith.index_cast %key : i32 to index
         %v = memref.load %x[%at] : memref<?xi32>",
    );
    gives(&folder, "1,0,1,1", "[20, 10, 20, 20]");
    is_stopped(&folder, "1,0,2,1", 9, 2);
    is_stopped(&folder, "1,-7,0,1", 9, -7);
}

#[test]
fn a_view_may_not_reach_outside_its_source() {
    let folder = loop_with(
        "%key = memref.load %k[%c0] : memref<?xi32>
         %at = arith.index_cast %key : i32 to index
         %view = memref.subview %x[%at] [1] [1] \
             : memref<?xi32> to memref<1xi32, strided<[1], offset: ?>>
         %v = memref.load %view[%c0] : memref<1xi32, strided<[1], offset: ?>>",
    );
    gives(&folder, "1,0", "[20, 20, 20, 20]");
    is_stopped(&folder, "5,0", 9, 5);
}

/// Runs `@f` of `text` under the GPU's schedule, and gives what it prints or its error.
fn on_gpu(text: &str, inputs: &[&str]) -> String {
    let folder = Folder::with(&[("f.mlir", text.as_bytes())]);
    let inputs: String = inputs.iter().map(|it| format!(" --input={it}")).collect();
    let line = format!("run f.mlir --entry f{inputs} --output -");
    let run = outcome(folder.command(&line).env("GANGPLANK_SCHEDULE", "gpu"));
    run.stdout + &run.stderr
}

#[test]
fn a_sparse_row_is_checked_in_its_batches_too() {
    let text = include_str!("../../benches/suite/csr.mlir").replace("@csr", "@f");
    let fine = "0,1,1,0,1,0,0,1,1";
    let product =
        |starts, columns, values| on_gpu(&text, &[starts, columns, values, "1,10", "2:0"]);
    for (printed, wanted) in [
        (product("0,9,9", fine, "9:1"), "[54.0, 0.0]"),
        // A row that ends before it starts has no entries, wherever it is.
        (product("50,-9,-20", fine, "9:1"), "[0.0, 0.0]"),
        (
            product("0,8,8", fine, "7:1"),
            "`%values` is out of bounds in dimension 0: the index is 7",
        ),
        (
            product("-1,7,7", fine, "9:1"),
            "`%columns` is out of bounds in dimension 0: the index is -1",
        ),
        (
            product("0,8,8", "0,1,1,0,1,2,0,1", "8:1"),
            "`%x` is out of bounds in dimension 0: the index is 2",
        ),
        (
            product("0,8,8", "0,-5,1,0,1,1,0,1", "8:1"),
            "`%x` is out of bounds in dimension 0: the index is -5",
        ),
    ] {
        assert!(printed.contains(wanted), "{printed}");
    }
}

#[test]
fn a_key_is_checked_in_a_long_batch_too() {
    let text = include_str!("../../benches/suite/histogram.mlir").replace("@histogram", "@f");
    let mut keys = vec!["1"; 16384];
    keys[9001] = "-3";
    let printed = on_gpu(&text, &[&keys.join(","), "4:0"]);
    let wanted =
        "`%bins` is out of bounds in dimension 0: the index is -3, and the device has 0 to 3";
    assert!(printed.contains(wanted), "{printed}");
}

/// The same function with an explicit kernel, whose grid has `%k[0]` blocks of two threads. `body`
/// starts on line 5, has the thread's `%i` and the scalar `%k[1]` as `%m`, and must define `%v`.
fn kernel_with(body: &str) -> Folder {
    let text = format!(
        "module attributes {{gpu.container_module}} {{ gpu.module @m {{
           gpu.func @g(%x: memref<?xi32>, %y: memref<?xi32>, %m: index) kernel {{
             %zero = arith.constant 0 : i32
             %i = gpu.global_id x
             {body}
             memref.store %v, %y[%i] : memref<?xi32>
             gpu.return
           }} }}
         func.func @f(%x: memref<?xi32>, %k: memref<?xindex>, %y: memref<?xi32>) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c2 = arith.constant 2 : index
           %blocks = memref.load %k[%c0] : memref<?xindex>
           %m = memref.load %k[%c1] : memref<?xindex>
           gpu.launch_func @m::@g blocks in (%blocks, %c1, %c1) threads in (%c2, %c1, %c1)
               args(%x : memref<?xi32>, %y : memref<?xi32>, %m : index)
           return
         }} }}"
    );
    let folder = Folder::with(&[("f.mlir", text.as_bytes())]);
    folder.prints("compile f.mlir -o f.gpk");
    folder
}

/// Whether the kernel of [`kernel_with`] has a second variant, which tests subscripts.
fn has_checked_variant(folder: &Folder) -> bool {
    let text = folder.prints("compile f.mlir --emit mlir -o -");
    text.contains("g_in_bounds")
}

#[test]
fn a_kernel_that_is_sure_to_overrun_is_refused_at_its_launch() {
    let folder = kernel_with(
        "%at = arith.muli %i, %m : index
         %v = memref.load %x[%at] : memref<?xi32>",
    );
    assert!(!has_checked_variant(&folder));
    gives(&folder, "1,1", "[10, 20, 0, 0]");
    gives(&folder, "0,-9", "[0, 0, 0, 0]");
    is_stopped(&folder, "2,1", 6, 3);
    is_stopped(&folder, "1,-4", 6, -4);
    // Three times this is 1, in the low 64 bits.
    is_stopped(&folder, "2,-6148914691236517205", 6, i64::MAX);
}

#[test]
fn a_kernel_tests_an_access_that_is_under_a_condition() {
    let folder = kernel_with(
        "%twice = arith.muli %i, %i : index
         %wanted = arith.cmpi ult, %twice, %m : index
         %v = scf.if %wanted -> i32 {
           %found = memref.load %x[%i] : memref<?xi32>
           scf.yield %found : i32
         } else {
           scf.yield %zero : i32
         }",
    );
    assert!(has_checked_variant(&folder));
    gives(&folder, "2,2", "[10, 20, 0, 0]");
    is_stopped(&folder, "2,5", 8, 2);
}

#[test]
fn a_subscript_that_wraps_all_the_way_round_is_refused() {
    // The four subscripts are 0, -1431655765, 1431655766 and 1.
    let folder = loop_with(
        "%narrow = arith.index_cast %i : index to i32
         %step = arith.constant -1431655765 : i32
         %product = arith.muli %narrow, %step : i32
         %at = arith.index_cast %product : i32 to index
         %v = memref.load %x[%at] : memref<?xi32>",
    );
    is_stopped(&folder, "0,0", 11, 1 << 32);
}
