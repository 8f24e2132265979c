//! The cards that the emulator can stand for. The limits are those of NVIDIA's data sheets and of
//! the CUDA programming guide's table of compute capabilities.

pub struct Card {
    pub name: &'static str,
    pub compute_capability: (u32, u32),
    pub multiprocessors: u32,
    /// Of a multiprocessor.
    pub shared_kib: u32,
    pub l2_mib: u32,
}

const fn card(name: &'static str, compute_capability: (u32, u32), limits: [u32; 3]) -> Card {
    let [multiprocessors, shared_kib, l2_mib] = limits;
    Card { name, compute_capability, multiprocessors, shared_kib, l2_mib }
}

/// By compute capability.
const CARDS: [Card; 6] = [
    card("t4", (7, 5), [40, 64, 4]),
    card("a100", (8, 0), [108, 164, 40]),
    card("rtx4090", (8, 9), [128, 100, 72]),
    card("h100", (9, 0), [132, 228, 50]),
    card("b200", (10, 0), [148, 228, 126]),
    card("rtx5090", (12, 0), [170, 100, 96]),
];

/// The compute capability of the card called `name`.
pub fn emulated_card(name: &str) -> Option<(u32, u32)> {
    CARDS.iter().find(|card| card.name == name).map(|card| card.compute_capability)
}

impl Card {
    /// The card of `compute_capability`, or else the last before it. From 8.6 on, cards of version
    /// 8 have the shared memory of 8.9.
    pub fn nearest(compute_capability: (u32, u32)) -> &'static Self {
        let like = if let (8, 6..) = compute_capability { (8, 9) } else { compute_capability };
        CARDS.iter().rfind(|card| card.compute_capability <= like).unwrap_or(&CARDS[0])
    }

    /// From compute capability 8.0 on, the driver takes 1 KiB for each block.
    pub fn max_shared_bytes(&self) -> u32 {
        (self.shared_kib - u32::from(self.compute_capability >= (8, 0))) << 10
    }
}
