//! Refusals, and runs that fail.

use crate::support::{gangplank, outcome};
use crate::{SAXPY, main_with, on_text};

#[test]
fn bad_usage_is_status_2() {
    for arguments in
        [&["run"][..], &["run", SAXPY, "--target", "vulkan9"], &["compile", SAXPY, "--emit", "spv", "-o", "-"]]
    {
        assert_eq!(outcome(gangplank().args(arguments)).status, Some(2), "{arguments:?}");
    }
}

#[test]
fn a_thread_prints_its_failed_assertion_and_nothing_after() {
    let program = r#"
        #callee = loc("halve"("odd.c":4:2))
        func.func @main() {
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                     threads(%x, %y, %z) in (%sx = %c3, %sy = %c1, %sz = %c1) {
            %even = arith.cmpi ne, %x, %c1 : index
            gpu.printf "%d starts\n", %x : index
            cf.assert %even, "x %d is 0" loc(callsite(#callee at "main.c":9:1))
            cf.assert %even, "said twice"
            gpu.printf "%d ends\n", %x : index
            gpu.terminator
          }
          return
        }"#;
    let (run, _) = on_text(program, &["run", "--device", "vulkan"]);
    let failure = "odd.c:4: halve: block: [0,0,0], thread: [1,0,0] Assertion `x %d is 0` failed.";
    assert_eq!(run.stdout, format!("0 starts\n0 ends\n1 starts\n{failure}\n2 starts\n2 ends\n"), "{}", run.stderr);
    assert!(run.status == Some(1) && run.stderr.contains("x %d is 0"), "{}", run.stderr);
}

#[test]
fn what_a_device_cannot_do_is_refused_at_its_line() {
    let in_loop = |op: &str| format!("scf.parallel (%i) = (%c0) to (%c8) step (%c1) {{\n{op}\n}}");
    let launch = |threads: u32, attributions: &str, body: &str| {
        format!(
            "%n = arith.constant {threads} : index
             gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1) \
             threads(%u, %v, %w) in (%bx = %n, %by = %c1, %bz = %c1) {attributions} {{
             {body}
             gpu.terminator
             }}"
        )
    };
    let shared = "memref<100000xindex, #gpu.address_space<workgroup>>";
    let uses_shared = format!(
        "memref.store %u, %s[%u] : {shared}\n%r = memref.load %s[%c0] : {shared}\n%f = memref.load %a[%r] : memref<8xf32>\nmemref.store %f, %a[%u] : memref<8xf32>"
    );
    let cases = [
        (in_loop("vector.print %i : index"), 7, "vector.print"),
        (in_loop("gpu.barrier"), 7, "gpu.launch"),
        (in_loop("func.call @main() : () -> ()"), 7, "recurs"),
        (
            in_loop(
                "%m = memref.alloca(%i) : memref<?xf32>\nmemref.copy %a, %m : memref<8xf32> to memref<?xf32>\nmemref.copy %m, %a : memref<?xf32> to memref<8xf32>",
            ),
            7,
            "known at launch",
        ),
        (
            format!(
                "%m = memref.alloc() : memref<8xi4>\n{}",
                in_loop("%x = arith.index_cast %i : index to i4\nmemref.store %x, %m[%i] : memref<8xi4>")
            ),
            7,
            "in a wider one",
        ),
        (launch(5000, "", ""), 7, "5000"),
        (launch(8, &format!("workgroup(%s : {shared})"), &uses_shared), 7, "800000"),
    ];
    for (body, line, cause) in cases {
        let (run, _) = on_text(&main_with(&body), &["run", "--device", "vulkan"]);
        assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""), "{body}\n{}", run.stderr);
        assert!(
            run.stderr.contains(&format!("input.mlir:{line}:")) && run.stderr.contains(cause),
            "{body}\n{}",
            run.stderr
        );
    }
}
