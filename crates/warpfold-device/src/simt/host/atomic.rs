//! Atomics and fences. One OS thread runs a whole launch, so plain accesses are atomic.

use core::mem::MaybeUninit;
use core::ops::{BitAnd, BitOr, BitXor};

use super::{Access, global, load_global, machine, shared, store_global};
use crate::simt::update::Update;

pub trait AtomicAdd: Copy + PartialEq {
    fn plus(self, other: Self) -> Self;

    /// The value as an addition in global memory sees it.
    fn flushed(self) -> Self {
        self
    }

    fn add_global(address: u64, amount: Self) -> Self {
        change_global(address, |old: Self| old.flushed().plus(amount.flushed()).flushed())
    }

    fn add_shared(address: u32, amount: Self) -> Self {
        change_shared(address, |old: Self| old.plus(amount))
    }
}

pub trait Atomic:
    Copy + Ord + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    fn load_relaxed(address: u64) -> Self {
        machine().polled(address);
        load_global::<Self, true>(address)
    }

    fn store_relaxed(address: u64, value: Self) {
        change_global(address, |_| value);
    }

    fn compare_exchange_global(address: u64, expected: Self, new: Self) -> Self {
        change_global(address, |old| if old == expected { new } else { old })
    }

    fn compare_exchange_shared(address: u32, expected: Self, new: Self) -> Self {
        change_shared(address, |old| if old == expected { new } else { old })
    }

    fn update_global(update: Update, address: u64, value: Self) -> Self {
        change_global(address, |old| updated(update, old, value))
    }

    fn update_shared(update: Update, address: u32, value: Self) -> Self {
        change_shared(address, |old| updated(update, old, value))
    }
}

macro_rules! words {
    ($($type:ty),*) => {$(
        impl Atomic for $type {}

        impl AtomicAdd for $type {
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}

words!(u32, i32, u64, i64);

impl AtomicAdd for f32 {
    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn flushed(self) -> Self {
        if self.is_subnormal() { 0.0_f32.copysign(self) } else { self }
    }
}

impl AtomicAdd for f64 {
    fn plus(self, other: Self) -> Self {
        self + other
    }
}

fn updated<T: Atomic>(update: Update, old: T, value: T) -> T {
    match update {
        Update::Swap => value,
        Update::And => old & value,
        Update::Or => old | value,
        Update::Xor => old ^ value,
        Update::Min => old.min(value),
        Update::Max => old.max(value),
    }
}

/// Replaces the item at `pointer`, which came from [`global`] or [`shared`], and returns the old one.
fn change<T: Copy + PartialEq>(pointer: *mut u8, change: impl FnOnce(T) -> T) -> T {
    // SAFETY: the pointer was checked, or is vouched for by whoever launched the kernel.
    let item = unsafe { &mut *pointer.cast::<T>() };
    let (old, new) = (*item, change(*item));
    *item = new;
    if new == old {
        machine().polled(pointer.addr() as u64);
    } else {
        machine().published();
    }
    old
}

fn change_global<T: Copy + PartialEq>(address: u64, to: impl FnOnce(T) -> T) -> T {
    change(global(address, size_of::<T>(), size_of::<T>(), Access::Atomic), to)
}

fn change_shared<T: Copy + PartialEq>(address: u32, to: impl FnOnce(T) -> T) -> T {
    change(shared(address, size_of::<T>(), size_of::<T>(), Access::Atomic), to)
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Tagged(MaybeUninit<u32>, u32);

pub fn store_tagged(address: u64, payload: MaybeUninit<u32>, tag: u32) {
    store_global::<_, true>(address, Tagged(payload, tag));
    machine().published();
}

pub fn load_tagged(address: u64) -> (MaybeUninit<u32>, u32) {
    let Tagged(payload, tag) = load_global::<_, true>(address);
    (payload, tag)
}

#[inline]
pub fn fence() {}
