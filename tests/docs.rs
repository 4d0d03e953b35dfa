//! Keeps what the docs show of the product current. `GANGPLANK_BLESS=1 cargo test --test docs`
//! rewrites it.

#[path = "../benches/support/features.rs"]
mod features;

use std::path::Path;

use gangplank::driver::{self, Compiler, Numerics};
use gangplank_abi::Target;
use gangplank_frontend::{Module, PrintOptions, Source, print};
use gangplank_lowering::manager::RunOptions;
use gangplank_lowering::pipeline;

/// Checks each part of a page between `<!-- generated: ARGUMENT -->` and `<!-- end -->`.
fn check(page: &str, generate: impl Fn(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let written = std::fs::read_to_string(&path).unwrap();
    let mut parts = written.split("<!-- generated: ");
    let mut current = parts.next().unwrap().to_owned();
    assert_ne!(current, written, "{page} has nothing generated");
    for part in parts {
        let (argument, rest) = part.split_once(" -->").unwrap();
        let rest = &rest[rest.find("<!-- end -->").unwrap()..];
        current += &format!(
            "<!-- generated: {argument} -->\n{}{rest}",
            generate(argument)
        );
    }
    if std::env::var_os("GANGPLANK_BLESS").is_some() {
        std::fs::write(&path, current).unwrap();
    } else {
        assert!(
            written == current,
            "{page} is out of date; run `GANGPLANK_BLESS=1 cargo test --test docs`"
        );
    }
}

/// The example after the last run of `pass`.
fn saxpy_after(pass: &str) -> Module {
    let mut module = driver::read(&Source::new(
        "saxpy.mlir",
        include_str!("../examples/saxpy.mlir"),
    ))
    .unwrap();
    let steps: Vec<_> = pipeline::host(Default::default())
        .then(pipeline::kernel(Numerics::default()))
        .steps()
        .collect();
    let last = steps
        .iter()
        .rposition(|step| step.to_string().split('{').next() == Some(pass))
        .unwrap();
    let target = Target::preset("desktop").unwrap();
    steps[..=last]
        .iter()
        .for_each(|step| step.run(&mut module, &RunOptions::new(&target)).unwrap());
    // Builders leave constants lying about, which only distract.
    gangplank_lowering::transforms::cse::run_on(&mut module.ir, module.root);
    gangplank_lowering::transforms::dce::run_on(&mut module.ir, module.root);
    module
}

#[test]
fn architecture_follows_saxpy() {
    check("docs/internals/architecture.md", |argument| {
        let (symbols, pass) = argument.split_once(" after ").unwrap();
        let Module { ir, root } = saxpy_after(pass);
        let show = |symbol| {
            let named = ir.collect(root, |op| ir.symbol_name(op) == Some(symbol));
            print(&ir, *named.last().unwrap(), &PrintOptions::default())
        };
        format!(
            "```mlir\n{}\n```\n",
            symbols.split(' ').map(show).collect::<String>().trim_end()
        )
    });
}

#[test]
fn tutorial_shows_the_example_crate() {
    check("docs/guide/tutorial.md", |file| {
        let text =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        format!(
            "```{}\n{text}```\n",
            if file.ends_with(".rs") {
                "rust"
            } else {
                "mlir"
            }
        )
    });
}

/// How `target` gets the feature, judged by what its module declares.
fn support(feature: &features::Feature, target: &str, costs: &str) -> String {
    let source = Source::new("probe", feature.program(feature.element));
    let compiler = Compiler {
        source: &source,
        target: &Target::preset(target).unwrap(),
        numerics: Numerics::default(),
    };
    let Ok(program) = compiler.compile(&mut driver::read(&source).unwrap()) else {
        return "refused".into();
    };
    let code = gangplank_spirv_backend::disassemble(&program.kernels[0].variants[0].spirv);
    if feature
        .capability
        .is_some_and(|capability| code.contains(&format!("OpCapability {capability}\n")))
    {
        return "native".into();
    }
    let cost = costs
        .lines()
        .find_map(|row| row.strip_prefix(&format!("{}\t{target}\t", feature.name)));
    format!(
        "emulated, {}x",
        cost.expect("run `cargo bench -- emulation`")
    )
}

#[test]
fn targets_table_follows_the_presets() {
    let costs =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(features::COSTS_FILE))
            .unwrap();
    let row = |name: &str, cell: &dyn Fn(&str) -> String| {
        format!(
            "| {name} | {} |\n",
            Target::PRESETS
                .iter()
                .map(|target| cell(target))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let limit =
        |name, of: fn(Target) -> String| row(name, &|target| of(Target::preset(target).unwrap()));
    check("docs/reference/targets.md", |_| {
        let mut rows = vec![
            row("", &|target| format!("`{target}`")),
            row("---", &|_| "---".into()),
        ];
        rows.extend(
            features::FEATURES
                .iter()
                .map(|feature| row(feature.name, &|target| support(feature, target, &costs))),
        );
        rows.extend([
            limit("Through naga", |target| {
                if target.device.through_naga {
                    "yes"
                } else {
                    "no"
                }
                .into()
            }),
            limit("Buffers, before they are packed", |target| {
                target.device.max_storage_buffers.to_string()
            }),
            limit("Bytes of scalars, before they spill", |target| {
                target.device.max_immediate_bytes.to_string()
            }),
            limit("Blocks on an axis, before the grid is split", |target| {
                target.device.max_grid_size.to_string()
            }),
            limit("Threads in a block", |target| {
                format!(
                    "refused over {}",
                    target.env.limits.max_compute_workgroup_invocations
                )
            }),
            limit("Workgroup memory", |target| {
                format!(
                    "refused over {} KiB",
                    target.env.limits.max_compute_shared_memory_size >> 10
                )
            }),
            limit("One buffer", |target| {
                format!("refused over {} MiB", target.device.max_binding_bytes >> 20)
            }),
        ]);
        rows.concat()
    });
}
