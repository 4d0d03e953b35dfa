//! The entry points that compiled Fortran calls in its runtime, whose `entry` module documents each
//! one.
//!
//! One table serves both sides, so a call with a wrong number of arguments, or a function that
//! differs from its row, doesn't compile. Every parameter and result has 64 bits.

use std::marker::PhantomData;

/// A function of `N` parameters. `Gives` is [`Word`] if it has a result.
#[derive(Clone, Copy)]
pub struct Entry<const N: usize, Gives = ()> {
    pub symbol: &'static str,
    gives: PhantomData<Gives>,
}

#[derive(Clone, Copy)]
pub struct Word;

/// Hands the table to a macro. `Text` is the address of a C string, and `Descriptor` that of a
/// Fortran descriptor.
#[macro_export]
macro_rules! with_entries {
    ($reader:ident) => {
        $reader! {
            // Choosing a device, and waiting.
            ACC_DIRECTIVE = fn gangplank_fc_acc_directive(condition: i64, site: Text) -> i64;
            OMP_DIRECTIVE = fn gangplank_fc_omp_directive(condition: i64, number: i64,
                site: Text) -> i64;
            CONCURRENT_DIRECTIVE = fn gangplank_fc_concurrent_directive(site: Text) -> i64;
            SET_DEVICE = fn gangplank_fc_set_device(ty: i64, number: i64, opens: i64, site: Text);
            SET_DEFAULT_ASYNC = fn gangplank_fc_set_default_async(queue: i64);
            CALLER = fn gangplank_fc_caller(site: Text, name: Text);
            WAIT = fn gangplank_fc_wait(site: Text);

            // The host's threads.
            NEST = fn gangplank_fc_nest(change: i64);
            FORK = fn gangplank_fc_fork();
            JOIN = fn gangplank_fc_join();
            HOST_THREADS = fn gangplank_fc_host_threads(offered: i64) -> i64;

            // Data clauses.
            DIMENSION = fn gangplank_fc_dimension(extent: i64, byte_stride: i64);
            BOUNDS = fn gangplank_fc_bounds(first: i64, last: i64);
            PRESERVE = fn gangplank_fc_preserve(offset: u64, bytes: u64);
            DESCRIPTOR = fn gangplank_fc_descriptor(descriptor: Descriptor) -> Descriptor;
            CLAUSE = fn gangplank_fc_clause(first: u64, element_bytes: u64, actions: u64,
                site: Text, name: Text);
            DESCRIBED_CLAUSE = fn gangplank_fc_described_clause(descriptor: Descriptor,
                actions: u64, site: Text, name: Text);
            ENTER = fn gangplank_fc_enter();
            EXIT = fn gangplank_fc_exit();
            UPDATE = fn gangplank_fc_update();
            OPEN = fn gangplank_fc_open() -> u64;
            CLOSE = fn gangplank_fc_close(region: u64);
            DECLARE = fn gangplank_fc_declare();
            USE_DEVICE = fn gangplank_fc_use_device(first: u64, element_bytes: u64, actions: u64,
                site: Text, name: Text) -> u64;
            DESCRIBED_USE_DEVICE = fn gangplank_fc_described_use_device(descriptor: Descriptor,
                actions: u64, site: Text, name: Text);
            REQUIRE_HOST_DATA = fn gangplank_fc_require_host_data(descriptor: Descriptor,
                site: Text, message: Text);

            // Launchers.
            BEGIN = fn gangplank_fc_begin(length: u64, site: Text);
            READ = fn gangplank_fc_read(address: u64, bytes: u64, wants_device: i64) -> u64;
            EXTREME = fn gangplank_fc_extreme(first: u64, element_bytes: u64, is_largest: i64)
                -> i64;
            REQUIRE = fn gangplank_fc_require(holds: u64, site: Text, message: Text);
            HOLD = fn gangplank_fc_hold();
            KEEP = fn gangplank_fc_keep();
            DEVICE_ADDRESS = fn gangplank_fc_device_address(first: u64, element_bytes: u64,
                site: Text, name: Text) -> u64;
            SNAPSHOT = fn gangplank_fc_snapshot(first: u64, element_bytes: u64, site: Text,
                name: Text) -> u64;
            ALLOCATE = fn gangplank_fc_allocate(bytes: i64) -> u64;
            WRITE = fn gangplank_fc_write(address: u64, bytes: u64, bits: u64);
            SCALAR = fn gangplank_fc_scalar(bits: u64);
            BUFFER_DIMENSION = fn gangplank_fc_buffer_dimension(extent: i64, byte_stride: i64,
                origin: i64);
            BUFFER = fn gangplank_fc_buffer(address: u64);
            LAUNCH = fn gangplank_fc_launch(offload: Text);
            RESULT = fn gangplank_fc_result(number: u64) -> u64;
            END = fn gangplank_fc_end();

            // Components that device code picks.
            ATTACH = fn gangplank_fc_attach(parent: i64, first: u64, rank: u64, element_bytes: u64,
                unit: u64, site: Text, name: Text);
            TABLE_EXTREME = fn gangplank_fc_table_extreme(number: u64, word: u64, is_largest: i64)
                -> i64;
            TABLE_CLAUSES = fn gangplank_fc_table_clauses(number: u64, actions: u64);
            GATHER = fn gangplank_fc_gather();
            TABLE = fn gangplank_fc_table(number: u64) -> u64;
            TABLE_ROWS = fn gangplank_fc_table_rows(number: u64) -> u64;
            POOL = fn gangplank_fc_pool(number: u64) -> u64;
            POOL_UNITS = fn gangplank_fc_pool_units(number: u64) -> u64;

            // Data that stays on the device from one region to the next.
            DEFER = fn gangplank_fc_defer(is_heeded: u64);
            ARRIVE = fn gangplank_fc_arrive() -> u64;
            LEAVE = fn gangplank_fc_leave(is_deferred: u64);
            TOUCH = fn gangplank_fc_touch(first: u64, bytes: i64, writes: i64);
            DESCRIBED_TOUCH = fn gangplank_fc_described_touch(descriptor: Descriptor, writes: i64);
            TOUCH_ALL = fn gangplank_fc_touch_all();

            // The ends of variables.
            FORGET = fn gangplank_fc_forget(first: u64, bytes: u64);
            DESCRIBED_FORGET = fn gangplank_fc_described_forget(descriptor: Descriptor);
            DESTROYING = fn gangplank_fc_destroying(descriptor: Descriptor, layout: Text);
            DESTROYED = fn gangplank_fc_destroyed();
            FIRST = fn gangplank_fc_first(descriptor: Descriptor) -> u64;
            BYTES = fn gangplank_fc_bytes(descriptor: Descriptor) -> u64;
            ASSIGNED = fn gangplank_fc_assigned(descriptor: Descriptor, first: u64, bytes: u64);
            MOVING = fn gangplank_fc_moving(descriptor: Descriptor);
            FOLLOW = fn gangplank_fc_follow(descriptor: Descriptor, actions: u64, site: Text,
                name: Text);
            UNFOLLOW = fn gangplank_fc_unfollow(descriptor: Descriptor);

            // Device data that host code borrows.
            BEGIN_LOAN = fn gangplank_fc_begin_loan() -> i64;
            BORROW = fn gangplank_fc_borrow(first: u64, element_bytes: u64, layout: Text);
            DESCRIBED_BORROW = fn gangplank_fc_described_borrow(descriptor: Descriptor,
                layout: Text);
            END_LOAN = fn gangplank_fc_end_loan();

            // Private copies on the host.
            PRIVATE = fn gangplank_fc_private(address: u64, bytes: i64, copies: i64) -> u64;
            DESCRIBED_PRIVATE = fn gangplank_fc_described_private(descriptor: Descriptor,
                copies: i64) -> u64;
            RELEASE = fn gangplank_fc_release(copy: u64);

            // Programs that are built with `--check`.
            CHECK_START = fn gangplank_check_start();
            CHECK_BEGIN = fn gangplank_check_begin(length: u64, site: Text);
            CHECK_LAUNCH = fn gangplank_check_launch(offload: Text);
            CHECK_LOAD = fn gangplank_check_load(first: u64, bytes: u64, site: Text, name: Text);
            CHECK_DESCRIBED_LOAD = fn gangplank_check_described_load(descriptor: Descriptor,
                site: Text, name: Text);
            CHECK_STORE = fn gangplank_check_store(first: u64, bytes: u64, site: Text);
            CHECK_DESCRIBED_STORE = fn gangplank_check_described_store(descriptor: Descriptor,
                site: Text);

            // Queues.
            ASYNC = fn gangplank_fc_async(queue: i64);
            NOWAIT = fn gangplank_fc_nowait();
            WAIT_FOR_QUEUE = fn gangplank_fc_wait_for_queue(queue: i64, site: Text);
        }
    };
}

/// The table of a component that device code picks has a row of `i32`s for each of its descriptors:
/// an offset into the pool of their data, and then a lower bound, an extent and a stride for each
/// dimension. These stand in for the offset.
pub mod table {
    /// The component is not allocated, or not associated.
    pub const NULL: i32 = -1;
    /// Its data is not on the device.
    pub const ABSENT: i32 = -2;

    pub const fn row_length(rank: usize) -> usize {
        1 + 3 * rank
    }
}

macro_rules! gives {
    () => {
        ()
    };
    ($result:ty) => {
        Word
    };
}

macro_rules! constants {
    ($($name:ident = fn $symbol:ident($($parameter:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        pub const $name: Entry<{ <[&str]>::len(&[$(stringify!($parameter)),*]) },
            gives!($($result)?)> =
            Entry { symbol: stringify!($symbol), gives: PhantomData };
    )*};
}

with_entries!(constants);
