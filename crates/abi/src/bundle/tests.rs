use serde_json::{Value, json};

use super::archive::{self, Files};
use super::*;
use crate::{Kernel, Program, Variant};

type Contents = (Option<Vec<u8>>, Vec<(String, Program)>);

fn contents(bytes: &[u8]) -> Result<Contents, Error> {
    let bundle = Bundle::read(bytes)?;
    let programs = bundle
        .builds
        .iter()
        .map(|build| Ok((build.name.clone(), bundle.program(build)?)));
    Ok((
        bundle.source.map(Vec::from),
        programs.collect::<Result<_, Error>>()?,
    ))
}

fn program(preset: &str, modules: &[&[u32]]) -> Program {
    let variants = modules
        .iter()
        .map(|words| Variant {
            spirv: words.to_vec(),
            ..Variant::default()
        })
        .collect();
    let kernels = vec![Kernel {
        name: "k".into(),
        location: String::new(),
        arguments: Vec::new(),
        variants,
    }];
    Program {
        target: Target::preset(preset).unwrap(),
        offloads: Vec::new(),
        kernels,
    }
}

fn sample() -> Vec<u8> {
    let mut writer = Writer::new(Some("module {}".into()));
    writer
        .add("desktop", &program("desktop", &[&[1, 2, 3], &[4]]))
        .unwrap();
    writer
        .add("metal", &program("metal", &[&[4], &[5, 6]]))
        .unwrap();
    writer.finish()
}

/// The sample, with one JSON file changed and its checksum made right.
fn edited(name: &str, edit: impl Fn(&mut Value)) -> Vec<u8> {
    let sample = sample();
    let files = Files::read(&sample).unwrap();
    let mut json = serde_json::from_slice(files.get(name).unwrap()).unwrap();
    edit(&mut json);
    let names = [
        MANIFEST,
        "plans/0.json",
        "plans/1.json",
        "modules/0.spv",
        "modules/1.spv",
        "modules/2.spv",
    ];
    let others = names
        .into_iter()
        .chain(["program.mlir"])
        .filter(|&other| other != name);
    let others = others.map(|other| (other.into(), files.get(other).unwrap().into()));
    let added = [
        (name.into(), json.to_string().into_bytes()),
        ("large.spv".into(), vec![0; 1 << 20]),
    ];
    archive::write(others.chain(added).collect())
}

#[test]
fn what_is_written_is_read_and_equal_modules_are_stored_once() {
    let (source, programs) = contents(&sample()).unwrap();
    assert_eq!(source.unwrap(), b"module {}");
    assert_eq!(
        programs[0],
        ("desktop".into(), program("desktop", &[&[1, 2, 3], &[4]]))
    );
    assert_eq!(
        programs[1],
        ("metal".into(), program("metal", &[&[4], &[5, 6]]))
    );
    assert!(
        Files::read(&sample())
            .unwrap()
            .get("modules/3.spv")
            .is_err()
    );
}

/// Every truncation, and at every byte each change of one bit, of all bits, to zero, and of a digit
/// to the next.
#[test]
fn damage_gives_an_error_or_the_same_contents() {
    let mut bytes = sample();
    let right = contents(&bytes).unwrap();
    for at in 0..bytes.len() {
        assert!(contents(&bytes[..at]).is_err(), "cut at {at}");
        let original = bytes[at];
        for changed in
            (0..8)
                .map(|bit| original ^ 1 << bit)
                .chain([!original, 0, original.wrapping_add(1)])
        {
            bytes[at] = changed;
            assert!(
                contents(&bytes).ok().is_none_or(|found| found == right),
                "{changed} at {at}"
            );
        }
        bytes[at] = original;
    }
}

#[test]
fn what_a_later_release_may_add_is_passed_over() {
    let right = contents(&sample());
    assert_eq!(
        contents(&edited(
            MANIFEST,
            |json| json["builds"][0]["target"]["later"] = json!([1])
        )),
        right
    );
    assert_eq!(
        contents(&edited(
            "plans/0.json",
            |json| json["kernels"][0]["later"] = json!({})
        )),
        right
    );

    let bytes = edited(MANIFEST, |json| {
        json["builds"][0] = json!({"name": "cuda", "requires": ["ptx"]})
    });
    let bundle = Bundle::read(&bytes).unwrap();
    assert_eq!(
        (bundle.newer_builds, bundle.builds.len()),
        (vec!["cuda".into()], 1)
    );

    let newer = edited(MANIFEST, |json| {
        *json = json!({"format": FORMAT, "version": 2})
    });
    assert_eq!(contents(&newer), Err(Error::Newer(2)));
}

#[test]
fn a_small_file_cannot_ask_for_much_work() {
    let repeat = |item: &Value, count| Value::Array(vec![item.clone(); count]);
    let builds = edited(MANIFEST, |json| {
        json["builds"] = repeat(&json["builds"][0], MAX_BUILDS + 1)
    });
    assert_eq!(contents(&builds), Err(Error::TooManyBuilds));
    let code = edited("plans/0.json", |json| {
        json["kernels"][0]["variants"] = repeat(&json["kernels"][0]["variants"][0], 1000);
        json["modules"] = repeat(&json!("large.spv"), 1000);
    });
    assert_eq!(contents(&code), Err(Error::TooMuchCode));
}
