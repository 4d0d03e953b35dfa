//! Mistakes get an error that names them, at their line.

use crate::*;

fn line_of_error(source: &Source) -> (usize, String) {
    let error = try_read(source, false)
        .err()
        .unwrap_or_else(|| panic!("accepted:\n{}", source.text()));
    (
        source
            .line_column(error.loc)
            .expect("the error has a place")
            .0,
        error.render(source),
    )
}

#[test]
fn common_mistakes_are_refused_at_their_line() {
    let table = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/invalid/lines.tsv"
    ))
    .unwrap();
    for source in sources("../tests/invalid") {
        let name = source.name().trim_end_matches(".mlir");
        let wanted = table
            .lines()
            .find_map(|row| row.strip_prefix(name)?.strip_prefix('\t'))
            .expect("the table has the file");
        let (line, message) = line_of_error(&source);
        assert!(
            wanted.split(',').any(|wanted| wanted == line.to_string()),
            "{message}"
        );
        assert!(
            message.contains(&format!("{name}.mlir:{line}:")),
            "{message}"
        );
    }
}

#[test]
fn each_faulty_line_is_refused_and_mlir_opt_agrees() {
    let file = &sources("tests/refused")[0];
    let lines: Vec<_> = file.text().lines().collect();
    let case = |line: &'_ str| {
        line.rsplit_once(" // ").and_then(|(code, comment)| {
            let (whose, wanted) = comment.split_once("error: ")?;
            Some((code.to_owned(), whose.is_empty(), wanted.to_owned()))
        })
    };
    let context: Vec<_> = lines
        .iter()
        .map(|&line| if case(line).is_some() { "" } else { line })
        .collect();
    read(&context.join("\n"));
    let mut shared = Vec::new();
    let mut wrong = Vec::new();
    for (index, (code, is_shared, wanted)) in lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((index, case(line)?)))
    {
        let text = [&context[..index], &[code.as_str()], &context[index + 1..]]
            .concat()
            .join("\n");
        let source = Source::new(file.name(), text.clone());
        match try_read(&source, false)
            .err()
            .map(|error| error.render(&source))
        {
            Some(message)
                if message.contains(&wanted) && message.contains(&format!(":{}:", index + 1)) => {}
            found => wrong.push(format!("{code}\n{}", found.unwrap_or("accepted".into()))),
        }
        shared.extend(is_shared.then_some((code, text)));
    }
    let texts: Vec<_> = shared.iter().map(|case| case.1.as_str()).collect();
    let (printed, errors) = mlir_opt(&texts.join("\n// -----\n"), &["--split-input-file"]);
    assert_eq!(
        printed.split("// -----").count(),
        shared.len(),
        "{:?}",
        errors.lines().rev().take(50).collect::<Vec<_>>()
    );
    let accepted = shared
        .iter()
        .zip(printed.split("// -----"))
        .filter(|(_, printed)| !printed.trim().is_empty());
    wrong.extend(accepted.map(|(case, _)| format!("{}\naccepted by mlir-opt", case.0)));
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_diagnostic_shows_the_place_the_line_the_cause_and_the_fix() {
    let wanted = "\
error: custom op 'arith.multf' is unknown
 --> text.mlir:2:6
  |
2 | %y = arith.multf %x, %x : f32
  |      ^^^^^^^^^^^
  |
help: did you mean 'arith.mulf'?";
    assert_eq!(
        refusal("%x = arith.constant 1.0 : f32\n%y = arith.multf %x, %x : f32"),
        wanted
    );
}

#[test]
fn bytecode_is_refused_with_the_way_to_convert_it() {
    let error = gangplank_frontend::parse::refuse_bytecode(b"ML\xefR\x0d").unwrap_err();
    assert!(
        error
            .render(&Source::new("a.mlirbc", ""))
            .contains("mlir-opt")
    );
}

/// Whether every path from block 0 to `to` passes `through`.
fn dominates(edges: &[[usize; 2]], through: usize, to: usize) -> bool {
    let mut reached = vec![false; edges.len()];
    let mut pending = vec![0];
    while let Some(block) = pending.pop() {
        if block != through && !std::mem::replace(&mut reached[block], true) {
            pending.extend(edges[block]);
        }
    }
    !reached[to]
}

#[test]
fn dominance_follows_its_definition_in_any_graph() {
    let mut random = Random(2);
    for _ in 0..1500 {
        let len = 2 + random.below(9);
        let edges: Vec<_> = (0..len)
            .map(|_| [(); 2].map(|()| 1 + random.below(len - 1)))
            .collect();
        let definer = random.below(len);
        let user = random.below(len);
        let mut text = String::from("func.func @f() {\n");
        for (block, [a, b]) in edges.iter().enumerate() {
            text += &format!("^b{block}: %c{block} = arith.constant true\n");
            text += &format!(
                "cf.cond_br %c{}, ^b{a}, ^b{b}\n",
                if block == user { definer } else { block }
            );
        }
        let accepted = try_read(&Source::new("graph.mlir", text.clone() + "}"), false).is_ok();
        assert_eq!(accepted, dominates(&edges, definer, user), "{text}");
    }
}
