//! The attributes that dialects put on the ops of other dialects.

use super::Check;
use crate::dialects::acc::{self, PAR_DIMS};
use crate::dialects::{gangplank, omp};
use crate::layout::TableKind;
use crate::target::{ENTRY_POINT_ABI, TARGET_ENV};
use crate::{Attr, Result};

/// Whether an attribute of this name belongs to a dialect, and not to its op.
pub(super) fn is_annotation(name: &str) -> bool {
    name.as_bytes().contains(&b'.')
}

pub(super) fn check(c: &Check) -> Result<()> {
    for (name, value) in c.ir.attrs(c.op) {
        let is_table = |kind| value.as_dlti().is_some_and(|table| table.kind == kind);
        let is_record = |wanted| matches!(value, Attr::Record(def, _) if *def == wanted);
        let (fits, wanted) = match *name {
            PAR_DIMS => (matches!(value, Attr::ParDims(_)), "an #acc<par_dims[..]>"),
            TARGET_ENV => (matches!(value, Attr::TargetEnv(_)), "a #spirv.target_env"),
            "spirv.entry_point_abi" => (is_record(&ENTRY_POINT_ABI), "a #spirv.entry_point_abi"),
            "dlti.dl_spec" => (is_table(TableKind::DataLayout), "a #dlti.dl_spec"),
            "dlti.map" => (is_table(TableKind::Map), "a #dlti.map"),
            "dlti.target_system_spec" => {
                (is_table(TableKind::System), "a #dlti.target_system_spec")
            }
            omp::DeclareTarget::ATTRIBUTE => {
                (is_record(&omp::DECLARE_TARGET), "an #omp.declaretarget")
            }
            "omp.flags" => (is_record(&omp::FLAGS), "an #omp.flags"),
            gangplank::GUARD => (value.as_expr().is_some(), "a #gangplank.expr"),
            _ => continue,
        };
        c.require(
            fits,
            format_args!("needs '{name}' to be {wanted}, but it is {value}"),
        )?;
    }
    if c.attr(PAR_DIMS).is_some() {
        acc::rules::par_dims(c)
    } else {
        Ok(())
    }
}
