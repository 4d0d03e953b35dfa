//! The routines that the linker wraps, and the rule for the buffers of each. A number is the
//! position of an argument, from 0.

use super::call::Call;
use super::call::Shape::{self, Even, One, Packed, Typed, Varied};
use super::datatypes;
use super::library::{Arguments, Symbol, integer, symbol};
use super::requests::Timing::{Blocking, Immediate, Persistent};
use super::requests::{Completed, complete, free, start, transfer};
use crate::failure::Result;

/// Defines each wrapper for `mpif.h` and `use mpi`, and for `use mpi_f08`, whose handles and
/// statuses have the same layout. Both call the routine of the first, for which `ierror` may be
/// absent too.
macro_rules! wrappers {
    ($($name:literal => $handler:ident($($given:expr),*);)*) => {$(
        const _: () = {
            fn handle(arguments: Arguments) {
                $handler(symbol!("mpi_", $name, "_"), arguments, $($given),*);
            }
            wrappers!(@export $name, "_", handle);
            wrappers!(@export $name, "_f08_", handle);
        };
    )*};
    (@export $name:literal, $suffix:literal, $handle:ident) => {
        const _: () = {
            #[unsafe(export_name = concat!("__wrap_mpi_", $name, $suffix))]
            extern "C" fn wrapper(
                a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64,
                h: u64, i: u64, j: u64, k: u64, l: u64, m: u64, n: u64,
            ) {
                $handle([a, b, c, d, e, f, g, h, i, j, k, l, m, n]);
            }
        };
    };
}

wrappers! {
    "send" => transfer(&[0], send, Blocking);
    "isend" => transfer(&[0], send, Immediate(6));
    "send_init" => transfer(&[0], send, Persistent(6));
    "bsend" => transfer(&[0], send, Blocking);
    "ibsend" => transfer(&[0], send, Immediate(6));
    "bsend_init" => transfer(&[0], send, Persistent(6));
    "rsend" => transfer(&[0], send, Blocking);
    "irsend" => transfer(&[0], send, Immediate(6));
    "rsend_init" => transfer(&[0], send, Persistent(6));
    "ssend" => transfer(&[0], send, Blocking);
    "issend" => transfer(&[0], send, Immediate(6));
    "ssend_init" => transfer(&[0], send, Persistent(6));
    "recv" => transfer(&[0], receive, Blocking);
    "irecv" => transfer(&[0], receive, Immediate(6));
    "recv_init" => transfer(&[0], receive, Persistent(6));
    "mrecv" => transfer(&[0], receive_matched, Blocking);
    "imrecv" => transfer(&[0], receive_matched, Immediate(4));
    "sendrecv" => transfer(&[0, 5], exchange, Blocking);
    "sendrecv_replace" => transfer(&[0], exchange_in_place, Blocking);
    "bcast" => transfer(&[0], broadcast, Blocking);
    "ibcast" => transfer(&[0], broadcast, Immediate(5));
    "reduce" => transfer(&[0, 1], reduce, Blocking);
    "ireduce" => transfer(&[0, 1], reduce, Immediate(7));
    "allreduce" => transfer(&[0, 1], all_reduce, Blocking);
    "iallreduce" => transfer(&[0, 1], all_reduce, Immediate(6));
    "scan" => transfer(&[0, 1], all_reduce, Blocking);
    "iscan" => transfer(&[0, 1], all_reduce, Immediate(6));
    "exscan" => transfer(&[0, 1], exclusive_scan, Blocking);
    "iexscan" => transfer(&[0, 1], exclusive_scan, Immediate(6));
    "reduce_local" => transfer(&[0, 1], reduce_locally, Blocking);
    "reduce_scatter" => transfer(&[0, 1], |call| reduce_scatter(call, Packed(2, 3)), Blocking);
    "ireduce_scatter" => transfer(&[0, 1], |call| reduce_scatter(call, Packed(2, 3)), Immediate(6));
    "reduce_scatter_block" => transfer(&[0, 1], reduce_scatter_evenly, Blocking);
    "ireduce_scatter_block" => transfer(&[0, 1], reduce_scatter_evenly, Immediate(6));
    "gather" => transfer(&[0, 3], |call| gather(call, Even(4, 5), 6), Blocking);
    "igather" => transfer(&[0, 3], |call| gather(call, Even(4, 5), 6), Immediate(8));
    "gatherv" => transfer(&[0, 3], |call| gather(call, Varied(4, 5, 6), 7), Blocking);
    "igatherv" => transfer(&[0, 3], |call| gather(call, Varied(4, 5, 6), 7), Immediate(9));
    "scatter" => transfer(&[0, 3], |call| scatter(call, Even(1, 2), 3), Blocking);
    "iscatter" => transfer(&[0, 3], |call| scatter(call, Even(1, 2), 3), Immediate(8));
    "scatterv" => transfer(&[0, 4], |call| scatter(call, Varied(1, 2, 3), 4), Blocking);
    "iscatterv" => transfer(&[0, 4], |call| scatter(call, Varied(1, 2, 3), 4), Immediate(9));
    "allgather" => transfer(&[0, 3], |call| all_gather(call, Even(4, 5), 6), Blocking);
    "iallgather" => transfer(&[0, 3], |call| all_gather(call, Even(4, 5), 6), Immediate(7));
    "allgatherv" => transfer(&[0, 3], |call| all_gather(call, Varied(4, 5, 6), 7), Blocking);
    "iallgatherv" => transfer(&[0, 3], |call| all_gather(call, Varied(4, 5, 6), 7), Immediate(8));
    "alltoall" => transfer(&[0, 3], all_to_all, Blocking);
    "ialltoall" => transfer(&[0, 3], all_to_all, Immediate(7));
    "alltoallv" => transfer(&[0, 4], all_to_all_varied, Blocking);
    "ialltoallv" => transfer(&[0, 4], all_to_all_varied, Immediate(9));
    "alltoallw" => transfer(&[0, 4], all_to_all_typed, Blocking);
    "ialltoallw" => transfer(&[0, 4], all_to_all_typed, Immediate(9));
    "file_write" => transfer(&[1], |call| call.reads(1, One(2, 3)), Blocking);
    "file_write_all" => transfer(&[1], |call| call.reads(1, One(2, 3)), Blocking);
    "file_write_at" => transfer(&[2], |call| call.reads(2, One(3, 4)), Blocking);
    "file_write_at_all" => transfer(&[2], |call| call.reads(2, One(3, 4)), Blocking);
    "file_read" => transfer(&[1], |call| read_file(call, 1), Blocking);
    "file_read_all" => transfer(&[1], |call| read_file(call, 1), Blocking);
    "file_read_at" => transfer(&[2], |call| read_file(call, 2), Blocking);
    "file_read_at_all" => transfer(&[2], |call| read_file(call, 2), Blocking);

    "pack" => transfer(&[0, 3], refuse, Blocking);
    "unpack" => transfer(&[0, 3], refuse, Blocking);
    "put" => transfer(&[0], refuse, Blocking);
    "get" => transfer(&[0], refuse, Blocking);
    "accumulate" => transfer(&[0], refuse, Blocking);
    "rput" => transfer(&[0], refuse, Blocking);
    "rget" => transfer(&[0], refuse, Blocking);
    "raccumulate" => transfer(&[0], refuse, Blocking);
    "win_create" => transfer(&[0], refuse, Blocking);
    "win_attach" => transfer(&[1], refuse, Blocking);
    "file_iread" => transfer(&[1], refuse, Blocking);
    "file_iwrite" => transfer(&[1], refuse, Blocking);
    "file_iread_at" => transfer(&[2], refuse, Blocking);
    "file_iwrite_at" => transfer(&[2], refuse, Blocking);
    "get_accumulate" => transfer(&[0, 3], refuse, Blocking);
    "fetch_and_op" => transfer(&[0, 1], refuse, Blocking);
    "neighbor_allgather" => transfer(&[0, 3], refuse, Blocking);
    "ineighbor_allgather" => transfer(&[0, 3], refuse, Blocking);
    "neighbor_allgatherv" => transfer(&[0, 3], refuse, Blocking);
    "ineighbor_allgatherv" => transfer(&[0, 3], refuse, Blocking);
    "neighbor_alltoall" => transfer(&[0, 3], refuse, Blocking);
    "ineighbor_alltoall" => transfer(&[0, 3], refuse, Blocking);
    "neighbor_alltoallv" => transfer(&[0, 4], refuse, Blocking);
    "ineighbor_alltoallv" => transfer(&[0, 4], refuse, Blocking);
    "neighbor_alltoallw" => transfer(&[0, 4], refuse, Blocking);
    "ineighbor_alltoallw" => transfer(&[0, 4], refuse, Blocking);

    "wait" => complete(false, Completed::All, 1);
    "test" => complete(false, Completed::AllIf(1), 2);
    "request_get_status" => complete(false, Completed::AllIf(1), 2);
    "waitall" => complete(true, Completed::All, 2);
    "testall" => complete(true, Completed::AllIf(2), 3);
    "waitany" => complete(true, Completed::One(2), 3);
    "testany" => complete(true, Completed::One(2), 4);
    "waitsome" => complete(true, Completed::Some(2), 4);
    "testsome" => complete(true, Completed::Some(2), 4);
    "start" => start(false);
    "startall" => start(true);
    "request_free" => free();
    "type_free" => free_datatype();
}

fn free_datatype(real: &Symbol, arguments: Arguments) {
    datatypes::forget(integer(arguments[0], 0));
    real.call(arguments);
}

fn refuse(_: &mut Call) -> Result {
    Err("this routine can't take a device address; update the host's copy, and pass that".into())
}

fn send(call: &mut Call) -> Result {
    if call.has_peer(3) {
        call.reads(0, One(1, 2))?;
    }
    Ok(())
}

fn receive(call: &mut Call) -> Result {
    call.status = Some(6);
    if call.has_peer(3) {
        call.writes(0, One(1, 2))?;
    }
    Ok(())
}

fn receive_matched(call: &mut Call) -> Result {
    call.status = Some(4);
    call.writes(0, One(1, 2))
}

fn exchange(call: &mut Call) -> Result {
    call.status = Some(11);
    if call.has_peer(8) {
        call.writes(5, One(6, 7))?;
    }
    send(call)
}

fn exchange_in_place(call: &mut Call) -> Result {
    call.status = Some(8);
    call.updates(0, One(1, 2))
}

fn read_file(call: &mut Call, buffer: usize) -> Result {
    call.status = Some(buffer + 3);
    call.writes(buffer, One(buffer + 1, buffer + 2))
}

fn broadcast(call: &mut Call) -> Result {
    call.among(4)?;
    if call.is_root(3) {
        call.reads(0, One(1, 2))
    } else {
        call.writes(0, One(1, 2))
    }
}

fn reduce(call: &mut Call) -> Result {
    call.among(6)?;
    if call.is_root(5) {
        all_reduce(call)
    } else {
        call.reads(0, One(2, 3))
    }
}

fn all_reduce(call: &mut Call) -> Result {
    if call.is_in_place(0) {
        return call.updates(1, One(2, 3));
    }
    call.reads(0, One(2, 3))?;
    call.writes(1, One(2, 3))
}

/// The first rank gets no result.
fn exclusive_scan(call: &mut Call) -> Result {
    call.among(5)?;
    if call.rank == 0 {
        call.reads(usize::from(call.is_in_place(0)), One(2, 3))
    } else {
        all_reduce(call)
    }
}

fn reduce_locally(call: &mut Call) -> Result {
    call.reads(0, One(2, 3))?;
    call.updates(1, One(2, 3))
}

/// Each rank's block of the result goes to the start of its buffer.
fn reduce_scatter(call: &mut Call, shape: Shape) -> Result {
    call.among(5)?;
    call.reads(0, shape)?;
    let rank = call.rank;
    let is_in_place = call.is_in_place(0);
    call.uses(1, shape, |blocks| {
        let mut own = blocks[rank].clone();
        own.offset = 0;
        [if is_in_place { blocks } else { Vec::new() }, vec![own]]
    })
}

fn reduce_scatter_evenly(call: &mut Call) -> Result {
    reduce_scatter(call, Even(2, 3))
}

fn gather(call: &mut Call, shape: Shape, root: usize) -> Result {
    call.among(root + 1)?;
    if call.is_root(root) {
        collect(call, shape)
    } else {
        call.reads(0, One(1, 2))
    }
}

fn all_gather(call: &mut Call, shape: Shape, communicator: usize) -> Result {
    call.among(communicator)?;
    collect(call, shape)
}

/// In place, a rank's own block is what it gives.
fn collect(call: &mut Call, shape: Shape) -> Result {
    if !call.is_in_place(0) {
        call.reads(0, One(1, 2))?;
        return call.writes(3, shape);
    }
    let rank = call.rank;
    call.uses(3, shape, |mut blocks| [vec![blocks.remove(rank)], blocks])
}

/// The count, the datatype, the root and the communicator follow the buffer `target`.
fn scatter(call: &mut Call, shape: Shape, target: usize) -> Result {
    call.among(target + 4)?;
    if call.is_root(target + 3) {
        call.reads(0, shape)?;
    }
    call.writes(target, One(target + 1, target + 2))
}

fn all_to_all(call: &mut Call) -> Result {
    call.among(6)?;
    redistribute(call, Even(1, 2), 3, Even(4, 5))
}

fn all_to_all_varied(call: &mut Call) -> Result {
    call.among(8)?;
    redistribute(call, Varied(1, 2, 3), 4, Varied(5, 6, 7))
}

fn all_to_all_typed(call: &mut Call) -> Result {
    call.among(8)?;
    redistribute(call, Typed(1, 2, 3), 4, Typed(5, 6, 7))
}

fn redistribute(call: &mut Call, sent: Shape, target: usize, received: Shape) -> Result {
    if call.is_in_place(0) {
        return call.updates(target, received);
    }
    call.reads(0, sent)?;
    call.writes(target, received)
}
