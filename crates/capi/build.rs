//! Gives the shared library the name that `scripts/install` gives its file.

fn main() {
    let header = include_str!("include/gangplank.h");
    let abi = header
        .lines()
        .find_map(|line| line.strip_prefix("#define GANGPLANK_ABI_VERSION "));
    let abi = abi.expect("the header defines it");
    if std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libgangplank.{abi}.dylib");
    } else if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libgangplank.so.{abi}");
    }
    println!("cargo::rerun-if-changed=include/gangplank.h");
}
