//! The operators `==` and `/=` of the `mpi_f08` module, on handles that are each one integer.

macro_rules! comparisons {
    ($($handle:literal)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("gangplank_fc_same_", $handle))]
            extern "C" fn same(a: &i32, b: &i32) -> i32 {
                (a == b).into()
            }

            #[unsafe(export_name = concat!("gangplank_fc_different_", $handle))]
            extern "C" fn different(a: &i32, b: &i32) -> i32 {
                (a != b).into()
            }
        };
    )*};
}

comparisons!("comm" "datatype" "errhandler" "file" "group" "info" "message" "op" "request" "win");
