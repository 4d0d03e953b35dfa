//! What accesses would cost on a GPU, as `run --check --profile` counts it.

use gangplank::Target;
use gangplank::session::{Parsed, Selection, Session, Settings};
use gangplank_frontend::Source;
use gangplank_interpreter::{AccessCount, Cost, Space};

use super::*;

fn counts(source: &Source) -> Vec<AccessCount> {
    let mut parsed = Parsed::read(Source::new(source.name(), source.text())).unwrap();
    let main = parsed.select(Selection::default()).unwrap();
    let session = Session::new(parsed, None, Settings::default(), &mut |_| {}).unwrap();
    let call = session.bind(main, &Vec::new()).unwrap();
    session
        .count_accesses(&call, Target::preset("desktop"))
        .unwrap()
}

#[test]
fn sectors_and_bank_conflicts_are_counted_for_each_line() {
    let source = Source::new("accesses.mlir", include_str!("accesses.mlir"));
    let describe = |AccessCount {
                        loc,
                        space,
                        cost:
                            Cost {
                                requests,
                                units,
                                fewest,
                            },
                        ..
                    }| {
        let space = if space == Space::Global {
            "global"
        } else {
            "workgroup"
        };
        (
            source.line_column(loc).unwrap().0,
            format!("{space} {requests} {units} {fewest}"),
        )
    };
    let mut found: Vec<_> = counts(&source).into_iter().map(describe).collect();
    found.sort();
    let comments = source
        .text()
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim_start().starts_with("//"));
    let stated =
        comments.filter_map(|(line, number)| Some((number, line.split_once(" // ")?.1.to_owned())));
    assert_eq!(found, stated.collect::<Vec<_>>());
}

#[test]
fn a_profile_shows_the_counts_of_the_scheduled_loop() {
    let text = "func.func @main(%x: memref<?xf32>, %y: memref<?xf32>) {
      affine.parallel (%i) = (0) to (1024) {
        %v = affine.load %x[%i * 8] : memref<?xf32>
        affine.store %v, %y[%i] : memref<?xf32>
      }
      return
    }";
    let (run, _) = on_text(
        text,
        &[
            "run",
            "--check",
            "--profile",
            "--device",
            "cpu",
            "--input",
            "8192:1",
            "--input",
            "1024:0",
        ],
    );
    let row = |place: &str| -> Vec<&str> {
        let line = run
            .stderr
            .lines()
            .find(|line| line.contains(place))
            .unwrap_or_else(|| panic!("{}", run.stderr));
        // How many requests it takes is up to the schedule.
        line.split_whitespace().skip(3).collect()
    };
    assert_eq!(row("input.mlir:3:"), ["1024", "128", "8.00x"]);
    assert_eq!(row("input.mlir:4:"), ["128", "128", "1.00x"]);
}

/// Where the data picks the addresses, no schedule can put them side by side.
const SPARSE: [&str; 2] = ["cg", "csr"];
const MOST_SECTORS: f64 = 1.25;

#[test]
fn dense_kernels_of_the_suite_touch_few_sectors() {
    let mut programs = support::files(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/suite"),
        "mlir",
    );
    programs.retain(|path| {
        !SPARSE
            .iter()
            .any(|&name| path.file_stem().is_some_and(|stem| stem == name))
    });
    assert!(!programs.is_empty());
    let mut wasteful = Vec::new();
    for path in programs {
        let mut counts = counts(&Source::new(
            path.display().to_string(),
            std::fs::read_to_string(&path).unwrap(),
        ));
        counts.retain(|count| count.space == Space::Global);
        assert!(!counts.is_empty(), "{} launches nothing", path.display());
        for kernel in counts.chunk_by(|a, b| a.kernel == b.kernel) {
            let ratio = kernel.iter().map(|count| count.cost).sum::<Cost>().ratio();
            wasteful.extend(
                (ratio > MOST_SECTORS).then(|| format!("{}: {ratio:.2}x", kernel[0].kernel)),
            );
        }
    }
    assert!(wasteful.is_empty(), "{wasteful:?}");
}
