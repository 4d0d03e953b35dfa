//! The library under the command, used without it.

use std::io::sink;

use gangplank::session::{Array, Call, Dtype, Kind, Parsed, Selection, Session, Settings};
use gangplank::{Error, Location};
use gangplank_frontend::Source;
use gangplank_runtime::raw::{Adapter, Device, DeviceOptions};

const PROGRAM: &str = "func.func @double(%x: memref<4xi32>) {
  affine.parallel (%i) = (0) to (4) {
    %old = affine.load %x[%i] : memref<4xi32>
    %new = arith.addi %old, %old : i32
    affine.store %new, %x[%i] : memref<4xi32>
  }
  return
}
func.func @race(%x: memref<4xi32>) {
  affine.parallel (%i) = (0) to (4) {
    %own = affine.load %x[%i] : memref<4xi32>
    affine.store %own, %x[0] : memref<4xi32>
  }
  return
}";

fn bind(name: &str, numbers: &[u64]) -> Result<(Session, Call), Error> {
    let adapter = Adapter::select("vulkan")?.unwrap();
    let device = Device::open(&adapter, DeviceOptions::default())?;
    let mut parsed = Parsed::read(Source::new("two.mlir", PROGRAM))?;
    let entry = parsed.select(Selection {
        name: Some(name.into()),
        ..Selection::default()
    })?;
    let session = Session::new(parsed, Some(device), Settings::default(), &mut |_| {})?;
    let dtype = Dtype {
        kind: Kind::Signed,
        bytes: 4,
    };
    let array = Array::from_parts(dtype, vec![numbers.len() as u64], numbers);
    let call = session.bind(entry, &vec![array])?;
    Ok((session, call))
}

#[test]
fn each_call_starts_from_its_arguments() {
    let (mut session, call) = bind("double", &[1, 2, 3, 4]).unwrap();
    for launches in 1..=2 {
        let arrays = session.call(&call, &[0], &mut sink()).unwrap();
        assert_eq!(arrays[0].to_string(), "[2, 4, 6, 8]");
        assert_eq!(session.stats.launches, launches);
    }
}

#[test]
fn a_check_gives_its_findings() {
    for (name, has_race) in [("double", false), ("race", true)] {
        let (mut session, call) = bind(name, &[1, 2, 3, 4]).unwrap();
        let checked = session.check(&call, &[], &mut sink()).unwrap();
        assert_eq!(checked.found_errors(), has_race, "{:?}", checked.findings);
        checked.outcome.unwrap();
    }
}

#[test]
fn an_error_has_its_location() {
    let error = bind("race", &[1, 2, 3]).err().unwrap();
    assert!(error.message.contains("(4,) is needed"), "{error}");
    let location = Location {
        file: "two.mlir".into(),
        line: 9,
        column: 1,
    };
    assert_eq!(error.location, Some(location));
}
