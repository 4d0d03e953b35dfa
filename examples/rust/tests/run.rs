#[test]
fn it_prints_the_sum() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_gangplank-example"))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(
        stdout, "y starts with [0.0, 2.0, 4.0], and sums to 999000\n",
        "{stderr}"
    );
}
