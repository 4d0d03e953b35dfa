//! C programs, built as the docs say against what `scripts/install` puts in place.

#![cfg(unix)]

use std::path::Path;
use std::process::Command;

const STRICT: &str = "-pedantic -Wall -Wextra -Werror";

#[test]
fn c_programs_link_the_installed_libraries() {
    let folder = tempfile::tempdir().unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap();
    // Cargo builds the libraries beside this test.
    let built = std::env::current_exe().unwrap().with_file_name("");
    let shell = |script: &str| {
        let mut command = Command::new("bash");
        command
            .args(["-ec", script])
            .current_dir(&folder)
            .env("ROOT", root)
            .env("BUILT", &built);
        let output = command
            .env("PKG_CONFIG_PATH", folder.path().join("usr/lib/pkgconfig"))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{script}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    let kernels = std::fs::read_to_string(root.join("examples/rust/src/kernels.mlir")).unwrap();
    let bundle = gangplank::Options::new()
        .target("desktop")
        .target("webgpu")
        .compile(&kernels)
        .unwrap();
    std::fs::write(folder.path().join("kernels.gpk"), bundle).unwrap();

    shell(r#""$ROOT/scripts/install" --prefix usr --from "$BUILT""#);
    assert_eq!(
        shell("pkg-config --modversion gangplank").trim(),
        env!("CARGO_PKG_VERSION")
    );
    shell(&format!(
        "echo '#include <gangplank.h>' | c++ {STRICT} -fsyntax-only \
         $(pkg-config --cflags gangplank) -x c++ -"
    ));
    let build = |source: &str, libraries: &str| {
        shell(&format!(
            r#"cc -std=c99 {STRICT} "$ROOT/{source}" $(pkg-config --cflags gangplank) {libraries}"#
        ))
    };
    let expected = "y starts with [0.0, 2.0, 4.0], and sums to 999000\n";

    let shared =
        "$(pkg-config --libs gangplank) -Wl,-rpath,$(pkg-config --variable=libdir gangplank)";
    build("crates/capi/tests/interface.c", shared);
    assert_eq!(
        shell(r#"./a.out < "$ROOT/runtime/tests/version1.gpk""#),
        "passed\n"
    );
    build("crates/capi/tests/calls.c", &format!("{shared} -pthread"));
    assert_eq!(
        shell(r#"./a.out < "$ROOT/runtime/tests/version2.gpk""#),
        "passed\n"
    );
    let solver = std::fs::read_to_string(root.join("examples/solver/src/solver.mlir")).unwrap();
    let options = gangplank::Options::new().target("desktop").strip(true);
    std::fs::write(
        folder.path().join("solver.gpk"),
        options.compile(&solver).unwrap(),
    )
    .unwrap();
    build("examples/solver/solve.c", shared);
    shell(r#"./a.out < solver.gpk | cmp - "$ROOT/examples/solver/solver.expected""#);
    let shader = include_bytes!("../../../examples/kernels/scale.wgsl");
    let bundle = options.constant("block", 2).compile_shader(shader).unwrap();
    std::fs::write(folder.path().join("scale.gpk"), bundle).unwrap();
    build("examples/c/scale.c", shared);
    assert_eq!(shell("./a.out < scale.gpk"), "2.5 5 7.5\n");
    build("examples/c/saxpy.c", shared);
    assert_eq!(shell("./a.out kernels.gpk"), expected);

    build(
        "examples/c/saxpy.c",
        "$(pkg-config --variable=static_libs gangplank)",
    );
    assert_eq!(shell("rm -r usr; ./a.out kernels.gpk"), expected);
}
