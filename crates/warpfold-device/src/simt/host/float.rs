//! The float instructions that `core` has no operator for.

macro_rules! exactly_rounded {
    ($($function:ident($($operand:ident),+): $type:ident::$method:ident;)*) => {$(
        #[inline]
        pub fn $function($($operand: $type),+) -> $type {
            $type::$method($($operand),+)
        }
    )*};
}

exactly_rounded! {
    mul_add_f32(a, b, c): f32::mul_add;
    mul_add_f64(a, b, c): f64::mul_add;
    sqrt_f32(x): f32::sqrt;
    sqrt_f64(x): f64::sqrt;
    floor_f32(x): f32::floor;
    floor_f64(x): f64::floor;
    ceil_f32(x): f32::ceil;
    ceil_f64(x): f64::ceil;
}

#[inline]
pub fn exp2_approx(x: f32) -> f32 {
    Some(x.exp2()).filter(|power| !power.is_subnormal()).unwrap_or(0.0)
}

#[inline]
pub fn log2_approx(x: f32) -> f32 {
    x.log2()
}
