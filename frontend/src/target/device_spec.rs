//! A [`DeviceSpec`] as the keys of a `#dlti.target_device_spec`.

use gangplank_abi::{DeviceClass, DeviceSpec, Workarounds};

use crate::layout::{Table, TableKind};
use crate::{Attr, Type};

pub(super) const KEYS: [&str; 11] = [
    "max_storage_buffers",
    "max_binding_bytes",
    "max_immediate_bytes",
    "max_grid_size",
    "through_naga",
    "keeps_fma",
    "loop_cap",
    "workarounds",
    "class",
    "max_vector_op_width",
    "L1_cache_size_in_bytes",
];

/// `key` is one of [`KEYS`]. A number may be written as a string, as in MLIR's own examples.
pub(super) fn set(device: &mut DeviceSpec, key: &str, value: &Attr) -> Result<(), String> {
    let wrong = |wanted: &str| format!("the device key \"{key}\" must be {wanted}, but is {value}");
    let at_least = |least: i64| {
        let number = value
            .as_int()
            .or_else(|| value.as_str()?.parse().ok())
            .filter(|&number| number >= least);
        number
            .map(|number| number as u64)
            .ok_or_else(|| wrong(&format!("an integer of at least {least}")))
    };
    let small = |least| at_least(least).map(|number| u32::try_from(number).unwrap_or(u32::MAX));
    let truth = || {
        let truth = value.as_int().map(|number| number != 0);
        truth.ok_or_else(|| wrong("true or false"))
    };
    match (key, value.as_str()) {
        ("max_storage_buffers", _) => device.max_storage_buffers = small(1)?,
        ("max_binding_bytes", _) => device.max_binding_bytes = at_least(1)?,
        ("max_immediate_bytes", _) => device.max_immediate_bytes = small(0)?,
        ("max_grid_size", _) => device.max_grid_size = small(1)?,
        ("through_naga", _) => device.through_naga = truth()?,
        ("keeps_fma", _) => device.keeps_fma = truth()?,
        ("loop_cap", _) => {
            device.loop_cap = Some(small(0)?).filter(|&cap| cap > 0);
            // The drivers that cap loops have all the other bugs too. A later key can say
            // otherwise.
            if device.loop_cap.is_some() {
                device.workarounds = Workarounds::all();
            }
        }
        ("workarounds", names) => {
            let known = || {
                wrong(&format!(
                    "a string of names from \"{}\"",
                    spell(Workarounds::all())
                ))
            };
            let names = names.ok_or_else(known)?.split_whitespace();
            device.workarounds = names
                .map(Workarounds::named)
                .collect::<Option<_>>()
                .ok_or_else(known)?;
        }
        ("class", Some("gpu")) => device.class = DeviceClass::Gpu,
        ("class", Some("cpu")) => device.class = DeviceClass::Cpu,
        ("class", _) => return Err(wrong("\"gpu\" or \"cpu\"")),
        ("max_vector_op_width", _) => device.max_vector_op_width = small(1)?,
        _ => device.l1_cache_size_in_bytes = Some(small(1)?),
    }
    Ok(())
}

fn spell(workarounds: Workarounds) -> String {
    workarounds.names().collect::<Vec<_>>().join(" ")
}

pub(super) fn to_table(device: &DeviceSpec) -> Table {
    let number = |value: u64| Attr::int(value.min(i64::MAX as u64) as i64, Type::I64);
    let small = |value: u32| number(value.into());
    let values = [
        Some(small(device.max_storage_buffers)),
        Some(number(device.max_binding_bytes)),
        Some(small(device.max_immediate_bytes)),
        Some(small(device.max_grid_size)),
        Some(Attr::bool(device.through_naga)),
        device.keeps_fma.then(|| Attr::bool(true)),
        device.loop_cap.map(small),
        (!device.workarounds.is_empty() || device.loop_cap.is_some())
            .then(|| Attr::string(&spell(device.workarounds))),
        Some(Attr::string(if device.class == DeviceClass::Gpu {
            "gpu"
        } else {
            "cpu"
        })),
        Some(small(device.max_vector_op_width)),
        device.l1_cache_size_in_bytes.map(small),
    ];
    let entries = KEYS
        .into_iter()
        .zip(values)
        .filter_map(|(key, value)| Some((Attr::string(key), value?)));
    Table {
        kind: TableKind::Device,
        entries: entries.collect(),
    }
}
