//! `--entry`, `--input` and `--output`, for functions and bare kernels.

use crate::npy::{contents, floats};
use crate::{Folder, SAXPY_TEXT};

const SCALE: &[u8] = include_bytes!("../../examples/kernels/scale.mlir");

#[test]
fn saxpy_runs_on_files_and_numbers() {
    let x = floats("(5,)", &[1.0, 2.0, 3.0, 4.0, 5.0]);
    let y = floats("(5,)", &[10.0; 5]);
    let folder = Folder::with(&[("saxpy.mlir", SAXPY_TEXT), ("x.npy", &x), ("y.npy", &y)]);
    for device in ["cpu", "vulkan"] {
        let run = format!("run saxpy.mlir --device {device} --entry saxpy");
        assert_eq!(
            folder.prints(&format!(
                "{run} --input -2.5 --input x.npy --input y.npy --output out.npy"
            )),
            ""
        );
        assert_eq!(
            contents(&folder.read("out.npy")),
            contents(&floats("(5,)", &[7.5, 5.0, 2.5, 0.0, -2.5]))
        );
        assert_eq!(
            folder.prints(&format!(
                "{run} --input arg2=0:0 --input 2 --input 0:0 --output -"
            )),
            "[]\n"
        );
    }
    assert_eq!(folder.read("y.npy"), y);
}

#[test]
fn numbers_on_the_command_line_are_exact_or_refused() {
    let echo = |ty: &str| {
        Folder::with(&[(
            "f.mlir",
            format!("func.func @f(%x: {ty}) -> {ty} {{ return %x : {ty} }}").as_bytes(),
        )])
    };
    let run = |input: &str| format!("run f.mlir --device cpu --entry @f --input {input}");
    let read = [
        ("i64", "9007199254740993", "9007199254740993"),
        ("i8", "0xff", "-1"),
        ("i1", "true", "true"),
        ("f32", "-inf", "-inf"),
        // Just over a tie, which a double can't tell from the tie.
        ("f32", "16777217.000000000001", "16777218.0"),
        ("complex<f32>", "1-2j", "1.0-2.0j"),
        (
            "memref<?x?xf16>",
            "2x2:1,2,3,4.5",
            "[[1.0, 2.0], [3.0, 4.5]]",
        ),
        (
            "memref<?x2xi32, strided<[1, ?], offset: 3>>",
            "3x2:1,2,3,4,5,6",
            "[[1, 2], [3, 4], [5, 6]]",
        ),
    ];
    for (ty, input, printed) in read {
        assert_eq!(echo(ty).prints(&run(input)), format!("{printed}\n"), "{ty}");
    }
    let refused = [
        ("i8", "256", "256 is not a value of int8"),
        ("ui8", "-1", "-1 is not a value of uint8"),
        ("i32", "2.5", "2.5 is not a value of int32"),
        ("f16", "70000", "70000 is not a value of float16"),
        ("f32", "2,5", "shape (2,)"),
        ("f32", "2.5f", "neither numbers nor a file"),
        ("memref<?xf32>", "1024", "SHAPE:VALUE"),
        ("memref<?xf32>", "3:1,2", "takes 3 numbers"),
        ("memref<?x?xf32>", "99999999x99999999:0", "over the limit"),
        (
            "memref<2xf32, strided<[0]>>",
            "1,2",
            "several elements in one place",
        ),
        ("i7", "1", "numpy lacks"),
    ];
    for (ty, input, cause) in refused {
        echo(ty).refuses(&run(input), 1, &["argument 0", cause]);
    }
}

/// Each argument is used in another way, and only the odd ones are stored to.
const USES: &[u8] = br#"
    module attributes {gpu.container_module} {
      func.func private @printMemrefF32(memref<*xf32>)
      func.func @second(%a: memref<2xf32>, %b: memref<2xf32>) -> memref<2xf32> {
        return %b : memref<2xf32>
      }
      gpu.module @kernels {
        gpu.func @copy(%from: memref<2xf32>, %to: memref<2xf32>) kernel {
          %i = gpu.thread_id x
          %x = memref.load %from[%i] : memref<2xf32>
          memref.store %x, %to[%i] : memref<2xf32>
          gpu.return
        }
      }
      func.func @f(%0: memref<2xf32>, %1: memref<2xf32>, %2: memref<2xf32>, %3: memref<2xf32>,
                   %4: memref<2xf32>, %5: memref<2xf32>, %6: memref<2xf32>, %7: memref<2xf32>,
                   %8: memref<2xf32>, %9: memref<2xf32>) -> f32 {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        gpu.launch_func @kernels::@copy blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
            args(%0 : memref<2xf32>, %1 : memref<2xf32>)
        %returned = func.call @second(%2, %3) : (memref<2xf32>, memref<2xf32>) -> memref<2xf32>
        memref.copy %2, %returned : memref<2xf32> to memref<2xf32>
        %carried:2 = scf.for %i = %c0 to %c1 step %c1 iter_args(%a = %4, %b = %5)
            -> (memref<2xf32>, memref<2xf32>) {
          scf.yield %a, %b : memref<2xf32>, memref<2xf32>
        }
        %x = memref.load %carried#0[%c0] : memref<2xf32>
        %last = memref.subview %carried#1[1] [1] [1]
            : memref<2xf32> to memref<1xf32, strided<[1], offset: 1>>
        memref.store %x, %last[%c0] : memref<1xf32, strided<[1], offset: 1>>
        acc.parallel {
          %y = memref.load %6[%c0] : memref<2xf32>
          memref.store %y, %7[%c0] : memref<2xf32>
          acc.yield
        }
        // It counts as written whether or not this run writes it.
        scf.for %i = %c0 to %c0 step %c1 {
          %unranked = memref.cast %8 : memref<2xf32> to memref<*xf32>
          func.call @printMemrefF32(%unranked) : (memref<*xf32>) -> ()
          memref.store %x, %9[%i] : memref<2xf32>
        }
        return %x : f32
      }
    }"#;

#[test]
fn outputs_are_the_results_and_then_the_written_arguments() {
    let folder = Folder::with(&[("uses.mlir", USES)]);
    let inputs: String = (0..10)
        .map(|number| format!(" --input 2:{number}"))
        .collect();
    for device in ["cpu", "vulkan"] {
        let printed = folder.prints(&format!(
            "run uses.mlir --device {device} --entry f{inputs}{}",
            " --output -".repeat(6)
        ));
        assert_eq!(
            printed, "4.0\n[0.0, 0.0]\n[2.0, 2.0]\n[5.0, 4.0]\n[6.0, 7.0]\n[9.0, 9.0]\n",
            "{device}"
        );
    }
    let run = format!("run uses.mlir --device cpu --entry f{inputs}");
    assert_eq!(folder.prints(&run), "4.0\n");
    assert_eq!(
        folder.prints(&format!("{run} --output arg5=- --output -")),
        "[5.0, 4.0]\n4.0\n"
    );
    folder.refuses(
        &format!("{run}{}", " --output -".repeat(7)),
        1,
        &["result0, arg1, arg3, arg5, arg7, arg9"],
    );
    folder.refuses(
        &format!("{run} --output arg2=y.npy"),
        1,
        &["no output is named `arg2`"],
    );
    folder.refuses(
        &format!("{run} --output y.npy --output y.npy"),
        2,
        &["two outputs"],
    );
    folder.refuses(
        &format!("{run} --output - --output nowhere/y.npy"),
        1,
        &["no folder nowhere"],
    );
}

#[test]
fn a_wrong_call_says_what_is_wanted() {
    let folder = Folder::with(&[("saxpy.mlir", SAXPY_TEXT), ("scale.mlir", SCALE)]);
    let cases: [(&str, i32, &[&str]); 10] = [
        (
            "saxpy.mlir --entry saxby",
            1,
            &["no function `@saxby`", "saxpy, main"],
        ),
        (
            "saxpy.mlir --entry saxpy --input 1",
            1,
            &["no --input for argument 1", "arg2: float32 of shape (?,)"],
        ),
        ("saxpy.mlir --input 1", 1, &["one too many"]),
        (
            "saxpy.mlir --entry saxpy --input alpha=1",
            1,
            &["nothing is named `alpha`"],
        ),
        ("saxpy.mlir --grid 1", 1, &["no kernel"]),
        ("scale.mlir", 1, &["--grid"]),
        (
            "scale.mlir --entry scale",
            1,
            &["scale.mlir:3:", "needs a grid"],
        ),
        (
            "scale.mlir --grid 1",
            1,
            &["scale.mlir:3:", "needs --block"],
        ),
        ("scale.mlir --block 1", 2, &["--grid"]),
        ("scale.mlir --grid 1,2,3,4", 2, &["one to three sizes"]),
    ];
    for (line, status, causes) in cases {
        folder.refuses(&format!("run --device cpu {line}"), status, causes);
    }
}

#[test]
fn a_bare_kernel_is_launched() {
    let ids = br#"
        gpu.module @first { gpu.func @ids() kernel { gpu.return } }
        gpu.module @second {
          gpu.func @ids(%out: memref<?x?xindex>) kernel
              attributes {known_block_size = array<i32: 2, 1, 1>} {
            %x = gpu.global_id x
            %y = gpu.global_id y
            %block = gpu.block_id x
            %sum = arith.addi %block, %y : index
            memref.store %sum, %out[%y, %x] : memref<?x?xindex>
            gpu.return
          }
        }"#;
    let folder = Folder::with(&[("scale.mlir", SCALE), ("ids.mlir", ids)]);
    for device in ["cpu", "vulkan"] {
        let printed = folder.prints(&format!(
            "run scale.mlir --device {device} --grid 2 --block 2 --input 5:1.5 --input 2 --output -"
        ));
        assert_eq!(printed, "[3.0, 3.0, 3.0, 3.0, 1.5]\n");
        let printed = folder.prints(&format!(
            "run ids.mlir --device {device} --entry second::ids --grid 2,2 --input 2x4:9 --output -"
        ));
        assert_eq!(printed, "[[0, 0, 1, 1], [1, 1, 2, 2]]\n");
    }
    folder.refuses(
        "run ids.mlir --device cpu --entry second::ids --grid 1 --input [[1,2],[3,4]]",
        1,
        &["without brackets"],
    );
    folder.refuses(
        "run ids.mlir --device cpu --entry ids --grid 1",
        1,
        &["first::ids, second::ids"],
    );
    folder.refuses(
        "run ids.mlir --device cpu --entry second::ids --grid 1 --block 4",
        1,
        &["[4, 1, 1]", "[2, 1, 1]"],
    );
}

#[test]
fn an_argument_whose_size_is_only_asked_is_no_output() {
    let text = "func.func @copy(%x: memref<?xf32>, %y: memref<?xf32>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %n = memref.dim %x, %c0 : memref<?xf32>
        scf.parallel (%i) = (%c0) to (%n) step (%c1) {
          %v = memref.load %x[%i] : memref<?xf32>
          %d = arith.addf %v, %v : f32
          memref.store %d, %y[%i] : memref<?xf32>
        }
        return
      }";
    let folder = Folder::with(&[("f.mlir", text.as_bytes())]);
    folder.prints("compile f.mlir --target desktop -o f.gpk");
    for program in ["f.mlir --device cpu", "f.gpk --device vulkan"] {
        let printed = folder.prints(&format!(
            "run {program} --entry copy --input 1,2,3 --input 3:0 --output -"
        ));
        assert_eq!(printed, "[2.0, 4.0, 6.0]\n");
    }
}

#[test]
fn no_output_replaces_an_input() {
    let y = floats("(2,)", &[10.0; 2]);
    let folder = Folder::with(&[
        ("s.mlir", SAXPY_TEXT),
        ("y.npy", &y),
        ("manifest.json", SAXPY_TEXT),
    ]);
    std::fs::hard_link(folder.path("s.mlir"), folder.path("link")).unwrap();
    let run = "run s.mlir --device cpu --entry saxpy --input 2 --input 1,2 --input arg2=y.npy";
    for line in [
        "compile s.mlir --target desktop -o s.mlir",
        "compile s.mlir --emit mlir -o link",
        "compile manifest.json --emit spv -o .",
        "opt s.mlir -o ./s.mlir",
        &format!("{run} --output ./y.npy"),
        &format!("{run} --output out.npy --stats y.npy"),
        &format!("{run} --output out.npy --trace s.mlir"),
    ] {
        folder.refuses(line, 1, &["it is an input of this command"]);
    }
    folder.refuses(
        &format!("{run} --output out.npy --stats ./out.npy"),
        2,
        &["two outputs go to"],
    );
    assert_eq!(
        [
            folder.read("s.mlir"),
            folder.read("manifest.json"),
            folder.read("y.npy")
        ],
        [SAXPY_TEXT, SAXPY_TEXT, &y]
    );
}
