//! Running small programs as large ones run, with their arrays in pages.

/// Gives `run` ever larger limits on a buffer's bytes, until the pages fit in the device's bindings.
pub fn in_small_pages<T>(mut run: impl FnMut(u64) -> Result<T, String>) -> Result<T, String> {
    let mut bytes = 64;
    loop {
        match run(bytes) {
            Err(error) if error.contains("the number of its bindings") => bytes *= 4,
            outcome => return outcome.map_err(|error| format!("in pages of {bytes}: {error}")),
        }
    }
}
