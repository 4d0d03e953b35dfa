//! The pipeline cache on disk.

use crate::support::output;
use crate::{Folder, SAXPY_TEXT};

#[test]
fn a_cache_is_kept_and_a_damaged_one_is_ignored() {
    let folder = Folder::with(&[("saxpy.mlir", SAXPY_TEXT)]);
    let run = |cache: &str| {
        let mut command = folder.command(
            "run saxpy.mlir --device vulkan --entry saxpy --input 2 --input 1,2 \
              --input 3,4 --output -",
        );
        assert_eq!(
            output(command.env("GANGPLANK_CACHE", folder.path(cache))).unwrap(),
            "[5.0, 8.0]\n"
        );
    };
    run("cache");
    let files: Vec<_> = std::fs::read_dir(folder.path("cache/pipelines"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    let [path] = &files[..] else {
        panic!("{files:?}")
    };
    let whole = std::fs::read(path).unwrap();

    // The last bytes are the driver's own, which wgpu doesn't check.
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for damaged in [&flipped, &whole[..whole.len() / 2], &[]] {
        std::fs::write(path, damaged).unwrap();
        run("cache");
        let renewed = std::fs::read(path).unwrap();
        assert!(renewed != damaged && renewed.len() == whole.len());
    }
    // A cache that can't be written is no reason to fail.
    run("saxpy.mlir");
}
