fn main() {
    // On macOS, the linker must be told that the interpreter will supply Python's symbols.
    pyo3_build_config::add_extension_module_link_args();
}
