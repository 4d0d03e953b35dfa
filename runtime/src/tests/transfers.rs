//! Large and strided transfers.

use super::*;

fn noise(length: u64, seed: u64) -> Vec<u8> {
    (0..length)
        .map(|at| ((at + seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
        .collect()
}

fn downloaded(memory: &mut Memory, id: BufferId, offset: u64, length: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    memory
        .download([(id, offset, length)], |part| {
            bytes.extend_from_slice(part.bytes)
        })
        .unwrap();
    bytes
}

#[test]
fn a_large_array_goes_through_a_few_staging_buffers() {
    const SIZE: u64 = (41 << 20) + 3;
    let bytes = noise(SIZE, 0);
    on_each_backend(|memory| {
        let id = memory.allocate(SIZE, Place::Device).unwrap();
        memory.upload(&bytes, id, 0).unwrap();
        assert!(downloaded(memory, id, 1, SIZE - 1) == bytes[1..]);
        assert!(memory.device().unwrap().staging_bytes() <= 24 << 20);
    });
}

#[test]
fn shared_memory_is_not_staged() {
    let is_shared = !Adapter::select("vulkan")
        .unwrap()
        .unwrap()
        .mapping()
        .is_empty();
    for (options, stages) in [(DeviceOptions::default(), !is_shared), (AS_A_CARD, true)] {
        let memory = &mut open("vulkan", options);
        let id = memory.allocate(1 << 20, Place::Device).unwrap();
        memory.upload(&noise(1 << 20, 0), id, 0).unwrap();
        assert_eq!(
            (
                memory.device().unwrap().staging_bytes() > 0,
                stats(memory).submits > 0
            ),
            (stages, stages)
        );
    }
}

#[test]
fn a_large_upload_does_not_overtake_earlier_work() {
    const WORDS: u32 = 1 << 17;
    on_each_backend(|memory| {
        let mut axpy = load(axpy(memory), memory);
        let x = buffer(memory, [0]);
        let y = memory
            .allocate(4 * u64::from(WORDS), Place::Device)
            .unwrap();
        for k in 1..=20u32 {
            memory.upload(&1000u32.to_le_bytes(), y, 0).unwrap();
            memory
                .upload(&k.to_le_bytes().repeat(WORDS as usize), y, 0)
                .unwrap();
            launch(&mut axpy, memory, &[(x, 0, 1), (y, 0, 1)], 1).unwrap();
        }
        assert_eq!(words(memory, x), [210]);
    });
}

#[test]
fn a_section_moves_packed_and_leaves_its_gaps_alone() {
    // The first byte, the size of an element, and each extent and stride.
    let shapes: [(u64, u64, &[_]); 6] = [
        (8, 4, &[(256, 256), (64, 65536)]),
        (3, 1, &[(33, 2), (7, 101)]),
        (2, 2, &[(3, 2), (5, 10), (4, 70)]),
        (4000, 8, &[(9, -24), (3, -1000)]),
        (0, 4, &[(2, 8), (3, 32), (2, 128), (3, 512), (2, 2048)]),
        (4, 4, &[(1 << 18, 4), (9, (1 << 20) + 8)]),
    ];
    on_each_backend(|memory| {
        for (first, element, dimensions) in shapes {
            let section = Section::strided(first, element, dimensions.iter().copied());
            let span = section.span().start as usize..section.span().end as usize;
            let size = section.span().end + 5;
            let starts = dimensions
                .iter()
                .fold(vec![first as i64], |starts, &(extent, stride)| {
                    starts
                        .iter()
                        .flat_map(|start| (0..extent as i64).map(move |at| start + at * stride))
                        .collect()
                });
            let merge = |mut old: Vec<u8>, new: &[u8]| {
                for run in starts
                    .iter()
                    .map(|&start| start as usize..start as usize + element as usize)
                {
                    old[run.clone()].copy_from_slice(&new[run]);
                }
                old
            };
            let [on_device, sent, mut received] = [1, 77, 5000].map(|seed| noise(size, seed));
            let id = memory.allocate(size, Place::Device).unwrap();
            memory.upload(&on_device, id, 0).unwrap();
            memory.wait().unwrap();

            let before = stats(memory);
            let wanted = merge(received.clone(), &sent);
            memory.scatter(&sent[span.clone()], id, &section).unwrap();
            memory.gather(id, &section, &mut received[span]).unwrap();
            let after = stats(memory);
            let moved = [
                after.bytes_uploaded - before.bytes_uploaded,
                after.bytes_downloaded - before.bytes_downloaded,
            ];
            assert_eq!(moved, [starts.len() as u64 * element; 2], "{dimensions:?}");
            assert!(after.submits - before.submits <= 16, "{dimensions:?}");
            assert!(received == wanted, "{dimensions:?}");
            assert!(
                downloaded(memory, id, 0, size) == merge(on_device, &sent),
                "{dimensions:?}"
            );
        }
    });
}

#[test]
fn a_section_may_lie_across_segments() {
    const SIZE: u64 = 5000;
    let section = Section::strided(3, 2, [(11, 2), (9, 50), (7, 700)]);
    let span = section.span().start as usize..section.span().end as usize;
    let merge = |mut old: Vec<u8>, new: &[u8]| {
        for run in section.runs() {
            let run = run.start as usize..run.end as usize;
            old[run.clone()].copy_from_slice(&new[run]);
        }
        old
    };
    on_each_backend(|memory| {
        memory.device_mut().unwrap().limit_buffers(1024);
        let [on_device, sent, mut received] = [1, 77, 5000].map(|seed| noise(SIZE, seed));
        let wanted = merge(received.clone(), &sent);
        let id = memory.allocate(SIZE, Place::Device).unwrap();
        memory.upload(&on_device, id, 0).unwrap();
        memory.scatter(&sent[span.clone()], id, &section).unwrap();
        memory
            .gather(id, &section, &mut received[span.clone()])
            .unwrap();
        assert!(received == wanted);
        assert!(downloaded(memory, id, 0, SIZE) == merge(on_device, &sent));
    });
}
