//! Random bits that depend only on a key and a counter.

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
/// What each round adds to the key: the fractions of the golden ratio and of `sqrt(3)`.
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// 128 random bits for each `counter`: Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). The
/// low half of `key` is their first key word. It is not fit for cryptography.
///
/// ```
/// # use warpfold_device::math;
/// let (seed, index) = (0, 0);
/// let [bits, ..] = math::philox(seed, [index, 0, 0, 0]);
/// assert_eq!(bits, 0x6627_e8d5);
/// ```
#[inline(always)]
pub fn philox(key: u64, counter: [u32; 4]) -> [u32; 4] {
    let (mut key, mut words) = ([key as u32, (key >> 32) as u32], counter);
    for _ in 0..10 {
        let first = MULTIPLIERS[0] * u64::from(words[0]);
        let second = MULTIPLIERS[1] * u64::from(words[2]);
        words = [
            (second >> 32) as u32 ^ words[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ words[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    words
}
