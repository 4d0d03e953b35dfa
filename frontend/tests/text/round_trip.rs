//! What is read is printed back, in both syntaxes, without a change of meaning.

use std::collections::BTreeSet;

use gangplank_frontend::dialects::Dialect;
use gangplank_frontend::print::print_with_source;
use gangplank_frontend::{Attr, OpKind, Type};

use crate::*;

type Print = fn(&Module) -> String;

/// `mlir-opt`'s generic form of each text.
fn meanings<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let joined = texts.collect::<Vec<_>>().join("\n// -----\n");
    let (printed, errors) = mlir_opt(&joined, &["--split-input-file", "--mlir-print-op-generic"]);
    assert_eq!(errors, "");
    printed
}

#[test]
fn mlir_opt_reads_the_same_from_what_we_print() {
    let mut files = sources("tests/syntax");
    files.extend(sources("../tests/programs"));
    let newer = ["par_dim", "compute_region", "subui_extended", "gangplank."];
    files.retain(|file| !newer.iter().any(|newer| file.text().contains(newer)));
    let wanted = meanings(files.iter().map(Source::text));
    let modules: Vec<_> = files.iter().map(|file| read(file.text())).collect();
    let from_generic: Vec<_> = wanted.split("// -----").map(read).collect();
    let ways: [(_, _, Print); 3] = [
        ("custom", &modules, custom),
        ("generic", &modules, generic),
        ("custom, from generic", &from_generic, custom),
    ];
    for (way, modules, print) in ways {
        let printed: Vec<_> = modules.iter().map(print).collect();
        assert_same_text(&meanings(printed.iter().map(String::as_str)), &wanted, way);
    }
}

#[test]
fn we_read_the_same_from_what_we_print() {
    for file in ["tests", "tests/syntax", "../tests/programs"]
        .into_iter()
        .flat_map(sources)
    {
        let module = read(file.text());
        let wanted = generic(&module);
        assert_same_text(&generic(&read(&wanted)), &wanted, file.name());
        assert_same_text(&generic(&read(&custom(&module))), &wanted, file.name());
    }
}

#[test]
fn the_syntax_files_use_every_op() {
    let mut unused: BTreeSet<_> = OpKind::all()
        .filter(|kind| kind.dialect() != Dialect::Spirv && !kind.dialect().is_for_fortran())
        .collect();
    for file in ["tests", "tests/syntax"].into_iter().flat_map(sources) {
        let Module { ir, root } = read(file.text());
        ir.walk(root, &mut |op| _ = unused.remove(&ir.kind(op)));
    }
    assert!(
        unused.is_empty(),
        "add these to a file in tests/syntax, or to tests/newer.mlir: {unused:?}"
    );
}

#[test]
fn a_kernel_is_laid_out_and_named_as_mlir_opt_does() {
    let text = "func.func @f(%m: memref<?xf32>, %x: f32) -> f32 {
        %zero = arith.constant 0 : index
        %again = arith.constant 0 : index
        %n = memref.dim %m, %zero : memref<?xf32>
        %sum = scf.for %i = %again to %n step %n iter_args(%partial = %x) -> f32 {
          %half = arith.constant 0.5 : f32
          %next = arith.addf %partial, %half fastmath<reassoc> : f32
          scf.yield %next : f32
        }
        return %sum : f32
      }";
    assert_eq!(
        custom(&read(text)).trim_end(),
        mlir_opt(text, &[]).0.trim_end()
    );
}

#[test]
fn floats_read_back_to_the_same_bits_and_print_as_mlir_prints_them() {
    let mut random = Random(1);
    let mut numbers = Vec::new();
    for ty in [Type::F16, Type::BF16, Type::F32, Type::F64] {
        let kind = ty.as_float().unwrap();
        for _ in 0..300 {
            let bits = (0..4).fold(0, |bits, _| bits << 16 | random.below(1 << 16) as u64)
                >> (64 - kind.bits());
            let short = random.below(100_000) as f64 / 10f64.powi(random.below(9) as i32);
            numbers.extend([Attr::Scalar(bits, ty), Attr::Scalar(kind.encode(short), ty)]);
        }
    }
    let text: String = numbers
        .iter()
        .map(|number| format!("  \"other.op\"() {{x = {number}}} : () -> ()\n"))
        .collect();
    let Module { ir, root } = read(&text);
    assert!(
        ir.children(root)
            .map(|op| ir.attr(op, "x").unwrap())
            .eq(&numbers)
    );
    assert_same_text(
        mlir_opt(&text, &[]).0.trim_end(),
        &format!("module {{\n{text}}}"),
        "floats",
    );
}

#[test]
fn locations_are_kept_with_their_aliases() {
    let text = "#file = loc(\"a.c\":1:2)
        func.func @f(%x: i32 loc(#file)) {
          %y = arith.addi %x, %x : i32 loc(#call)
          return
        } loc(fused[#file, \"name\"])
        #call = loc(callsite(#file at \"b.c\":3:4))";
    let source = Source::new("<stdin>", text);
    let module = read(text);
    let options = PrintOptions {
        debug_info: true,
        ..PrintOptions::default()
    };
    let printed = print_with_source(&module.ir, module.root, &options, &source);
    let inside = |text| {
        let printed = mlir_opt(
            text,
            &["--mlir-print-debuginfo", "--mlir-print-local-scope"],
        )
        .0;
        printed
            .lines()
            .filter(|line| line.starts_with(' '))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    assert_eq!(inside(&printed).len(), 4, "{printed}");
    assert_eq!(inside(&printed), inside(text));
    assert!(!custom(&module).contains("loc("));
}

#[test]
fn files_are_read_as_people_save_them() {
    let plain =
        "// Größe\nfunc.func @\"größe\"(%x: i1) {\n  cf.assert %x, \"≠\" // é\n  return\n}\n";
    let saved = format!(
        "\u{feff}{}",
        plain.trim_end().replace('\n', "\r\n").replace("  ", "\t")
    );
    assert_eq!(custom(&read(&saved)), custom(&read(plain)));
    assert!(refusal(&saved.replace("return", "/* é */ return")).contains("text.mlir:4:2"));
    assert!(refusal(&saved.replace("\"≠\"", "\"≠\" ≠")).contains("text.mlir:3:20"));
    assert_eq!(custom(&read("")), "module {\n}\n");
}

#[test]
fn older_spellings_are_read() {
    let old = "func @f() \n func @g() { %m = \"memref.alloc\"() {operand_segment_sizes = array<i32: 0, 0>} : () -> memref<f32> return }";
    let new =
        "func.func private @f() \n func.func @g() { %m = memref.alloc() : memref<f32> return }";
    assert_eq!(custom(&read(old)), custom(&read(new)));
    assert!(
        custom(&read(
            "%x = arith.constant 1.0 : f32 %y = arith.maxf %x, %x : f32"
        ))
        .contains("arith.maximumf")
    );

    let printed = |body| {
        custom(&read(&format!(
            "func.func @f(%v: vector<3xf32>, %i: index) {{ {body} return }}"
        )))
    };
    let old = r#"%x = vector.extractelement %v[%i : index] : vector<3xf32>
                 gpu.printf "%f at %d" %x, %i : f32, index gpu.printf "done"
                 %w = vector.insertelement %x, %v[%i : index] : vector<3xf32>"#;
    let new = r#"%x = vector.extract %v[%i] : f32 from vector<3xf32>
                 gpu.printf "%f at %d", %x, %i : f32, index gpu.printf "done"
                 %w = vector.insert %x, %v[%i] : f32 into vector<3xf32>"#;
    assert_eq!(printed(old), printed(new));
}

#[test]
fn resources_may_follow_an_op_that_could_take_a_dictionary() {
    let resources = "{-# dialect_resources: {builtin: {blob: \"0x0400000001000000\"}} #-}";
    let module = read(&format!(
        "memref.global @g : memref<1xi32> = dense_resource<blob>\n{resources}"
    ));
    assert!(custom(&module).contains(resources));
}
