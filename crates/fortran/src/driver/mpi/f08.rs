//! The `mpi_f08` module, made from `mpif.h` and `mpi.h`. Its routines are those of Open MPI's
//! library for gfortran, which take every argument by address. Their types go unchecked, as with
//! `mpif.h`.

use std::collections::BTreeMap;

use super::{is_mpi_name, words};

/// How the symbols of the routines end.
pub const SUFFIX: &str = "_f08_";
const HANDLES: &str = "comm datatype errhandler file group info message op request win";

/// `c_header` is in lower case.
pub fn module_body(header: &str, c_header: &str) -> String {
    let mut body = String::new();
    for name in words(HANDLES) {
        body += &format!("type, bind(c) :: mpi_{name}\ninteger :: mpi_val\nend type\n");
    }
    body += &with_typed_handles(header, c_header);
    body += "type, bind(c) :: mpi_status\ninteger :: mpi_source, mpi_tag, mpi_error\n\
             integer :: internal(mpi_status_size - 3)\nend type\n";
    for name in words(HANDLES) {
        body += &comparison(name, "==", "same");
        body += &comparison(name, "/=", "different");
    }
    let prototypes = c_header.split("ompi_declspec");
    let routines: BTreeMap<&str, String> = prototypes.filter_map(routine).collect();
    body.extend(routines.into_values());
    body
}

fn comparison(handle: &str, operator: &str, verdict: &str) -> String {
    let name = format!("gangplank_fc_{verdict}_{handle}");
    format!(
        "private {name}\ninterface operator({operator})\n\
         pure logical function {name}(a, b) bind(c)\n\
         import\ntype(mpi_{handle}), intent(in) :: a, b\nend function\nend interface\n"
    )
}

/// `mpif.h` has `integer NAME`, and later `parameter (NAME=VALUE)`.
fn with_typed_handles(header: &str, c_header: &str) -> String {
    let types: BTreeMap<&str, &str> = c_header.lines().filter_map(handle_type).collect();
    let typed = |line: &str| match words(line).collect::<Vec<_>>()[..] {
        ["integer", name] => Some(format!("type({}) :: {name}", types.get(name)?)),
        ["parameter", name, value] => Some(format!(
            "parameter ({name} = {}({value}))",
            types.get(name)?
        )),
        _ => None,
    };
    header
        .to_lowercase()
        .lines()
        .map(|line| typed(line).unwrap_or_else(|| line.into()) + "\n")
        .collect()
}

/// From a line such as `#define mpi_sum ompi_predefined_global(mpi_op, ompi_mpi_op_sum)`.
fn handle_type(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix("define")?
        .split_once("ompi_predefined_global(")?;
    Some((name.trim(), rest.split_once(',')?.0.trim()))
}

/// The name and interface of the function whose prototype starts `text`, if Fortran has it.
fn routine(text: &str) -> Option<(&str, String)> {
    let (name, rest) = text.trim_start().strip_prefix("int ")?.split_once('(')?;
    let name = Some(name.trim()).filter(|name| is_mpi_name(name))?;
    let mut names = String::new();
    let mut declarations = String::new();
    let parameters = rest.split_once(')')?.0.split(',').map(str::trim);
    for parameter in parameters.filter(|&parameter| parameter != "void") {
        let declarator = parameter.split('[').next()?.trim_end();
        let (ty, dummy) = declarator.rsplit_once([' ', '*'])?;
        declarations += &match dummy {
            "argc" | "argv" if name.starts_with("mpi_init") => continue,
            _ if ty.contains("_function") => format!("external {dummy}\n"),
            _ if ty.contains("char") => {
                format!("character(*) :: {dummy}(*)\n!dir$ ignore_tkr(r) {dummy}\n")
            }
            _ => format!("integer :: {dummy}(*)\n!dir$ ignore_tkr(tkr) {dummy}\n"),
        };
        names += &format!("{dummy}, ");
    }
    let interface = format!(
        "interface {name}\nsubroutine {name}_f08({names}ierror)\n{declarations}\
         integer, optional, intent(out) :: ierror\nend subroutine\nend interface\n"
    );
    Some((name, interface))
}
