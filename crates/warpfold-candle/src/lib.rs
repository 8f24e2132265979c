//! Running sums, non-zeros, sorts, top-k, sampling and histograms on [candle](candle_core)'s CUDA tensors.
//!
//! ```no_run
//! use candle_core::{Device, Tensor};
//! use warpfold_candle::{Order, cumsum, nonzero, sort};
//!
//! let x = Tensor::new(&[3_f32, 0.0, 1.0], &Device::new_cuda(0)?)?;
//! assert_eq!(cumsum(&x, 0)?.to_vec1::<f32>()?, [3.0, 3.0, 4.0]);
//! assert_eq!(nonzero(&x)?.to_vec2::<i64>()?, [[0], [2]]);
//! assert_eq!(sort(&x, Order::Ascending)?.1.to_vec1::<u32>()?, [1, 2, 0]);
//! # Ok::<(), candle_core::Error>(())
//! ```
//!
//! A call goes on the tensor's own stream. It reads a contiguous tensor where it lies, and has candle
//! make any other contiguous. Only [`nonzero`] and [`sample`] wait. A tensor that is not on a GPU, one of 8-bit or
//! narrower floats, and a stream that is being captured are refused.

mod cumsum;
mod dispatch;
mod histogram;
mod nonzero;
mod sample;
mod sort;

pub use cumsum::cumsum;
pub use histogram::histogram;
pub use nonzero::nonzero;
pub use sample::sample;
pub use sort::{Order, sort, topk};
pub use warpfold::SampleOptions;
