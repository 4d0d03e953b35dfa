//! Which cards a job may use, and in what order.
//!
//! A cluster's scheduler shares out a node's cards through `CUDA_VISIBLE_DEVICES` and
//! `ROCR_VISIBLE_DEVICES`. Vulkan ignores both, so without this every job on the node would take
//! the first card.

/// Each variable, and the PCI id of the vendor whose cards it numbers.
pub(super) const VARIABLES: [(&str, u32); 2] = [
    ("CUDA_VISIBLE_DEVICES", 0x10de),
    ("ROCR_VISIBLE_DEVICES", 0x1002),
];

/// What tells one card from another. The strings are empty where the backend doesn't say.
pub(super) struct Identity {
    pub vendor: u32,
    pub pci_address: String,
    /// As `nvidia-smi -L` prints it, without `GPU-` and the dashes.
    pub uuid: String,
}

/// The positions in `cards` of those to use: by PCI address, each card once, and as the variables
/// select and order them.
pub(super) fn visible(cards: &[Identity], variable: impl Fn(&str) -> Option<String>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..cards.len()).collect();
    order.sort_by_key(|&at| &cards[at].pci_address);
    // Two drivers for one card.
    order.dedup_by(|a, b| {
        !cards[*a].pci_address.is_empty() && cards[*a].pci_address == cards[*b].pci_address
    });
    for (name, vendor) in VARIABLES {
        let Some(list) = variable(name) else { continue };
        let (own, others): (Vec<usize>, Vec<usize>) =
            order.iter().partition(|&&at| cards[at].vendor == vendor);
        order = Vec::new();
        // As in CUDA, the list ends at the first entry that names no card.
        for at in list
            .split(',')
            .map_while(|entry| find(entry.trim(), &own, cards))
        {
            if !order.contains(&at) {
                order.push(at);
            }
        }
        order.extend(others);
    }
    order
}

/// An entry is a number among the vendor's `own` cards, or the start of a UUID.
fn find(entry: &str, own: &[usize], cards: &[Identity]) -> Option<usize> {
    match entry.strip_prefix("GPU-") {
        Some(uuid) => own.iter().copied().find(|&at| {
            cards[at]
                .uuid
                .starts_with(&uuid.to_lowercase().replace('-', ""))
        }),
        None => own.get(entry.parse::<usize>().ok()?).copied(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two NVIDIA cards out of order, an AMD card with two drivers, and a software driver.
    fn visible_with(name: &str, value: &str) -> Vec<usize> {
        let card = |vendor, address: &str, uuid: &str| Identity {
            vendor,
            pci_address: address.into(),
            uuid: uuid.into(),
        };
        let cards = [
            card(0x10de, "0000:81:00.0", "bbbb1111"),
            card(0x10de, "0000:01:00.0", "aaaa2222"),
            card(0x1002, "0000:c1:00.0", "01"),
            card(0x1002, "0000:c1:00.0", "02"),
            card(0x10005, "", ""),
        ];
        visible(&cards, |asked| (asked == name).then(|| value.into()))
    }

    #[test]
    fn cards_come_once_and_by_address() {
        assert_eq!(visible_with("", ""), [4, 1, 0, 2]);
    }

    #[test]
    fn a_variable_selects_and_orders_its_own_vendors_cards() {
        for (list, wanted) in [
            ("1", &[0, 4, 2][..]),
            ("1, 0,1", &[0, 1, 4, 2]),
            ("GPU-AAAA-22", &[1, 4, 2]),
            ("0,7,1", &[1, 4, 2]),
            ("-1", &[4, 2]),
            ("", &[4, 2]),
        ] {
            assert_eq!(visible_with("CUDA_VISIBLE_DEVICES", list), wanted, "{list}");
        }
        assert_eq!(visible_with("ROCR_VISIBLE_DEVICES", "1"), [4, 1, 0]);
    }
}
