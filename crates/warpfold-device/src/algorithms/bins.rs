//! From an item to its bin, as NumPy has it at every edge.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use core::ops::{Add, Mul, Sub};

use crate::grid::{Faults, tasks};
use crate::number::{Bf16, F16, Number};
use crate::thread::partition_point;
use crate::{Block, Global};

/// The float that an item is compared with even edges in.
pub trait BinReal:
    Number + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// Added to a small number, it leaves the nearest whole one in the low bits.
    const ROUNDER: Self;
    const EPSILON: f64;
    fn low_bits(self) -> u32;
    fn magnitude(self) -> Self;
}

macro_rules! reals {
    ($($type:ty),*) => {$(
        impl BinReal for $type {
            const ROUNDER: Self = 1.5 / Self::EPSILON;
            const EPSILON: f64 = Self::EPSILON as f64;

            #[inline(always)]
            fn low_bits(self) -> u32 {
                (self.to_bits().wrapping_sub(Self::ROUNDER.to_bits())) as u32
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }
        }
    )*};
}

reals!(f32, f64);

/// An item of a histogram.
pub trait Binned: Number {
    type Real: BinReal;
    /// What an even edge is rounded to: a float's own type, or `f64`.
    type Edge: Number;
    /// The gap between the edges that can be had, above 1 and above 0.
    const GAPS: (f64, f64);
}

macro_rules! binned {
    ($($($type:ty),*: $real:ty, $edge:ty, $gaps:expr;)*) => {$($(
        impl Binned for $type {
            type Real = $real;
            type Edge = $edge;
            const GAPS: (f64, f64) = $gaps;
        }
    )*)*};
}

binned! {
    u8, u16, u32, u64, i8, i16, i32, i64, f64: f64, f64, (f64::EPSILON, f64::MIN_POSITIVE);
    f32: f32, f32, (f32::EPSILON as f64, f32::MIN_POSITIVE as f64);
    F16: f32, F16, (1.0 / 1024.0, 1.0 / 16_777_216.0);
    Bf16: f32, Bf16, (1.0 / 128.0, f32::MIN_POSITIVE as f64);
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinRule {
    /// An item is its bin's number.
    Index,
    /// Even bins, so wide that a product finds the nearest edge.
    Even,
    /// The same, where the edges can be computed in the float that items are compared in.
    Exact,
    /// A search of given edges, or of even ones that rounding has moved too far.
    Search,
}

/// Every method gives `bins` for an item that has no bin.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Binning<T: Binned> {
    pub rule: BinRule,
    pub bins: u32,
    /// At most one is not null.
    own_edges: Global<T>,
    real_edges: Global<f64>,
    /// As in `numpy.linspace`.
    low: f64,
    high: f64,
    step: f64,
    first: T::Real,
    last: T::Real,
    /// Bins for each unit.
    scale: T::Real,
    /// How far from an edge, in bins, an item is surely on the side that the product says.
    margin: T::Real,
    /// `low` and `step` again.
    origin: T::Real,
    width: T::Real,
}

impl<T: Binned> Binning<T> {
    pub fn index(bins: u32) -> Self {
        Self { rule: BinRule::Index, ..Self::even(bins, 0.0, 1.0) }
    }

    pub fn edges(bins: u32, own_edges: Global<T>, real_edges: Global<f64>) -> Self {
        Self { rule: BinRule::Search, own_edges, real_edges, ..Self::even(bins, 0.0, 1.0) }
    }

    pub fn even(bins: u32, low: f64, high: f64) -> Self {
        let (count, scale) = (f64::from(bins), f64::from(bins) / (high - low));
        let (first, last) = (Self::rounded(low), Self::rounded(high));
        // Rounding moves an edge and the first one, and then spoils three steps of the product.
        let greatest = low.abs().max(high.abs());
        let moved =
            T::GAPS.0 / 2.0 * (greatest + low.abs()) + T::GAPS.1 + 4.0 * f64::EPSILON * greatest;
        let margin = 1.01 * (moved * scale + 1.5 * T::Real::EPSILON * count);
        let rounded_scale = T::Real::from_f64(scale);
        let is_scaled =
            (rounded_scale.convert::<f64>() / scale - 1.0).abs() <= T::Real::EPSILON / 2.0;
        let is_even = margin < 0.45 && is_scaled && (last - first).convert::<f64>().is_finite();
        let step = (high - low) / count;
        // Multiples of this, up to four times the greatest edge, need no rounding.
        let unit =
            f64::from_bits(greatest.to_bits() & f64::INFINITY.to_bits()) * 4.0 * T::Real::EPSILON;
        let is_whole = |value: f64| (value / unit) as i64 as f64 == value / unit;
        let is_exact = size_of::<T::Real>() == size_of::<f64>()
            || unit >= f32::MIN_POSITIVE.into() && is_whole(low) && is_whole(step);
        Self {
            rule: match (is_even, is_exact) {
                (true, true) => BinRule::Exact,
                (true, false) => BinRule::Even,
                (false, _) => BinRule::Search,
            },
            bins,
            own_edges: Global::at(0),
            real_edges: Global::at(0),
            low,
            high,
            step,
            first,
            last,
            scale: rounded_scale,
            margin: T::Real::from_f64(margin),
            origin: T::Real::from_f64(low),
            width: T::Real::from_f64(step),
        }
    }

    #[inline(always)]
    fn rounded(edge: f64) -> T::Real {
        T::Edge::from_f64(edge).convert()
    }

    #[inline(always)]
    fn even_edge(&self, edge: u32) -> T::Real {
        Self::rounded(if edge == self.bins {
            self.high
        } else {
            f64::from(edge) * self.step + self.low
        })
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn bin_of(&self, item: T) -> u32 {
        match self.rule {
            BinRule::Index => self.index_bin(item),
            BinRule::Even if const { size_of::<T::Real>() < 8 } => self.even_bin(item),
            BinRule::Even | BinRule::Exact => self.exact_bin(item),
            BinRule::Search if !self.own_edges.is_null() => {
                self.search(item.widen(), |edge| self.own_edges.load(edge).widen())
            }
            BinRule::Search if !self.real_edges.is_null() => {
                self.search(item.convert(), |edge| self.real_edges.load(edge))
            }
            BinRule::Search => self.search(item.convert(), |edge| self.even_edge(edge as u32)),
        }
    }

    #[inline(always)]
    pub(super) fn index_bin(&self, item: T) -> u32 {
        item.convert::<u64>().min(self.bins.into()) as u32
    }

    #[inline(always)]
    pub(super) fn even_bin(&self, item: T) -> u32 {
        let item: T::Real = item.convert();
        let place = (item - self.first) * self.scale;
        let shifted = place + T::Real::ROUNDER;
        let (edge, past) = (shifted.low_bits(), place - (shifted - T::Real::ROUNDER));
        let mut is_below = past < T::Real::from_u64(0);
        if past.magnitude() <= self.margin {
            is_below = item < self.even_edge(edge);
        }
        self.bin_beside(item, edge, is_below)
    }

    #[inline(always)]
    pub(super) fn exact_bin(&self, item: T) -> u32 {
        let item: T::Real = item.convert();
        let shifted = (item - self.first) * self.scale + T::Real::ROUNDER;
        let edge: T::Edge = ((shifted - T::Real::ROUNDER) * self.width + self.origin).convert();
        self.bin_beside(item, shifted.low_bits(), item < edge.convert())
    }

    #[inline(always)]
    fn bin_beside(&self, item: T::Real, edge: u32, is_below: bool) -> u32 {
        let bin = edge.wrapping_sub(is_below.into()).min(self.bins - 1);
        if (item >= self.first) & (item <= self.last) { bin } else { self.bins }
    }

    /// The last bin holds its upper edge too.
    #[inline(always)]
    fn search<V: Copy + PartialOrd>(&self, item: V, edge: impl Fn(u64) -> V) -> u32 {
        let bins = u64::from(self.bins);
        let is_within = item >= edge(0) && item <= edge(bins);
        if is_within {
            partition_point(1..bins, |at| edge(at) <= item) as u32 - 1
        } else {
            self.bins
        }
    }

    /// Reports given edges that decrease, or are NaN.
    #[inline(always)]
    pub(super) fn check_edges(&self, block: &Block, decreasing: &Faults) {
        let (own, real) = (self.own_edges, self.real_edges);
        let count = if own.is_null() && real.is_null() { 0 } else { self.bins };
        for bin in tasks::of_thread(block, count.into()) {
            let ascends = match own.is_null() {
                true => real.load(bin) <= real.load(bin + 1),
                false => own.load(bin).widen() <= own.load(bin + 1).widen(),
            };
            if !ascends {
                decreasing.report(bin + 1, bin + 1, bin);
            }
        }
    }
}
