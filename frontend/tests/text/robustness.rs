//! No input panics, overflows the stack or runs away.

use gangplank_frontend::parse::MAX_NESTING;

use crate::*;

/// Whatever is accepted can be printed and read again.
fn survives(text: &str) {
    let outcome = std::panic::catch_unwind(|| {
        let source = Source::new("mangled.mlir", text);
        match try_read(&source, true) {
            Ok(module) => drop((read(&custom(&module)), read(&generic(&module)))),
            Err(error) => assert!(error.render(&source).contains("mangled.mlir")),
        }
    });
    assert!(outcome.is_ok(), "on this input:\n{text}");
}

/// Words, and each other character alone.
fn tokens(line: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || "%^@_.".contains(c);
    let mut starts: Vec<_> = line
        .char_indices()
        .filter(|&(at, c)| !is_word(c) || !line[..at].ends_with(is_word))
        .map(|start| start.0)
        .collect();
    starts.push(line.len());
    starts
        .windows(2)
        .map(|pair| &line[pair[0]..pair[1]])
        .collect()
}

/// One small change to one line: a token is dropped, repeated, or replaced by one of its kind or by
/// an extreme.
fn mangle(text: &str, random: &mut Random) -> String {
    const EXTREMES: [&str; 10] = [
        "0",
        "-1",
        "9223372036854775807",
        "-9223372036854775808",
        "?",
        "index",
        "é",
        "{}",
        "[]",
        "\"",
    ];
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    let index = random.below(lines.len());
    let other = random.below(lines.len());
    let mut line = tokens(&lines[index]);
    let donors = tokens(&lines[other]);
    if line.is_empty() || random.below(8) == 0 {
        lines[index] = if random.below(2) == 0 {
            String::new()
        } else {
            lines[other].clone()
        };
        return lines.join("\n");
    }
    let at = random.below(line.len());
    let alike = |token: &&&str| token.as_bytes()[0] >> 4 == line[at].as_bytes()[0] >> 4;
    let kin: Vec<_> = line.iter().chain(&donors).filter(alike).copied().collect();
    let stretch = at..line.len().min(at + 1 + random.below(4));
    match random.below(6) {
        0 => drop(line.drain(stretch)),
        1 => drop(line.splice(at..at, line[stretch].to_vec())),
        2 => line[at] = EXTREMES[random.below(EXTREMES.len())],
        _ => line[at] = kin[random.below(kin.len())],
    }
    lines[index] = line.concat();
    lines.join("\n")
}

/// `MUTATIONS` sets how many are tried for each file.
#[test]
fn mangled_and_truncated_input_never_panics() {
    let count = std::env::var("MUTATIONS").map_or(30, |count| count.parse().unwrap());
    let mut random = Random(count);
    for file in ["tests", "tests/syntax"].into_iter().flat_map(sources) {
        for text in [file.text(), &generic(&read(file.text()))] {
            for _ in 0..count {
                survives(&mangle(text, &mut random));
            }
            for _ in 0..count / 4 {
                survives(&text[..text.floor_char_boundary(random.below(text.len()))]);
            }
        }
    }
}

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inside.into(), close.repeat(depth)].concat()
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_beyond() {
    let attribute = |value: String| format!("module attributes {{a = {value}}} {{}}");
    let shapes: [&dyn Fn(usize) -> String; 8] = [
        &|depth| nest("module {", "", "}", depth),
        &|depth| {
            format!(
                "func.func @f(%c: i1) {{ {} return }}",
                nest("scf.if %c {", "", "}", depth)
            )
        },
        &|depth| {
            format!(
                "func.func @f() {{ {} return }}",
                nest("omp.parallel {", "", " omp.terminator }", depth)
            )
        },
        &|depth| nest("\"other.op\"() ({", "", "}) : () -> ()", depth),
        &|depth| attribute(nest("[", "", "]", depth)),
        &|depth| attribute(nest("tuple<", "i32", ">", depth)),
        &|depth| attribute(nest("#dlti.map<i1 = ", "1", ">", depth)),
        &|depth| {
            attribute(format!(
                "affine_map<(i) -> ({})>",
                nest("(", "i", ")", depth)
            ))
        },
    ];
    for shape in shapes {
        read(&generic(&read(&custom(&read(&shape(MAX_NESTING - 5))))));
        assert!(refusal(&shape(100_000)).contains("limit"));
    }
}

#[test]
fn aliases_cannot_get_around_the_limits() {
    let chain = |uses: &str, len| {
        (1..len).fold("#a0 = 1\n".to_owned(), |text, n| {
            text + &format!("#a{n} = {}\n", uses.replace('@', &format!("#a{}", n - 1)))
        })
    };
    assert!(refusal(&chain("[@]", 1000)).contains("nests deeper"));
    assert!(refusal(&chain("[@, @]", 100)).contains("stand for more"));
    assert!(
        refusal(&(chain("[@, @]", 20) + &"module attributes {a = #a19} {}".repeat(100)))
            .contains("stand for more")
    );
    read(&chain("@", 1000));
    let sum = format!("#sum = affine_map<(i) -> (i{})>", " + i".repeat(100_000));
    assert!(refusal(&sum).contains("limit"));
}

#[test]
fn long_chains_of_blocks_and_forward_references_need_no_stack() {
    let len = 20_000;
    let blocks = (1..len).rev().map(|n| {
        format!(
            "^b{n}: %v{n} = arith.addi %v{0}, %v{0} : i32 cf.br ^b{1}\n",
            n - 1,
            n + 1
        )
    });
    let module = read(&format!(
        "func.func @f(%v0: i32) {{ cf.br ^b1 ^b{len}: return {} }}",
        blocks.collect::<String>()
    ));
    assert_eq!(custom(&module).matches("arith.addi").count(), len - 1);
}
