//! What is compiled, when, and for how long it is kept.

use warpfold::closures::{Items, MAX_CACHED};
use warpfold::*;
use warpfold_tests::*;

use crate::leaks::is_alone;

#[test]
fn a_hundred_thousand_calls_with_changing_values_compile_once() -> Result<()> {
    // Other tests' shapes could push this one out of the cache.
    if !is_alone("closures::compiling::a_hundred_thousand_calls_with_changing_values_compile_once")
    {
        return Ok(());
    }
    let is_emulated = device().info().runtime == Runtime::Emulator;
    let stream =
        if is_emulated { emulator(|options| options.emulator_checks = false) } else { stream() };
    stream.set_tuning(Some(tiny_tuning(1)));
    let (x, mut sum) = (stream.upload(&[1_u64, 2, 3])?, stream.scalar(0)?);
    let mut call = |factor: u64| -> Result<_> {
        x.items().map(|x| x * factor).aggregate(Sum).write(&stream, &mut sum)?;
        if factor.is_multiple_of(1000) {
            assert_eq!(stream.get(&sum)?, 6 * factor);
        }
        Ok(stream.last_expression())
    };
    let held = || Ok::<_, Error>((heap_bytes(), stream.device().memory()?.allocated));
    let (first, _) = (call(0)?, call(1000)?);
    let before = held()?;
    for factor in 1..=100_000 {
        assert!(call(factor)? == first, "call {factor} compiled");
    }
    assert_eq!(held()?, before);
    x.items().map(|x| x + 1).sum(&stream)?;
    assert_ne!(stream.last_expression(), first);
    Ok(())
}

#[test]
fn the_cache_is_bounded_and_a_graph_keeps_what_it_needs() -> Result<()> {
    if !is_alone("closures::compiling::the_cache_is_bounded_and_a_graph_keeps_what_it_needs") {
        return Ok(());
    }
    let stream = &stream();
    let mut output = stream.allocate::<u64>(1)?;
    // The bits of `shape` choose the steps, so each has its own expression, and all have one size.
    let run = |stream: &Stream, shape: usize, output: &mut Buffer<u64>| {
        let steps = |x| (0..10).fold(x, |x, bit| if shape >> bit & 1 == 1 { x + 3 } else { x * 3 });
        Items::indices(1).map(steps).write(stream, output).map(|()| stream.last_expression())
    };
    // SAFETY: only this thread uses the buffer.
    let graph = unsafe { stream.capture(|stream| run(stream, 1023, &mut output).map(drop)) }?;
    let (hot, cold) = (run(stream, 0, &mut output)?, run(stream, 1, &mut output)?);
    for shape in 2..MAX_CACHED + 100 {
        run(stream, shape, &mut output)?;
        assert!(run(stream, 0, &mut output)? == hot);
    }
    assert!(run(stream, 1, &mut output)? != cold);
    stream.replay(&graph)?;
    assert_eq!(stream.download(&output)?, [30]);
    Ok(())
}

#[test]
fn an_expression_prints_its_steps() -> Result<()> {
    let stream = &stream();
    let x = stream.upload(&[1.0_f32])?;
    x.items()
        .map(|x| x.exp())
        .reduce(0.0, |a, b| a.max(b))
        .write(stream, &mut stream.scalar(0.0)?)?;
    let text = stream.last_expression().unwrap().to_string();
    for step in [
        "f32 = input[0]",
        "f32 = exp32(t",
        "f32 = left(0)",
        "f32 = max(t",
        "\ncombine t",
        "\nwrite t",
    ] {
        assert!(text.contains(step), "{step:?} is not in {text}");
    }
    Ok(())
}
