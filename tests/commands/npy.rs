//! `.npy` files. Those here are built as `numpy.lib.format` describes, and as `numpy.save` writes
//! them.

use crate::Folder;

/// A file of format version 1.
pub fn file(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}")
    );
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

pub fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    file("<f4", false, shape, bytemuck::cast_slice(values))
}

/// A file's header without its spaces and optional commas, and its data.
pub fn contents(file: &[u8]) -> (String, &[u8]) {
    assert!(file.starts_with(b"\x93NUMPY\x01\x00"));
    let (header, data) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
    (
        String::from_utf8_lossy(header)
            .replace([' ', '\n'], "")
            .replace(",)", ")"),
        data,
    )
}

/// A folder where `echo.mlir` returns its one argument.
fn echo(ty: &str, input: &[u8]) -> Folder {
    let program = format!("func.func @f(%x: {ty}) -> {ty} {{ return %x : {ty} }}");
    Folder::with(&[("echo.mlir", program.as_bytes()), ("x.npy", input)])
}

const ECHO: &str = "run echo.mlir --device cpu --entry f --input x.npy";

#[test]
fn every_type_of_number_is_read_in_both_byte_orders_and_written() {
    let cases: [(&str, &str, usize, &[u8], &str); 14] = [
        ("i1", "b1", 1, &[1], "true"),
        ("i8", "i1", 1, &[0xfe], "-2"),
        ("ui8", "u1", 1, &[0xfe], "254"),
        ("i16", "i2", 2, &(-300i16).to_le_bytes(), "-300"),
        ("ui16", "u2", 2, &65000u16.to_le_bytes(), "65000"),
        ("si32", "i4", 4, &(-70000i32).to_le_bytes(), "-70000"),
        (
            "ui32",
            "u4",
            4,
            &4_000_000_000u32.to_le_bytes(),
            "4000000000",
        ),
        (
            "index",
            "i8",
            8,
            &(-1i64 << 40).to_le_bytes(),
            "-1099511627776",
        ),
        (
            "ui64",
            "u8",
            8,
            &(u64::MAX - 1).to_le_bytes(),
            "18446744073709551614",
        ),
        ("f16", "f2", 2, &[0x00, 0x3e], "1.5"),
        ("f32", "f4", 4, &0.1f32.to_le_bytes(), "0.1"),
        ("f64", "f8", 8, &1e300f64.to_le_bytes(), "1e300"),
        (
            "complex<f32>",
            "c8",
            4,
            bytemuck::cast_slice(&[1f32, -2.0]),
            "1.0-2.0j",
        ),
        (
            "complex<f64>",
            "c16",
            8,
            bytemuck::cast_slice(&[0.1f64, 2.0]),
            "0.1+2.0j",
        ),
    ];
    for (element, code, part, little, text) in cases {
        let big: Vec<u8> = little
            .chunks(part)
            .flat_map(|part| part.iter().rev().copied())
            .collect();
        let [as_little, as_big] =
            ['<', '>'].map(|order| format!("{}{code}", if part == 1 { '|' } else { order }));
        let plain = file(&as_little, false, "(1,)", little);
        for input in [&plain, &file(&as_big, false, "(1,)", &big)] {
            let folder = echo(&format!("memref<?x{element}>"), input);
            let printed =
                folder.prints(&format!("{ECHO} --output result0=y.npy --output result0=-"));
            assert_eq!(printed, format!("[{text}]\n"));
            assert_eq!(
                contents(&folder.read("y.npy")),
                contents(&plain),
                "{element}"
            );
        }
    }
}

#[test]
fn shapes_and_orders() {
    let counting: Vec<u8> = (0..12).collect();
    let header = "{'descr': '|i1', 'fortran_order': False, 'shape': (2,), }\n";
    let version = |major: u8| {
        [
            b"\x93NUMPY",
            &[major, 0, header.len() as u8, 0, 0, 0],
            header.as_bytes(),
            &[7, 8],
        ]
        .concat()
    };
    let cases = [
        (
            "memref<2x?x2xi8>",
            file("|i1", true, "(2, 3, 2)", &counting),
            "[[[0, 6], [2, 8], [4, 10]], [[1, 7], [3, 9], [5, 11]]]",
        ),
        (
            "memref<*xi8>",
            file("|i1", false, "(2, 2)", &counting[..4]),
            "[[0, 1], [2, 3]]",
        ),
        (
            "memref<?xvector<2xi8>>",
            file("|i1", true, "(2, 2)", &counting[..4]),
            "[[0, 2], [1, 3]]",
        ),
        (
            "vector<3xi8>",
            file("|u1", false, "(3,)", &[1, 2, 255]),
            "[1, 2, -1]",
        ),
        ("memref<f32>", floats("()", &[2.5]), "2.5"),
        ("f32", floats("()", &[2.5]), "2.5"),
        (
            "memref<?xbf16>",
            file("<V2", false, "(1,)", &[0xc0, 0x3f]),
            "[1.5]",
        ),
        ("memref<?xi8>", version(2), "[7, 8]"),
        ("memref<?xi8>", version(3), "[7, 8]"),
    ];
    for (ty, input, text) in cases {
        assert_eq!(echo(ty, &input).prints(ECHO), format!("{text}\n"), "{ty}");
    }
    for (ty, input) in [
        ("memref<?x?x3xf32>", floats("(2, 0, 3)", &[])),
        ("f32", floats("()", &[2.5])),
    ] {
        let folder = echo(ty, &input);
        folder.prints(&format!("{ECHO} --output y.npy"));
        assert_eq!(contents(&folder.read("y.npy")), contents(&input));
    }
}

#[test]
fn a_wrong_file_is_refused_with_its_cause() {
    let good = floats("(2, 3)", &[0.0; 6]);
    let cases: [(&[u8], &[&str]); 10] = [
        (&floats("(3, 2)", &[0.0; 6]), &["(3, 2)", "(?, 3)"]),
        (
            &file("<f8", false, "(1, 3)", &[0; 24]),
            &[
                "float64 of shape (1, 3)",
                "float32 of shape (?, 3)",
                "astype",
            ],
        ),
        (&file("<f16", false, "(1, 3)", &[0; 48]), &["float128"]),
        (
            &file("|O", false, "(1, 3)", b"pickle"),
            &["not a type of number"],
        ),
        (&good[..good.len() - 1], &["cut short", "24", "23"]),
        (&good[..40], &["cut short"]),
        (&good.repeat(2), &["more than one array"]),
        (&floats("(4611686018427387904, 12)", &[]), &["too large"]),
        (b"PK\x03\x04", &["savez"]),
        (b"1,2,3\n", &["not a .npy file"]),
    ];
    for (input, causes) in cases {
        let folder = echo("memref<?x3xf32>", input);
        let named = ["x.npy", "argument 0 of `@f`", "echo.mlir:1:"];
        folder.refuses(
            &format!("{ECHO} --output y.npy"),
            1,
            &[causes, &named].concat(),
        );
        assert!(!folder.path("y.npy").exists());
    }
}
