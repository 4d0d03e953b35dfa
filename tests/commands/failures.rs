//! Refusals, and runs that fail.

use gangplank::session::{Parsed, Session, Settings};
use gangplank_frontend::Source;
use gangplank_runtime::raw::{Adapter, Device, DeviceOptions};

use crate::support::{gangplank, outcome};
use crate::{SAXPY, main_with, on_text};

#[test]
fn bad_usage_is_status_2() {
    for arguments in [
        &["run"][..],
        &["run", SAXPY, "--target", "vulkan9"],
        &["compile", SAXPY, "--emit", "spv", "-o", "-"],
    ] {
        assert_eq!(
            outcome(gangplank().args(arguments)).status,
            Some(2),
            "{arguments:?}"
        );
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
    let failure = "odd.c:4: halve: block: [0,0,0], thread: [1,0,0] Assertion `x %d is 0` failed.";
    for device in ["vulkan", "cpu"] {
        let (run, _) = on_text(program, &["run", "--device", device]);
        assert_eq!(
            run.stdout,
            format!("0 starts\n0 ends\n1 starts\n{failure}\n2 starts\n2 ends\n"),
            "{}",
            run.stderr
        );
        assert!(
            run.status == Some(1) && run.stderr.contains("x %d is 0"),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn the_reference_blames_a_failed_assertion_for_what_follows_it() {
    let program = r#"
        func.func @main() {
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %one = memref.alloc() : memref<1xindex>
          gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                     threads(%x, %y, %z) in (%sx = %c2, %sy = %c1, %sz = %c1) {
            %fits = arith.cmpi ult, %x, %c1 : index
            cf.assert %fits, "too far"
            memref.store %x, %one[%x] : memref<1xindex>
            gpu.printf "%d stored\n", %x : index
            gpu.terminator
          }
          return
        }"#;
    for arguments in [
        &["run", "--device", "cpu"][..],
        &["run", "--device", "cpu", "--check"],
    ] {
        let (run, _) = on_text(program, arguments);
        assert_eq!(run.status, Some(1));
        assert!(
            run.stderr.contains("too far") && run.stderr.contains("input.mlir:9:"),
            "{}",
            run.stderr
        );
        assert!(!run.stderr.contains("out of bounds"), "{}", run.stderr);
    }
}

/// A kernel with this body, between two lines that the host prints. The host never reads what the
/// kernel writes.
fn between_prints(body: &str) -> String {
    main_with(&format!(
        r#"vector.print str "before\n"
           %many = arith.constant 100000 : index
           scf.parallel (%i) = (%c0) to (%c8) step (%c1) {{
             {body}
           }}
           vector.print str "passed\n""#
    ))
}

#[test]
fn the_host_prints_nothing_after_a_kernel_that_failed() {
    let assertion = "%holds = arith.cmpi ne, %i, %c1 : index\ncf.assert %holds, \"not one\"";
    let (run, folder) = on_text(
        &between_prints(assertion),
        &["run", "--device", "vulkan", "--stats", "stats.json"],
    );
    assert!(
        run.status == Some(1) && run.stderr.contains("not one"),
        "{}",
        run.stderr
    );
    assert!(
        run.stdout.starts_with("before\n") && !run.stdout.contains("passed"),
        "{}",
        run.stdout
    );
    assert!(!folder.path().join("stats.json").exists());

    let long_loop = "scf.for %round = %c0 to %many step %c1 {
                       %x = memref.load %a[%i] : memref<8xf32>
                       %y = math.cos %x : f32
                       memref.store %y, %a[%i] : memref<8xf32>
                     }";
    let (run, _) = on_text(&between_prints(long_loop), &["run", "--device", "vulkan"]);
    // Newer drivers let the loop finish.
    let expected = if run.stderr.contains("65535") {
        (Some(1), "before\n")
    } else {
        (Some(0), "before\npassed\n")
    };
    assert_eq!(
        (run.status, run.stdout.as_str()),
        expected,
        "{}",
        run.stderr
    );
}

#[test]
fn the_host_prints_nothing_once_the_device_is_lost() {
    let text = r#"
        memref.global @data : memref<8xindex> = uninitialized
        func.func @main() {
          %data = memref.get_global @data : memref<8xindex>
          affine.parallel (%i) = (0) to (8) { affine.store %i, %data[%i] : memref<8xindex> }
          vector.print str "passed\n"
          return
        }"#;
    let device = Device::open(
        &Adapter::select("vulkan").unwrap().unwrap(),
        DeviceOptions::default(),
    )
    .unwrap();
    let parsed = Parsed::read(Source::new("lost.mlir", text)).unwrap();
    let session = Session::new(parsed, Some(device), Settings::default(), &mut |_| {}).unwrap();
    let mut interpreter = session.into_interpreter();
    let mut printed = Vec::new();

    interpreter.call("main", &[], &mut printed).unwrap();
    interpreter.memory().device().unwrap().lose();
    let error = interpreter.call("main", &[], &mut printed).unwrap_err();
    assert!(error.message.contains("lost"), "{}", error.message);
    assert_eq!(String::from_utf8(printed).unwrap(), "passed\n");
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
        "memref.store %u, %s[%u] : {shared}\n%r = memref.load %s[%c0] : {shared}\n\
         %f = memref.load %a[%r] : memref<8xf32>\nmemref.store %f, %a[%u] : memref<8xf32>"
    );
    let cases = [
        (in_loop("vector.print %i : index"), 7, "vector.print"),
        (in_loop("gpu.barrier"), 7, "gpu.launch"),
        (in_loop("func.call @main() : () -> ()"), 7, "recurs"),
        (
            in_loop(
                "%m = memref.alloca(%i) : memref<?xf32>\n\
                 memref.copy %a, %m : memref<8xf32> to memref<?xf32>\n\
                 memref.copy %m, %a : memref<?xf32> to memref<8xf32>",
            ),
            7,
            "known at launch",
        ),
        (
            format!(
                "%x = arith.index_cast %c1 : index to i4\n{}",
                in_loop(
                    "%f = arith.sitofp %x : i4 to f32\nmemref.store %f, %a[%i] : memref<8xf32>"
                )
            ),
            7,
            "in a wider one",
        ),
        (launch(5000, "", ""), 7, "5000"),
        (
            launch(8, &format!("workgroup(%s : {shared})"), &uses_shared),
            7,
            "800000",
        ),
    ];
    for (body, line, cause) in cases {
        let (run, _) = on_text(&main_with(&body), &["run", "--device", "vulkan"]);
        assert_eq!(
            (run.status, run.stdout.as_str()),
            (Some(1), ""),
            "{body}\n{}",
            run.stderr
        );
        assert!(
            run.stderr.contains(&format!("input.mlir:{line}:")) && run.stderr.contains(cause),
            "{body}\n{}",
            run.stderr
        );
    }
}

#[test]
fn shared_memory_may_not_be_overrun() {
    let run = |index: u32, device| {
        let program = format!(
            "func.func @main() {{
               %at = arith.constant {index} : index
               %seven = arith.constant 7 : i32
               %shared = gpu.alloc host_shared () : memref<3xi32>
               memref.store %seven, %shared[%at] : memref<3xi32>
               %found = memref.load %shared[%at] : memref<3xi32>
               vector.print %found : i32
               return
             }}"
        );
        on_text(&program, &["run", "--device", device]).0
    };
    for stopped in [run(3, "vulkan"), run(3, "cpu")] {
        assert!(
            stopped.status == Some(1) && stopped.stderr.contains("input.mlir:5:"),
            "{}",
            stopped.stderr
        );
    }
}
