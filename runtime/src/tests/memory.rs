use gangplank_abi::DataActions;

use super::*;

#[test]
fn only_what_is_needed_moves() {
    const WORDS: i64 = 1 << 18;
    let memory = &mut open("vulkan", DeviceOptions::default());
    let mut axpy = load(axpy(memory), memory);
    let moved = |memory: &Memory| (stats(memory).bytes_uploaded, stats(memory).bytes_downloaded);
    let [x, y] = [(); 2].map(|()| memory.allocate(4 * WORDS as u64, Place::Host).unwrap());
    launch(&mut axpy, memory, &[(x, 0, 1), (y, 0, 1)], 1).unwrap();
    assert_eq!(moved(memory), (0, 0), "nothing was written");
    memory.write(y, 0, &[1, 0, 0, 0]).unwrap();
    launch(&mut axpy, memory, &[(x, 0, 1), (y, 0, 1)], 1).unwrap();
    memory.read(x, 0, 4).unwrap();
    assert_eq!(
        moved(memory),
        (4096, 65536),
        "a page was written, and a result sampled"
    );
    (0..WORDS as u64)
        .step_by(500)
        .for_each(|word| assert!(memory.read(x, 4 * word, 4).is_ok()));
    assert_eq!(
        moved(memory),
        (4096, 4 * WORDS as u64),
        "nothing is downloaded twice"
    );
}

/// Random writes, fills, copies and reads at any alignment, against plain vectors.
#[test]
fn bulk_operations_agree_with_a_model() {
    const SIZE: u64 = 3 * 4096 + 5;
    whole_and_in_segments(3000, |memory| {
        let mut state = 1u64;
        let mut random = |bound: u64| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) % bound
        };
        let ids = [Place::Host, Place::Device, Place::Device]
            .map(|place| memory.allocate(SIZE, place).unwrap());
        let mut model = ids.map(|id| {
            memory
                .fill(id, 0, SIZE, &[9])
                .map(|()| vec![9u8; SIZE as usize])
                .unwrap()
        });
        for _ in 0..600 {
            let from = random(3) as usize;
            let to = random(3) as usize;
            let grain = [1, 4][random(2) as usize];
            let length = random([20, SIZE][from % 2]) / grain * grain;
            let [source, target] = [(); 2].map(|()| random(SIZE - length + 1) / grain * grain);
            let range = |start: u64| start as usize..(start + length) as usize;
            let written: Vec<u8> = match random(4) {
                0 => {
                    let bytes: Vec<_> = (0..length).map(|_| random(256) as u8).collect();
                    memory
                        .write(ids[to], target, &bytes)
                        .map(|()| bytes)
                        .unwrap()
                }
                1 => {
                    let element =
                        &[[0; 8], [1, 2, 3, 4, 5, 6, 7, 8]][random(2) as usize][..1 << random(4)];
                    let count = length / element.len() as u64;
                    memory
                        .fill(ids[to], target, count, element)
                        .map(|()| element.repeat(count as usize))
                        .unwrap()
                }
                2 => {
                    memory
                        .copy((ids[from], source), (ids[to], target), length)
                        .unwrap();
                    model[from][range(source)].to_vec()
                }
                _ => {
                    assert_eq!(
                        memory.read(ids[from], source, length).unwrap(),
                        &model[from][range(source)]
                    );
                    Vec::new()
                }
            };
            model[to][target as usize..][..written.len()].copy_from_slice(&written);
        }
        for (id, bytes) in ids.into_iter().zip(model) {
            assert_eq!(memory.read(id, 0, SIZE).unwrap(), bytes);
        }
    });
}

#[test]
fn data_is_copied_by_its_first_and_last_reference() {
    let test = |memory: &mut Memory| {
        let mut data = DataEnvironment::default();
        let x = buffer(memory, [1, 2, 3, 4]);
        let part = |bytes: std::ops::Range<u64>, actions| {
            [Clause {
                section: Section::contiguous(x.address() + bytes.start..x.address() + bytes.end),
                actions,
            }]
        };
        let find =
            |data: &DataEnvironment<_>, bytes| data.find(&part(bytes, DataActions::empty())[0]);
        let absent = data.enter(memory, &part(4..16, DataActions::PRESENT));
        assert_eq!(
            absent,
            Err(ClauseError {
                clause: 0,
                error: Error::NotPresent
            })
        );
        for _ in 0..2 {
            data.enter(memory, &part(4..16, DataActions::TO | DataActions::DYNAMIC))
                .unwrap();
        }
        assert_eq!(
            find(&data, 0..8),
            Err(Error::PartlyPresent {
                present: 4,
                wanted: 8
            })
        );
        assert_eq!(find(&data, 0..4), Ok(None));

        memory.fill(x, 0, 4, &7u32.to_le_bytes()).unwrap();
        data.enter(memory, &part(8..16, DataActions::TO)).unwrap();
        let inner = find(&data, 8..16)
            .unwrap()
            .unwrap()
            .translate(x.address() + 8);
        memory
            .fill(inner.allocation, inner.offset, 1, &9u32.to_le_bytes())
            .unwrap();
        data.exit(
            memory,
            &part(
                4..16,
                DataActions::FROM | DataActions::FINALIZE | DataActions::DYNAMIC,
            ),
        )
        .unwrap();
        assert_eq!(words(memory, x), [7; 4], "a region still holds it");
        data.exit(memory, &part(8..16, DataActions::FROM)).unwrap();
        assert_eq!(words(memory, x), [7, 7, 9, 4]);
        assert_eq!(
            (find(&data, 4..16), memory.size(inner.allocation)),
            (Ok(None), Err(Error::Freed))
        );
    };
    test(&mut Memory::default());
    on_each_backend(|memory| {
        test(memory);
        assert_eq!(
            (stats(memory).bytes_uploaded, stats(memory).bytes_downloaded),
            (12, 8)
        );
    });
}
