//! Runs the tests in Python against the package, laid out as a wheel installs it.

#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

#[test]
fn pytest_passes() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    let python = own.join("../../target/python/bin/python");
    assert!(python.exists(), "run scripts/test, which installs pytest");

    let site = tempfile::tempdir().unwrap();
    let package = site.path().join("gangplank");
    std::fs::create_dir(&package).unwrap();
    for file in std::fs::read_dir(own.join("gangplank")).unwrap() {
        let file = file.unwrap();
        std::os::unix::fs::symlink(file.path(), package.join(file.file_name())).unwrap();
    }
    // Cargo builds the module beside this test.
    let test = std::env::current_exe().unwrap();
    let module = test.with_file_name("libgangplank_python.so");
    std::os::unix::fs::symlink(module, package.join("_native.abi3.so")).unwrap();

    let status = Command::new(python)
        .args(["-m", "pytest", "-q", "-p", "no:cacheprovider"])
        .arg(own.join("tests"))
        .current_dir(&site)
        .env("PYTHONPATH", site.path())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("GANGPLANK_DEVICE", "vulkan")
        .env("GANGPLANK_CACHE", "")
        .status();
    assert!(status.unwrap().success());
}
