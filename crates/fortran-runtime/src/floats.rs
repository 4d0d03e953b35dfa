//! Keeps what drivers compute out of the program's floating-point status, and the program's traps
//! out of drivers.

use std::ffi::c_int;

/// Larger than any platform's `fenv_t`.
type Environment = [u64; 8];

unsafe extern "C" {
    fn feholdexcept(saved: &mut Environment) -> c_int;
    fn fesetenv(saved: &Environment) -> c_int;
}

pub fn apart<T>(work: impl FnOnce() -> T) -> T {
    let mut saved = Environment::default();
    // SAFETY: there is room for the environment, and no traps is what Rust assumes.
    unsafe { feholdexcept(&mut saved) };
    let outcome = work();
    // SAFETY: it is the environment that the program called us with.
    unsafe { fesetenv(&saved) };
    outcome
}
