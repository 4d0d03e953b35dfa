//! What can go wrong at run time.

use gangplank_abi::Fault;

/// What every call of the runtime gives.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its text says what went wrong and, where one is known, the way out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("no device matches `{wanted}`; {available}")]
    NoSuchDevice { wanted: String, available: String },
    /// The code declares something that the device lacks, or naga cannot translate it.
    #[error("{0}")]
    Unsupported(String),
    /// The bundle is damaged, or of a later version of the format.
    #[error("{0}")]
    Bundle(String),
    /// The checksums are right, but plans and kernels contradict each other.
    #[error("the compiled program is malformed: {0}")]
    Malformed(String),
    /// An argument doesn't suit the function or the offload, or makes its plan undefined.
    #[error("{0}")]
    Argument(String),
    #[error("{what} is {needed}, over the limit of {limit}")]
    OverLimit {
        what: String,
        needed: u64,
        limit: u64,
    },
    #[error("{0}")]
    Fault(Box<KernelFault>),
    /// A function's host code failed, as on an assertion or a subscript out of bounds. The text
    /// starts with the place in the source. The device and the program can still be used.
    #[error("{0}")]
    Host(String),
    #[doc(hidden)]
    #[error("the call was interrupted")]
    Interrupted,
    #[doc(hidden)]
    #[error("use of a buffer after it was freed")]
    Freed,
    #[doc(hidden)]
    #[error(
        "an access of {length} bytes at byte {offset} is outside its allocation of {size} bytes"
    )]
    OutOfBounds { offset: i64, length: u64, size: u64 },
    #[error("the host is out of memory for an allocation of {0} bytes")]
    HostOutOfMemory(u64),
    #[error("the device is out of memory")]
    DeviceOutOfMemory,
    #[error(
        "the device was lost: {0}\n\
         note: the system's watchdog resets a device on which one kernel runs for seconds"
    )]
    DeviceLost(String),
    #[error("the device reported an error: {0}")]
    Device(String),
    #[doc(hidden)]
    #[error("the data is not present on the device")]
    NotPresent,
    #[doc(hidden)]
    #[error(
        "the data is only partly present on the device: \
         {present} of its {wanted} bytes lie in one mapping"
    )]
    PartlyPresent { present: u64, wanted: u64 },
}

impl From<gangplank_abi::bundle::Error> for Error {
    fn from(error: gangplank_abi::bundle::Error) -> Self {
        Self::Bundle(error.to_string())
    }
}

/// A failure in a kernel. One that the kernel reports itself surfaces at the next synchronization,
/// not at the launch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {message} (kernel `{kernel}` on {device})")]
#[non_exhaustive]
pub struct KernelFault {
    pub message: String,
    /// `file:line:column`.
    pub location: String,
    pub kernel: String,
    pub offload: String,
    /// The device and its driver.
    pub device: String,
    /// Whether the host found it before the launch, which then changed nothing.
    pub is_before_launch: bool,
}

impl KernelFault {
    /// `subscript` is an index, and the `origin`, `first` and `end` of a [`gangplank_abi::Check`].
    pub(crate) fn new(
        fault: &Fault,
        subscript: Option<[i64; 4]>,
        kernel: &str,
        offload: &str,
        device: &str,
    ) -> Self {
        let mut message = fault.message.clone();
        if let Some([index, origin, first, end]) = subscript {
            let shown = |value: i64| i128::from(value) + i128::from(origin);
            message += &format!(": the index is {}", shown(index));
            message += &match (i32::try_from(index), end) {
                // A kernel reports no more than 32 bits.
                (Ok(i32::MIN | i32::MAX), _) => " or beyond".to_owned(),
                (_, ..0) => String::new(),
                _ if first >= end => ", and the device has no element of it".to_owned(),
                _ => format!(
                    ", and the device has {} to {}",
                    shown(first),
                    shown(end - 1)
                ),
            };
        }
        let [location, kernel, offload, device] =
            [&fault.location, kernel, offload, device].map(str::to_owned);
        Self {
            message,
            location,
            kernel,
            offload,
            device,
            is_before_launch: false,
        }
    }
}

/// Refuses `needed` if it is over `limit`.
pub(crate) fn check_limit(
    needed: u64,
    limit: impl Into<u64>,
    what: impl FnOnce() -> String,
) -> Result<()> {
    let limit = limit.into();
    if needed > limit {
        Err(Error::OverLimit {
            what: what(),
            needed,
            limit,
        })
    } else {
        Ok(())
    }
}

/// Runs wgpu code that may panic instead of returning an error, and gives the panic's message.
pub(crate) fn catch_panic<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).map_err(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        text.unwrap_or("a panic with no message").to_owned()
    })
}
