//! Checks each call against candle's own result, or a plain loop where it has none, and times both.
//!
//! `cargo run --release --example compare`, on a GPU.

use std::time::{Duration, Instant};

use candle_core::{D, DType, Device, Layout, Result, Tensor, Var};
use warpfold_candle::{Order, SampleOptions, cumsum, histogram, nonzero, sample, sort, topk};

fn main() -> Result<()> {
    for gpu in [Device::new_cuda(0)?, Device::new_cuda_with_stream(0)?] {
        check_shapes(&gpu)?;
        check_types(&gpu)?;
        check_gradients(&gpu)?;
        println!("every result is right on {gpu:?}");
    }
    let on_the_host = Tensor::new(&[1_f32], &Device::Cpu)?;
    let refusal = cumsum(&on_the_host, 0).unwrap_err().to_string();
    assert!(refusal.contains("needs a tensor on a CUDA device") && nonzero(&on_the_host).is_err());
    time_all(&Device::new_cuda(0)?)
}

/// Whole numbers from 0 to 3, whose sums are exact in any order.
fn whole(dims: &[usize], gpu: &Device) -> Result<Tensor> {
    let item = |index: usize| ((index as u32).wrapping_mul(2_654_435_761) >> 30) as f32;
    Tensor::from_iter((0..dims.iter().product()).map(item), gpu)?.reshape(dims)
}

fn items(tensor: &Tensor) -> Result<Vec<f64>> {
    tensor.to_device(&Device::Cpu)?.flatten_all()?.to_dtype(DType::F64)?.to_vec1()
}

#[track_caller]
fn assert_same(ours: &Tensor, theirs: &Tensor) -> Result<()> {
    assert!(ours.dims() == theirs.dims() && items(ours)? == items(theirs)?, "{ours} {theirs}");
    Ok(())
}

fn check_shapes(gpu: &Device) -> Result<()> {
    let block = whole(&[5, 37, 300], gpu)?;
    let views = [block.narrow(0, 1, 3)?, block.t()?, block.narrow(2, 7, 1)?];
    for x in views.iter().chain([&block, &whole(&[1], gpu)?, &whole(&[3001], gpu)?]) {
        let compact = x.contiguous()?;
        for dim in 0..x.rank() {
            let last = x.rank() - 1;
            let theirs =
                x.transpose(dim, last)?.contiguous()?.cumsum(last)?.transpose(dim, last)?;
            assert_same(&cumsum(x, dim)?, &theirs)?;
        }
        for order in [Order::Ascending, Order::Descending] {
            let (values, indices) = sort(x, order)?;
            // Candle's sort is stable only on the host.
            let on_the_host = compact.force_contiguous()?.to_device(&Device::Cpu)?;
            assert_same(&indices, &on_the_host.arg_sort_last_dim(order == Order::Ascending)?)?;
            assert_same(&values, &compact.sort_last_dim(order == Order::Ascending)?.0)?;
            let (first, k) = (topk(x, 5, order)?, x.dim(D::Minus1)?.min(5));
            assert_same(&first.0, &values.narrow(D::Minus1, 0, k)?)?;
            assert_same(&first.1, &indices.narrow(D::Minus1, 0, k)?)?;
        }
        let greedy = sample(x, SampleOptions::seeded(1).temperature(0.0))?;
        assert_same(&greedy, &topk(x, 1, Order::Descending)?.1.squeeze(D::Minus1)?)?;
        let mut counts = [0_i64; 2];
        items(x)?.iter().for_each(|&item| counts[item as usize / 2] += 1);
        assert_same(&histogram(x, 2, 0.0..=4.0)?, &Tensor::new(&counts, &Device::Cpu)?)?;
        check_nonzero(x)?;
    }
    let (empty, long) = (block.narrow(1, 3, 0)?, whole(&[2, 50_000], gpu)?);
    assert_eq!(cumsum(&empty, 2)?.dims(), [5, 0, 300]);
    assert_eq!(sort(&empty, Order::Ascending)?.1.dims(), [5, 0, 300]);
    assert_eq!(nonzero(&empty)?.dims(), [0, 3]);
    assert_eq!(nonzero(&block.zeros_like()?)?.dims(), [0, 3]);
    assert_same(&cumsum(&long, 1)?.narrow(1, 49_999, 1)?, &long.sum_keepdim(1)?)?;
    assert_same(
        &sort(&long, Order::Ascending)?.0,
        &long.to_device(&Device::Cpu)?.sort_last_dim(true)?.0,
    )
}

fn check_nonzero(x: &Tensor) -> Result<()> {
    let (strides, mut expected) = (Layout::contiguous(x.shape()).stride().to_vec(), Vec::new());
    for (index, _) in items(x)?.into_iter().enumerate().filter(|(_, item)| *item != 0.0) {
        expected.extend(
            strides.iter().zip(x.dims()).map(|(stride, dim)| (index / stride % dim) as i64),
        );
    }
    let shape = (expected.len() / x.rank(), x.rank());
    assert_same(&nonzero(x)?, &Tensor::from_vec(expected, shape, &Device::Cpu)?)
}

fn check_types(gpu: &Device) -> Result<()> {
    use DType::*;
    let exact = whole(&[3, 60], &Device::Cpu)?;
    for dtype in [U8, U32, I16, I32, I64, BF16, F16, F32, F64] {
        let x = exact.to_dtype(dtype)?.to_device(gpu)?;
        assert_same(&cumsum(&x, D::Minus1)?, &exact.cumsum(1)?)?;
        assert_same(&sort(&x, Order::Ascending)?.0, &exact.sort_last_dim(true)?.0)?;
        check_nonzero(&x)?;
    }
    Ok(())
}

fn check_gradients(gpu: &Device) -> Result<()> {
    let (x, weights) =
        (Var::from_tensor(&Tensor::randn(0_f32, 1.0, (4, 50), gpu)?)?, whole(&[4, 50], gpu)?);
    let gradient = |y: Tensor| -> Result<Tensor> {
        Ok((y * &weights)?.sum_all()?.backward()?.get(&x).expect("it depends on x").clone())
    };
    assert_same(&gradient(cumsum(&x, 1)?)?, &gradient(x.cumsum(1)?)?)?;
    assert_same(&gradient(sort(&x, Order::Ascending)?.0)?, &gradient(x.sort_last_dim(true)?.0)?)
}

/// The mean of 20 calls in a row, after one that is not counted.
fn time<T>(gpu: &Device, call: impl Fn() -> Result<T>) -> Result<Duration> {
    call().and_then(|_| gpu.synchronize())?;
    let start = Instant::now();
    (0..20).try_for_each(|_| call().map(drop))?;
    gpu.synchronize().map(|()| start.elapsed() / 20)
}

fn time_all(gpu: &Device) -> Result<()> {
    println!("{:8} {:>16} {:>12} {:>12}", "f32", "shape", "warpfold", "candle");
    for dims in [[1, 1024], [1, 8192], [256, 8192], [65536, 128], [256, 131072], [1, 1 << 26]] {
        let x = whole(&dims, gpu)?;
        let line = |name: &str, ours: Duration, theirs: Option<Duration>| {
            let theirs = theirs.map_or("-".to_owned(), |time| format!("{time:.1?}"));
            println!("{name:8} {:>16} {ours:>12.1?} {theirs:>12}", format!("{dims:?}"));
        };
        // Longer rows take more memory, or more shared memory, than candle can have.
        let is_short = dims[1] <= 8192;
        let theirs = is_short.then(|| time(gpu, || x.cumsum(1))).transpose()?;
        line("cumsum", time(gpu, || cumsum(&x, 1))?, theirs);
        let theirs = is_short.then(|| time(gpu, || x.sort_last_dim(true))).transpose()?;
        line("sort", time(gpu, || sort(&x, Order::Ascending))?, theirs);
        line("nonzero", time(gpu, || nonzero(&x))?, None);
    }
    Ok(())
}
