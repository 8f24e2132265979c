//! Values that tell by their own bits whether they have been written, so that they need no flag
//! and no fence.

use num_complex::Complex;
use warpfold_device::Global;

/// A value that passes between warps through a place that is all zero at first.
pub trait Message: Copy + 'static {
    /// Writes the value, as bits of which no word is zero.
    #[doc(hidden)]
    fn post(self, place: Global<Self>);

    /// What the place holds now.
    #[doc(hidden)]
    fn fetch(place: Global<Self>) -> Self;

    /// Whether what was fetched is a value that has been posted.
    #[doc(hidden)]
    fn has_arrived(self) -> bool;
}

/// Only numbers above zero are posted.
impl Message for u64 {
    #[inline(always)]
    fn post(self, place: Global<Self>) {
        place.store_relaxed(0, self);
    }

    #[inline(always)]
    fn fetch(place: Global<Self>) -> Self {
        place.load_relaxed(0)
    }

    #[inline(always)]
    fn has_arrived(self) -> bool {
        self != 0
    }
}

macro_rules! floats {
    ($($float:ty: $bits:ty),*) => {$(
        /// The bits are flipped. The NaN that has them all set becomes another NaN.
        impl Message for $float {
            #[inline(always)]
            fn post(self, place: Global<Self>) {
                place.cast().store_relaxed(0, (!self.to_bits()).max(1));
            }

            #[inline(always)]
            fn fetch(place: Global<Self>) -> Self {
                Self::from_bits(!place.cast::<$bits>().load_relaxed(0))
            }

            #[inline(always)]
            fn has_arrived(self) -> bool {
                self.to_bits() != !0
            }
        }
    )*};
}

floats!(f32: u32, f64: u64);

impl<R: Message> Message for Complex<R> {
    #[inline(always)]
    fn post(self, place: Global<Self>) {
        self.re.post(place.cast());
        self.im.post(place.cast().skip(1));
    }

    #[inline(always)]
    fn fetch(place: Global<Self>) -> Self {
        Self { re: R::fetch(place.cast()), im: R::fetch(place.cast().skip(1)) }
    }

    #[inline(always)]
    fn has_arrived(self) -> bool {
        self.re.has_arrived() & self.im.has_arrived()
    }
}
