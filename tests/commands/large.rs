//! Arrays that are larger than a binding or a buffer.

use crate::support::{gangplank, outcome, output};
use crate::{Folder, main_with};

const LIMIT: &str = "GANGPLANK_MAX_BUFFER_BYTES";

#[test]
fn pages_change_no_result() {
    // Each limit is about the least at which the program's pages fit in the device's bindings.
    let runs = [
        ("acc_atomics", "--device vulkan", "2048"),
        ("acc_data_sections", "--device gl", "8192"),
        ("edge_narrow_stores", "--device gl", "128"),
        ("emulate_atomics", "--device vulkan --target metal", "32"),
        ("gpu_matrices", "--device vulkan", "1024"),
        ("gpu_narrow_ints", "--device vulkan", "256"),
        ("gpu_subview_strided", "--device vulkan", "1024"),
    ];
    for (name, options, limit) in runs {
        let mut command = gangplank();
        command.args(["run", &format!("tests/programs/{name}.mlir")]);
        command.args(options.split(' '));
        let whole = output(&mut command).unwrap();
        assert_eq!(output(command.env(LIMIT, limit)), Ok(whole), "{name}");
    }
}

/// Neither array is ever allocated.
#[test]
fn what_pages_cannot_reach_is_refused_with_both_sizes() {
    let causes = [
        (
            "16000x1000000xi8",
            ["input.mlir:7:", "16000000000", "limit of 4294967296"],
        ),
        (
            "4000x1000000xf64",
            ["32000000000 bytes", "one binding shows", "its bindings"],
        ),
    ];
    for (shape, causes) in causes {
        let text = main_with(&format!(
            "%large = memref.alloc() : memref<{shape}>
             scf.parallel (%i) = (%c0) to (%c8) step (%c1) {{
               %first = memref.load %large[%i, %c0] : memref<{shape}>
               memref.store %first, %large[%i, %c1] : memref<{shape}>
             }}"
        ));
        let folder = Folder::with(&[("input.mlir", text.as_bytes())]);
        folder.refuses("run input.mlir", 1, &causes);
    }
}

#[test]
fn the_limit_must_be_a_number() {
    let run = outcome(gangplank().args(["run", crate::SAXPY]).env(LIMIT, "1M"));
    assert_eq!(run.status, Some(1));
    assert!(
        run.stderr.contains("must be a number of bytes"),
        "{}",
        run.stderr
    );
}
