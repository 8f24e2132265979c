//! Gather and scatter of items of any size and alignment, against plain loops.

use std::fmt::Debug;

use bytemuck::Pod;
use warpfold::*;
use warpfold_tests::*;

/// The arrays start `skew` bytes into their buffers, which decides how wide a piece can be.
fn items_move_whole<T: Pod + Debug + PartialEq>(skew: usize) {
    let (stream, len, size) = (&stream(), 300, size_of::<T>());
    let bytes = random::<u8>(skew as u64, len * size);
    let items = Vec::from_iter(bytes.chunks(size).map(bytemuck::pod_read_unaligned::<T>));
    let (input, mut output) =
        (Guarded::new(stream, skew, &bytes), Guarded::<u8>::output(stream, skew, bytes.len()));
    let input = input.slice().try_cast::<T>().unwrap();
    let mut random = fastrand::Rng::with_seed(size as u64);
    let order = Vec::from_iter((0..len).map(|_| random.u32(..len as u32)));
    let indices = stream.upload(&order).unwrap();

    let scattered = output.slice_mut().try_cast().unwrap();
    DeviceTransform::scatter(stream, input, &indices, scattered).unwrap();
    for (place, found) in (0..).zip(output.items(stream).chunks(size)) {
        let sent = order.iter().zip(&items).filter(|(index, _)| **index == place);
        let sent = Vec::from_iter(sent.map(|(_, item)| *item));
        let allowed = if sent.is_empty() { vec![Guarded::guard()] } else { sent };
        assert!(allowed.contains(&bytemuck::pod_read_unaligned(found)), "item {place}");
    }

    let gathered = output.slice_mut().try_cast().unwrap();
    DeviceTransform::gather(stream, input, &indices, gathered).unwrap();
    let expected = Vec::from_iter(order.iter().map(|&index| items[index as usize]));
    output.expect(stream, bytemuck::cast_slice(&expected));
}

#[test]
fn small_items_of_any_size_move_whole_even_to_the_same_index() {
    for skew in [0, 1, 2, 4, 8] {
        items_move_whole::<[u8; 3]>(skew);
        items_move_whole::<[u8; 8]>(skew);
        items_move_whole::<[u8; 16]>(skew);
        items_move_whole::<[u8; 48]>(skew);
    }
    items_move_whole::<[u32; 3]>(4);
    items_move_whole::<[u64; 256]>(8);
}

#[test]
fn small_bad_indices_of_wide_items_are_faults_and_counts_are_kept_to() {
    let stream = &stream();
    let input = stream.upload(&[[1_u32; 3], [2; 3], [3; 3]]).unwrap();
    let (indices, mut output) =
        (stream.upload(&[2, -1, 3_i32]).unwrap(), Guarded::output(stream, 1, 3));
    let fault = || stream.synchronize().unwrap_err().to_string();
    DeviceTransform::scatter(stream, &input, &indices, output.slice_mut()).unwrap();
    assert_eq!(fault(), "indices[1] is -1, but the output has 3 items");
    output.expect(stream, &[Guarded::guard(), Guarded::guard(), [1; 3]]);

    let one = stream.scalar(1).unwrap();
    DeviceTransform::gather(stream, &input, indices.prefix(&one), output.slice_mut()).unwrap();
    output.expect(stream, &[[3; 3], Guarded::guard(), [1; 3]]);
    DeviceTransform::gather(stream, input.prefix(&one), &indices, output.slice_mut()).unwrap();
    assert_eq!(fault(), "indices[0] is 2, but the input has 1 items");
    output.expect(stream, &[[0; 3]; 3]);
}

#[test]
fn a_graph_scatters_wide_items_by_the_indices_of_each_run() {
    let stream = &stream();
    let (input, mut indices) =
        (stream.upload(&[[1_u8; 3], [2; 3]]).unwrap(), stream.upload(&[0_u32, 1]).unwrap());
    let mut output = stream.zeroed(2).unwrap();
    let scatter = |stream: &Stream| DeviceTransform::scatter(stream, &input, &indices, &mut output);
    // SAFETY: only this thread uses the buffers.
    let graph = unsafe { stream.capture(scatter) }.unwrap();
    stream.copy_from_host(&[1, 0], &mut indices).unwrap();
    stream.replay(&graph).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [[2; 3], [1; 3]]);
}
