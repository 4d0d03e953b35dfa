//! The MPI library that the program is linked with. Its symbols are looked up by name, so that a
//! program without MPI needs none.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use crate::failure::Result;
use crate::host;
use crate::process::or_exit;

/// The constants of Open MPI's `mpif.h`.
pub const BYTE: i32 = 1;
pub const COMM_SELF: i32 = 1;
pub const PROC_NULL: i32 = -2;
pub type Status = [i32; 6];

/// The addresses that Fortran passes, of which `MPI_Sendrecv` has the most. A routine that takes
/// fewer ignores the rest, since in C's calling convention the caller removes them.
pub type Arguments = [u64; 14];

/// A symbol that is looked up when it is first needed.
pub struct Symbol {
    /// It ends in a zero byte.
    name: &'static str,
    address: OnceLock<u64>,
}

/// The `&'static Symbol` whose name has these parts.
macro_rules! symbol {
    ($($part:expr),*) => {{
        static SYMBOL: $crate::mpi::library::Symbol =
            $crate::mpi::library::Symbol::new(concat!($($part,)* "\0"));
        &SYMBOL
    }};
}
pub(super) use symbol;

impl Symbol {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            address: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &'static CStr {
        CStr::from_bytes_with_nul(self.name.as_bytes()).expect("it ends in a zero byte")
    }

    /// 0 if no library has it.
    pub fn address(&self) -> u64 {
        // SAFETY: the name is a C string.
        let find = || unsafe { libc::dlsym(libc::RTLD_DEFAULT, self.name().as_ptr()) } as u64;
        *self.address.get_or_init(find)
    }

    /// Calls the Fortran routine of this name.
    pub fn call(&self, arguments: Arguments) {
        #[rustfmt::skip]
        type Routine =
            extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64);
        if self.address() == 0 {
            let name = self.name().to_string_lossy();
            return or_exit(Err(format!(
                "no shared library of the program has `{name}`"
            )));
        }
        // SAFETY: each of MPI's Fortran routines takes only addresses and lengths.
        let routine =
            unsafe { std::mem::transmute::<*const c_void, Routine>(self.address() as *const _) };
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = arguments;
        routine(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
    }

    /// Calls it with these arguments and an `ierror`.
    pub fn ask(&self, given: &[u64]) -> Result {
        let mut error = 0i32;
        let mut arguments = Arguments::default();
        arguments[..given.len()].copy_from_slice(given);
        arguments[given.len()] = place(&mut error);
        self.call(arguments);
        if error != 0 {
            let name = self.name().to_string_lossy();
            return Err(format!("`{name}` failed with the code {error}").into());
        }
        Ok(())
    }

    /// The integer that it tells of a handle.
    pub fn query(&self, mut handle: i32) -> Result<i32> {
        let mut answer = 0;
        self.ask(&[place(&mut handle), place(&mut answer)])?;
        Ok(answer)
    }
}

/// The address of a variable, as an argument.
pub fn place<T>(variable: &mut T) -> u64 {
    std::ptr::from_mut(variable) as u64
}

/// Element number `index`, from 0, of an array of integers.
pub fn integer(array: u64, index: usize) -> i32 {
    host::read(array + 4 * index as u64, 4) as i32
}

pub fn require_open_mpi() -> Result {
    if symbol!("ompi_mpi_byte").address() == 0 {
        return Err("only Open MPI can be given a device's addresses".into());
    }
    Ok(())
}

pub fn is_in_place(buffer: u64) -> bool {
    buffer == symbol!("mpi_fortran_in_place_").address()
}

pub fn is_ignored(status: u64) -> bool {
    let sentinels = [
        symbol!("MPI_F_STATUS_IGNORE"),
        symbol!("MPI_F_STATUSES_IGNORE"),
    ];
    sentinels
        .iter()
        .any(|pointer| host::read(pointer.address(), 8) == status)
}

/// How long the message was that this status is about.
pub fn received_bytes(status: u64) -> Result<u64> {
    let mut byte = BYTE;
    let mut count = 0i64;
    symbol!("mpi_get_elements_x_").ask(&[status, place(&mut byte), place(&mut count)])?;
    Ok(count.max(0) as u64)
}
