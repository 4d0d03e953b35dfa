//! Holds the CPU reference against `mlir-runner`, and tests what only it defines.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gangplank_frontend::{Module, ParseOptions, Source};
use gangplank_interpreter::{Interpreter, MemRef, Value};
use gangplank_runtime::raw::Place;

const TO_LLVM: &str = "--lower-vector-mask --lower-vector-multi-reduction \
    --convert-vector-to-scf=full-unroll --expand-realloc --memref-expand --expand-strided-metadata \
    --affine-expand-index-ops --lower-affine --convert-complex-to-standard --arith-expand \
    --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm \
    --reconcile-unrealized-casts";
const RUNNER_LIBRARIES: &str = "/usr/lib/llvm-22/lib/libmlir_runner_utils.so.22.1,\
    /usr/lib/llvm-22/lib/libmlir_c_runner_utils.so.22.1";

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn read(path: &Path) -> Source {
    Source::new(
        path.display().to_string(),
        std::fs::read_to_string(path).unwrap(),
    )
}

fn parse(source: &Source) -> Module {
    let module = gangplank_frontend::parse(source, &ParseOptions::default());
    let verified = module
        .and_then(|module| gangplank_frontend::verify(&module.ir, module.root).map(|()| module));
    verified.unwrap_or_else(|error| panic!("{}", error.render(source)))
}

fn output_of_main(source: &Source) -> String {
    let mut output = Vec::new();
    let outcome = Interpreter::new(parse(source).into(), None).call("main", &[], &mut output);
    outcome.unwrap_or_else(|error| panic!("{}", error.render(source)));
    String::from_utf8(output).unwrap()
}

fn output_of_mlir_runner(path: &Path) -> String {
    let mut opt = Command::new("mlir-opt-22")
        .arg(path)
        .args(TO_LLVM.split(' '))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut runner = Command::new("mlir-runner-22");
    runner.args([
        "-e",
        "main",
        "--entry-point-result=void",
        "--shared-libs",
        RUNNER_LIBRARIES,
    ]);
    let run = runner.stdin(opt.stdout.take().unwrap()).output().unwrap();
    assert!(
        opt.wait().unwrap().success() && run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn host_programs_print_what_mlir_runner_prints() {
    let without_addresses = |text: String| {
        text.split(' ')
            .filter(|word| !word.starts_with("0x"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let programs = ["control", "memref_views", "numbers", "vectors"]
        .map(|name| format!("../../tests/programs/host_{name}.mlir"));
    for program in programs
        .iter()
        .map(|program| path(program))
        .chain([path("tests/data/runner_utilities.mlir")])
    {
        let ours = output_of_main(&read(&program));
        let theirs = output_of_mlir_runner(&program);
        assert_eq!(
            without_addresses(ours),
            without_addresses(theirs),
            "{}",
            program.display()
        );
    }
}

#[test]
fn threads_cooperate() {
    let source = read(&path("tests/data/threads.mlir"));
    let expected: Vec<_> = source
        .text()
        .lines()
        .filter_map(|line| line.trim().strip_prefix("// prints "))
        .collect();
    assert_eq!(
        output_of_main(&source).lines().collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn mistakes_are_located_errors() {
    let source = read(&path("tests/data/errors.mlir"));
    let module = parse(&source);
    let mut interpreter = Interpreter::new(module.into(), None);
    let lines = || source.text().lines().zip(1..).skip(1);
    let names =
        lines().filter_map(|(line, _)| line.strip_prefix("func.func @")?.strip_suffix("() {"));
    let marks =
        lines().filter_map(|(line, number)| Some((number, line.split_once("// error: ")?.1)));
    assert_eq!(names.clone().count(), marks.clone().count());
    for (name, (line, words)) in names.zip(marks) {
        let error = interpreter
            .call(name, &[], &mut Vec::new())
            .expect_err(name);
        let is_at_line = source
            .line_column(error.loc)
            .is_some_and(|found| found.0 == line);
        assert!(
            is_at_line && error.message.contains(words),
            "{name}: {}",
            error.render(&source)
        );
    }
}

#[test]
fn calls_take_and_give_values_at_the_layouts_index_width() {
    let text = "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
      func.func @add(%cell: memref<?xindex>, %n: index) -> index {
        %c1 = arith.constant 1 : index
        %old = memref.load %cell[%c1] : memref<?xindex>
        %new = arith.addi %old, %n : index
        memref.store %new, %cell[%c1] : memref<?xindex>
        return %old : index
      }
    }";
    let module = parse(&Source::new("add", text));
    let mut interpreter = Interpreter::new(module.into(), None);
    let buffer = interpreter.memory().allocate(8, Place::Host).unwrap();
    interpreter
        .memory()
        .write(buffer, 4, &u32::MAX.to_le_bytes())
        .unwrap();
    let mut add = |sizes: &[i64]| {
        let arguments = [
            Value::MemRef(MemRef::contiguous(buffer, sizes)),
            Value::Scalar(3),
        ];
        interpreter
            .call("add", &arguments, &mut Vec::new())
            .map_err(|error| error.message.clone())
    };
    assert_eq!(add(&[2]), Ok(vec![Value::Scalar(u32::MAX.into())]));
    assert_eq!(add(&[2]), Ok(vec![Value::Scalar(2)]));
    assert_eq!(
        add(&[1, 2]),
        Err("cannot call `@add`: argument 0 is not a `memref<?xindex>`".into())
    );
}
