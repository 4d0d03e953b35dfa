//! The routines of `omp_lib` that are about threads, for code that runs on one: a region on the
//! host, and any code where LLVM's OpenMP library is not installed.

mod devices;

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Instant;

use crate::host;
use crate::process::routine;

thread_local! {
    /// How many `parallel` regions the thread is in.
    static LEVEL: Cell<i32> = const { Cell::new(0) };
}

static SCHEDULE: [AtomicI32; 2] = [AtomicI32::new(1), AtomicI32::new(0)];
static START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn nest(change: i32) {
    LEVEL.set(LEVEL.get() + change);
}

/// Functions without arguments. Each also has the name by which a program calls it that doesn't use
/// `omp_lib`.
macro_rules! queries {
    ($($($name:ident)|+ -> $ty:ty = $value:expr;)*) => {$($(
        #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
        extern "C" fn $name() -> $ty {
            $value
        }

        const _: () = {
            #[unsafe(export_name = concat!("__wrap_", stringify!($name), "_"))]
            extern "C" fn without_interface() -> $ty {
                $name()
            }
        };
    )+)*};
}
use queries;

queries! {
    omp_get_num_threads | omp_get_max_threads | omp_get_thread_limit | omp_get_num_teams
        | omp_get_max_teams | omp_get_teams_thread_limit | omp_get_max_active_levels
        | omp_get_supported_active_levels | omp_is_initial_device -> i32 = 1;
    omp_get_thread_num | omp_get_team_num | omp_in_parallel | omp_in_final | omp_in_explicit_task
        | omp_get_dynamic | omp_get_nested | omp_get_cancellation | omp_get_active_level
        | omp_get_proc_bind | omp_get_num_places | omp_get_partition_num_places
        | omp_get_max_task_priority -> i32 = 0;
    omp_get_default_allocator | omp_init_allocator -> i64 = 1;
    omp_get_place_num -> i32 = -1;
    omp_get_level -> i32 = LEVEL.get();
    omp_get_num_procs -> i32 = std::thread::available_parallelism().map_or(1, |it| it.get() as i32);
    omp_get_wtick -> f64 = 1e-9;
    omp_get_wtime -> f64 = {
        // Launches are only recorded, and a program that times them must see them done.
        routine(c"omp_get_wtime", |runtime| runtime.devices.wait());
        START.elapsed().as_secs_f64()
    };
}

/// Routines that change nothing for one thread. Their arguments don't matter, and the result means
/// success or none.
macro_rules! idle {
    ($($name:ident)*) => {queries! { $($name)|* -> i32 = 0; }};
}

idle! {
    omp_set_num_threads omp_set_dynamic omp_set_nested omp_set_max_active_levels omp_set_num_teams
    omp_set_teams_thread_limit omp_get_place_num_procs omp_get_place_proc_ids
    omp_get_partition_place_nums omp_pause_resource omp_pause_resource_all omp_destroy_lock
    omp_destroy_nest_lock omp_display_env omp_display_affinity omp_set_affinity_format
    omp_set_default_allocator omp_destroy_allocator
}

#[unsafe(export_name = "__wrap_omp_get_ancestor_thread_num")]
extern "C" fn omp_get_ancestor_thread_num(level: i32) -> i32 {
    if (0..=omp_get_level()).contains(&level) {
        0
    } else {
        -1
    }
}

#[unsafe(export_name = "__wrap_omp_get_team_size")]
extern "C" fn omp_get_team_size(level: i32) -> i32 {
    if (0..=omp_get_level()).contains(&level) {
        1
    } else {
        -1
    }
}

#[unsafe(export_name = "__wrap_omp_set_schedule")]
extern "C" fn omp_set_schedule(kind: i32, chunk: i32) {
    SCHEDULE[0].store(kind, Relaxed);
    SCHEDULE[1].store(chunk, Relaxed);
}

#[unsafe(export_name = "__wrap_omp_get_schedule")]
extern "C" fn omp_get_schedule(kind: &mut i32, chunk: &mut i32) {
    [*kind, *chunk] = SCHEDULE.each_ref().map(|part| part.load(Relaxed));
}

/// Routines on a lock, whose variable counts how often it is held.
macro_rules! locks {
    ($($($name:ident)|+ ($count:ident) => $result:expr;)*) => {$($(
        #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
        extern "C" fn $name($count: &mut i32) -> i32 {
            $result
        }
    )+)*};
}

locks! {
    omp_init_lock | omp_init_lock_with_hint | omp_init_nest_lock | omp_init_nest_lock_with_hint
        | omp_unset_lock (count) => std::mem::take(count);
    omp_test_lock (count) => (std::mem::replace(count, 1) == 0).into();
    omp_set_lock (count) => routine(c"omp_set_lock", |_| match std::mem::replace(count, 1) {
        0 => Ok(0),
        _ => Err("the lock is held, and the host has no other thread that could release it".into()),
    });
    omp_set_nest_lock | omp_test_nest_lock (count) => { *count += 1; *count };
    omp_unset_nest_lock (count) => { *count -= 1; *count };
}

/// Every allocator gives ordinary memory.
#[unsafe(export_name = "__wrap_omp_alloc")]
extern "C" fn omp_alloc(bytes: u64) -> u64 {
    if bytes == 0 {
        0
    } else {
        host::allocate(bytes).unwrap_or(0)
    }
}

#[unsafe(export_name = "__wrap_omp_free")]
extern "C" fn omp_free(address: u64) {
    host::free(address);
}
