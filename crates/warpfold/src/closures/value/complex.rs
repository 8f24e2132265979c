//! The methods of complex values.

use num_complex::Complex;

use super::items::Float;
use super::symbolic::{IntoSymbolic, Value};

impl<F: Float> Value<Complex<F>> {
    /// `re + im i`.
    pub fn from_parts(re: impl IntoSymbolic<Value<F>>, im: impl IntoSymbolic<Value<F>>) -> Self {
        let parts = [re.into_symbolic().term(), im.into_symbolic().term()];
        Self::of_parts(|part| parts[part])
    }

    /// The real part.
    pub fn re(self) -> Value<F> {
        Value::of(self.parts()[0])
    }

    /// The imaginary part.
    pub fn im(self) -> Value<F> {
        Value::of(self.parts()[1])
    }

    /// The conjugate.
    pub fn conj(self) -> Self {
        Self::from_parts(self.re(), -self.im())
    }

    /// The square of the magnitude.
    pub fn norm_sqr(self) -> Value<F> {
        self.re() * self.re() + self.im() * self.im()
    }

    /// The product with a real number.
    pub fn scale(self, factor: impl IntoSymbolic<Value<F>>) -> Self {
        let factor = factor.into_symbolic();
        Self::from_parts(self.re() * factor, self.im() * factor)
    }
}
