//! Lets MPI take device addresses, by *staging*: the bytes of a message go through the host's
//! memory.
//!
//! The linker turns the program's calls of MPI to the wrappers in [`routines`]. One that finds no
//! device address passes the call on as it is. Otherwise a rule says which bytes the routine reads
//! and writes ([`call`], [`datatypes`]). The first are fetched before it starts, and the others go
//! to the device when it has completed, which may be at a later call ([`requests`]).

#[cfg(target_os = "linux")]
mod call;
#[cfg(target_os = "linux")]
mod datatypes;
mod handles;
#[cfg(target_os = "linux")]
mod library;
#[cfg(target_os = "linux")]
mod requests;
#[cfg(target_os = "linux")]
mod routines;
#[cfg(target_os = "linux")]
mod staging;
