//! `--help`, and shell completions.

use std::process::Command;

use crate::npy::floats;
use crate::support::output;
use crate::{Folder, SAXPY_TEXT};

#[test]
fn the_examples_in_the_help_work() {
    // The example's own million elements would only make this slow.
    let saxpy = str::from_utf8(SAXPY_TEXT)
        .unwrap()
        .replace("1000000", "100");
    let data = floats("(3,)", &[1.0, 2.0, 3.0]);
    let folder = Folder::with(&[
        ("saxpy.mlir", saxpy.as_bytes()),
        (
            "scale.mlir",
            include_bytes!("../../examples/kernels/scale.mlir"),
        ),
        (
            "scale.wgsl",
            include_bytes!("../../examples/kernels/scale.wgsl"),
        ),
        ("x.npy", &data),
        ("y.npy", &data),
    ]);
    folder.prints("compile saxpy.mlir --target webgpu -o app.gpk");
    for command in ["run", "compile", "inspect", "opt"] {
        let help = folder.prints(&format!("{command} --help"));
        let examples: Vec<&str> = help
            .lines()
            .filter_map(|line| line.strip_prefix("  gangplank "))
            .collect();
        assert!(examples.len() >= 2, "{help}");
        for example in examples {
            let run = crate::support::outcome(&mut folder.command(example));
            assert_eq!(run.status, Some(0), "{example}\n{}", run.stderr);
        }
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let folder = Folder::with(&[]);
    std::fs::write(folder.path("script"), folder.prints("completions bash")).unwrap();
    let complete = |words: &str| {
        let script = format!(
            "source ./script; COMP_WORDS=(gangplank {words}); \
             COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _gangplank gangplank ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        output(
            Command::new("bash")
                .current_dir(&folder.0)
                .args(["-c", &script]),
        )
        .unwrap()
    };
    assert_eq!(
        [complete("ben"), complete("run --prof")],
        ["bench\n", "--profile\n"]
    );
    assert!(
        folder
            .prints("completions zsh")
            .starts_with("#compdef gangplank")
    );
}
