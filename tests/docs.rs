//! Keeps what the docs show of the product current. `GANGPLANK_BLESS=1 cargo test --test docs`
//! rewrites it.

#[path = "../benches/support/features.rs"]
mod features;
#[expect(dead_code, unused_imports, reason = "only the benchmarks measure")]
#[path = "../benches/figures/mod.rs"]
mod figures;

use std::path::Path;

use gangplank::driver::{self, Compiler, Numerics};
use gangplank_abi::{Operand, Target};
use gangplank_frontend::dialects::gangplank::{CHECKS, WORK};
use gangplank_frontend::{Module, PrintOptions, Source, print};
use gangplank_lowering::manager::RunOptions;
use gangplank_lowering::pipeline;
use regex_lite::Regex;

use self::figures::{Figures, Goal, Row, Table, Unit, pages};

/// Checks each part of a page between `<!-- generated: ARGUMENT -->` and `<!-- end -->`.
fn check(page: &str, generate: impl Fn(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let written = std::fs::read_to_string(&path).unwrap();
    check_file(&path, &pages::regenerate(&written, generate));
}

fn check_file(path: &Path, current: &str) {
    if std::env::var_os("GANGPLANK_BLESS").is_some() {
        std::fs::write(path, current).unwrap();
    } else {
        assert!(
            std::fs::read_to_string(path).unwrap() == current,
            "{} is out of date; run `GANGPLANK_BLESS=1 cargo test --test docs`",
            path.display()
        );
    }
}

#[test]
fn figures_are_the_recorded_ones() {
    for (path, current) in pages::all(&Figures::recorded()) {
        check_file(&path, &current);
    }
}

/// What the page on performance says of regressions and goals.
#[test]
fn figures_regress_only_past_their_margin() {
    let figures = |conditions: &str, unit, ours| {
        let rows = vec![Row::new("work", unit, [ours, 1.0]).with_goal(Goal::AtMost(1.0))];
        let conditions = conditions.to_owned();
        Figures([("table".into(), Table { conditions, rows })].into())
    };
    // The counts are of regressions, goals not met, wrong results and figures with no record.
    for (conditions, unit, ours, counts) in [
        ("here", Unit::Seconds, 0.5, [0, 0, 0, 0]),
        ("here", Unit::Seconds, 2.4, [0, 1, 0, 0]),
        ("here", Unit::Seconds, 2.6, [1, 1, 0, 0]),
        ("here", Unit::Bandwidth, 0.5, [1, 0, 0, 0]),
        ("here", Unit::Seconds, f64::NAN, [0, 0, 1, 0]),
        ("elsewhere", Unit::Seconds, 2.6, [0, 1, 0, 1]),
    ] {
        let verdict = figures(conditions, unit, ours).judge(&figures("here", unit, 2.0));
        let found = [
            verdict.regressions.len(),
            verdict.unmet_goals.len(),
            verdict.wrong.len(),
            verdict.unrecorded,
        ];
        assert_eq!(found, counts, "{ours} {conditions}");
    }
}

/// A program that the manual follows through the compiler.
struct Example {
    source: Source,
    target: Target,
}

impl Example {
    /// `name` is a width and a function, as in `scalar sum` or `wide saxpy`.
    fn new(name: &str) -> Self {
        let (width, function) = name.split_once(' ').unwrap();
        let text = match function {
            "saxpy" => include_str!("../examples/saxpy.mlir"),
            "sum" => include_str!("../examples/rust/src/kernels.mlir"),
            _ => panic!("there is no example `{function}`"),
        };
        let mut target = Target::vulkan_1_1();
        if width == "scalar" {
            target.device.max_vector_op_width = 32;
        } else {
            // Such a target gets no version for large launches, and so is the shorter to read.
            target.device.through_naga = true;
        }
        Self {
            source: Source::new("example.mlir", text),
            target,
        }
    }

    /// The ops with these symbols, after the last run of `pass`.
    fn listing(&self, symbols: &str, pass: &str) -> String {
        let mut module = driver::read(&self.source).unwrap();
        let steps: Vec<_> = pipeline::host(Numerics::default())
            .then(pipeline::kernel(Numerics::default()))
            .steps()
            // Unrolling would only lengthen the listings.
            .filter(|step| step.to_string() != "batch-loads")
            .collect();
        let last = steps
            .iter()
            .rposition(|step| step.to_string().split('{').next() == Some(pass))
            .unwrap();
        for step in &steps[..=last] {
            step.run(&mut module, &RunOptions::new(&self.target))
                .unwrap();
        }
        let Module { mut ir, root } = module;
        // Builders leave constants lying about, which only distract.
        gangplank_lowering::transforms::cse::run_on(&mut ir, root);
        gangplank_lowering::transforms::dce::run_on(&mut ir, root);

        let mut text = String::new();
        for symbol in symbols.split(' ') {
            let named = ir.collect(root, |op| ir.symbol_name(op) == Some(symbol));
            let op = *named.last().unwrap();
            // The plan shows the checks more legibly.
            ir.remove_attr(op, CHECKS);
            ir.remove_attr(op, WORK);
            text += &print(&ir, op, &PrintOptions::default());
        }
        format!("```mlir\n{}\n```\n", text.trim_end())
    }

    /// The launch plan of the first offload.
    fn plan(&self) -> String {
        let compiler = Compiler {
            source: &self.source,
            target: &self.target,
            numerics: Numerics::default(),
        };
        let mut module = driver::read(&self.source).unwrap();
        let program = compiler.compile(&mut module).unwrap();
        let offload = &program.offloads[0];
        let mut text = String::new();
        for check in &offload.checks {
            text += &format!(
                "check, if {}:\n  {} <= {} < {}\n",
                check.applies, check.first, check.index, check.end
            );
        }
        for dispatch in &offload.dispatches {
            let kernel = &program.kernels[dispatch.kernel as usize];
            text += &format!("dispatch {}:\n", kernel.name);
            for (name, [x, y, z]) in [("grid", &dispatch.grid), ("block", &dispatch.block)] {
                text += &format!("  {name}: {x}, {y}, {z}\n");
            }
            for (number, operand) in dispatch.operands.iter().enumerate() {
                let value = match operand {
                    Operand::Scalar(expr) => expr.to_string(),
                    Operand::Buffer(argument) => format!("the buffer of argument {argument}"),
                    Operand::Scratch(scratch) => format!("scratch buffer {scratch}"),
                };
                text += &format!("  operand {number}: {value}\n");
            }
        }
        format!("```text\n{text}```\n")
    }
}

/// `argument` is `EXAMPLE: plan` or `EXAMPLE: SYMBOL... after PASS`.
fn show_example(argument: &str) -> String {
    let (name, wanted) = argument.split_once(": ").unwrap();
    let example = Example::new(name);
    if wanted == "plan" {
        return example.plan();
    }
    let (symbols, pass) = wanted.split_once(" after ").unwrap();
    example.listing(symbols, pass)
}

#[test]
fn tour_follows_saxpy() {
    check("docs/internals/tour.md", show_example);
}

#[test]
fn reductions_follow_a_sum() {
    check("docs/internals/reductions.md", show_example);
}

/// A link's file must exist. Where a link to Rust code shows a name, the file must hold that name.
#[test]
fn links_lead_to_what_they_name() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let link = Regex::new(r"\[([^\[\]]*)\]\(([^)#:\s]+)[)#]").unwrap();
    let rust_name = Regex::new(r"^`(?:\w+::)*(\w+)`$").unwrap();
    let mut broken = Vec::new();
    for folder in ["", "docs", "docs/guide", "docs/reference", "docs/internals"] {
        let folder = root.join(folder);
        for entry in std::fs::read_dir(&folder).unwrap() {
            let page = entry.unwrap().path();
            if page.extension().is_none_or(|extension| extension != "md") {
                continue;
            }
            for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
                let file = folder.join(&found[2]);
                let mut is_sound = file.exists();
                if is_sound
                    && found[2].ends_with(".rs")
                    && let Some(name) = rust_name.captures(&found[1])
                {
                    let definition = format!(r"\b(fn|struct|enum|trait) {}\b", &name[1]);
                    let code = std::fs::read_to_string(&file).unwrap();
                    is_sound = Regex::new(&definition).unwrap().is_match(&code);
                }
                if !is_sound {
                    broken.push(format!("{}: {}", page.display(), &found[0]));
                }
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn tutorial_shows_the_example_crate() {
    check("docs/guide/tutorial.md", |file| {
        let text =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        let language = match file.rsplit('.').next().unwrap() {
            "rs" => "rust",
            "py" => "python",
            other => other,
        };
        format!("```{language}\n{text}```\n")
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
                format!("paged over {} MiB", target.device.max_binding_bytes >> 20)
            }),
        ]);
        rows.concat()
    });
}
