//! Stripping a bundle that is compiled already, which is quicker than compiling it again.

use std::io::Write;

/// It gives the files that `--strip` does, as a test of the commands checks.
pub fn strip(whole: &[u8]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, contents) in files(whole) {
        let contents = match name.as_str() {
            "program.mlir" => continue,
            "manifest.json" => {
                let text = String::from_utf8(contents).unwrap();
                text.replace(r#""program":"program.mlir","#, "")
                    .into_bytes()
            }
            _ => contents,
        };
        let (mut entry, checksum) = archive.new_file(name.as_str()).start().unwrap();
        let mut writer = checksum.wrap(&mut entry);
        writer.write_all(&contents).unwrap();
        let descriptor = writer.finish().unwrap().1;
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

/// The name and the contents of each.
pub fn files(bundle: &[u8]) -> Vec<(String, Vec<u8>)> {
    let archive = rawzip::ZipArchive::from_slice(bundle).unwrap();
    let mut files = Vec::new();
    for header in archive.entries().map(Result::unwrap) {
        let name = String::from_utf8(header.file_path().as_ref().to_vec()).unwrap();
        let entry = archive.get_entry(header.wayfinder()).unwrap();
        files.push((name, entry.data().to_vec()));
    }
    files
}
