use serde_json::{Value, json};

use super::archive::{self, File, Files};
use super::unit::{Bytes, Choice, Entry, Packer, Unit};
use super::*;
use crate::host::HostCode;
use crate::{Dispatch, Expr, Kernel, Offload, Program, Variant};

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
    let mut writer = Writer::default();
    writer.source = Some("module {}".into());
    writer
        .add("desktop", &program("desktop", &[&[1, 2, 3], &[4]]))
        .unwrap();
    writer
        .add("metal", &program("metal", &[&[4], &[5, 6]]))
        .unwrap();
    writer.finish()
}

/// The sample, with these files in place of its own.
fn replaced(new: Vec<(&str, Vec<u8>)>) -> Vec<u8> {
    let sample = sample();
    let files = Files::read(&sample).unwrap();
    let file = |name| {
        let contents = new.iter().find(|it| it.0 == name).map(|it| &it.1[..]);
        File::new(name, contents.unwrap_or(files.get(name).unwrap()).into())
    };
    archive::write([MANIFEST, INDEX, CODE, "program.mlir"].map(file).into())
}

fn with_manifest(edit: impl Fn(&mut Value)) -> Vec<u8> {
    let sample = sample();
    let files = Files::read(&sample).unwrap();
    let mut json = serde_json::from_slice(files.get(MANIFEST).unwrap()).unwrap();
    edit(&mut json);
    replaced(vec![(MANIFEST, json.to_string().into_bytes())])
}

/// The sample with one unit, in which each variant of `plan` has `module`.
fn with_unit(plan: &Value, module: &[u32]) -> Vec<u8> {
    let variants = plan["kernels"][0]["variants"].as_array().unwrap().len();
    let choice = Choice {
        plan: 0,
        modules: vec![0; variants],
    };
    let text = plan.to_string();
    let module = postcard::to_stdvec(module).unwrap();
    let unit = Unit {
        columns: vec![Some(choice); 2],
        plans: vec![Bytes(text.as_bytes())],
        modules: vec![Bytes(&module)],
    };
    let mut packer = Packer::new(0);
    packer.add(&unit);
    let code = packer.packed;
    let index = vec![Entry {
        offload: None,
        end: code.len() as u64,
    }];
    replaced(vec![
        (INDEX, postcard::to_stdvec(&index).unwrap()),
        (CODE, code),
    ])
}

#[test]
fn what_is_written_is_read() {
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
}

#[test]
fn a_loader_starts_with_the_units_that_need_the_most() {
    let mut whole = program("desktop", &[]);
    whole.kernels.clear();
    for (name, immediates) in [("a", 0), ("b", 0), ("c", 3), ("d", 1)] {
        let mut kernels = program("desktop", &[&[immediates]]).kernels;
        let word = crate::Word {
            value: Expr::Const(0),
            high: false,
        };
        kernels[0].variants[0].immediates = vec![word; immediates as usize];
        let dispatch = Dispatch {
            kernel: 0,
            grid: [1; 3].map(Expr::Const),
            block: [1; 3].map(Expr::Const),
            operands: Vec::new(),
            otherwise: None,
        };
        let offload = Offload {
            name: name.into(),
            dispatches: vec![dispatch],
            ..Offload::default()
        };
        whole.append([offload], kernels);
    }
    let mut writer = Writer::default();
    writer.add("desktop", &whole).unwrap();
    let bytes = writer.finish();
    let bundle = Bundle::read(&bytes).unwrap();
    assert_eq!(bundle.program(&bundle.builds[0]).unwrap(), whole);
    let (start, rest) = bundle.start_of(&bundle.builds[0]).unwrap();
    let names: Vec<_> = start.offloads.iter().map(|it| &*it.name).collect();
    assert_eq!(names, ["a", "c"]);
    assert_eq!(
        rest.unwrap().unpack([3]).unwrap().kernels,
        whole.kernels[3..]
    );
}

#[test]
fn weights_are_aligned_and_equal_ones_are_stored_once() {
    let globals = [&[7; 1000][..], &[1, 2, 3], &[7; 1000]]
        .map(Into::into)
        .to_vec();
    let mut writer = Writer::default();
    writer.host = Some(HostCode {
        globals: globals.clone(),
        ..HostCode::default()
    });
    let bytes = writer.finish();
    let code = Bundle::read(&bytes).unwrap().host_code().unwrap();
    assert_eq!(code.unwrap().globals, globals);
    let files = Files::read(&bytes).unwrap();
    for name in ["weights/0.bin", "weights/1.bin"] {
        let start = files.get(name).unwrap().as_ptr().addr() - bytes.as_ptr().addr();
        assert_eq!(start % 64, 0);
    }
    assert!(files.get("weights/2.bin").is_err());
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
        contents(&with_manifest(
            |json| json["builds"][0]["target"]["later"] = json!([1])
        )),
        right
    );
    let plain = program("desktop", &[&[4]]);
    let mut plan = json!({"kernels": plain.kernels});
    plan["kernels"][0]["later"] = json!({});
    let (_, programs) = contents(&with_unit(&plan, &[4])).unwrap();
    assert_eq!(programs[0].1, plain);

    let bytes =
        with_manifest(|json| json["builds"][0] = json!({"name": "cuda", "requires": ["ptx"]}));
    let bundle = Bundle::read(&bytes).unwrap();
    assert_eq!(
        (bundle.newer_builds, bundle.builds.len()),
        (vec!["cuda".into()], 1)
    );

    let newer = with_manifest(|json| *json = json!({"format": FORMAT, "version": 3}));
    assert_eq!(contents(&newer), Err(Error::Newer(3)));
}

#[test]
fn a_small_file_cannot_ask_for_much_work() {
    let repeat = |item: &Value, count| Value::Array(vec![item.clone(); count]);
    let builds = with_manifest(|json| json["builds"] = repeat(&json["builds"][0], MAX_BUILDS + 1));
    assert_eq!(contents(&builds), Err(Error::TooManyBuilds));
    let mut plan = json!({"kernels": program("desktop", &[&[]]).kernels});
    plan["kernels"][0]["variants"] = repeat(&plan["kernels"][0]["variants"][0], 1000);
    let code = with_unit(&plan, &vec![0; 1 << 19]);
    assert_eq!(contents(&code), Err(Error::TooMuchCode));
}
