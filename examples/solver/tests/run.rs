#[test]
fn it_prints_what_python_and_c_do() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_gangplank-solver"))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(stdout, include_str!("../solver.expected"), "{stderr}");
}
