//! Casts between item sizes, against `bytemuck`'s on the host.

use std::fmt::Debug;

use bytemuck::Pod;
use warpfold::*;
use warpfold_tests::*;

fn casts_agree_with_bytemuck<T: Pod + Debug, U: Pod + Debug>() {
    let (stream, words) = (&stream(), random::<u64>(1, 24));
    let (items, buffer) = (bytemuck::cast_slice::<u64, T>(&words), stream.upload(&words).unwrap());
    let mut buffer = buffer.try_cast::<T>().unwrap();
    for range in (0..9).flat_map(|start| (start..17).map(move |end| start..end)) {
        let expected = bytemuck::try_cast_slice::<T, U>(&items[range.clone()]);
        let is_mutable = buffer.slice_mut(range.clone()).unwrap().try_cast::<U>().is_ok();
        assert_eq!(is_mutable, expected.is_ok(), "{range:?}");
        match (buffer.slice(range.clone()).unwrap().try_cast::<U>(), expected) {
            (Ok(slice), Ok(expected)) => assert_same(&stream.download(slice).unwrap(), expected),
            (Err(_), Err(_)) => {}
            outcomes => panic!("{range:?} gives {outcomes:?}"),
        }
    }
}

#[test]
fn a_slice_casts_exactly_when_bytemuck_would() {
    casts_agree_with_bytemuck::<u8, u32>();
    casts_agree_with_bytemuck::<u16, u64>();
    casts_agree_with_bytemuck::<u64, u8>();
    casts_agree_with_bytemuck::<[u8; 3], u16>();
    casts_agree_with_bytemuck::<[u8; 4], u32>();
    casts_agree_with_bytemuck::<u32, [u16; 3]>();
}

#[test]
fn a_refused_cast_names_its_cause() {
    let stream = &stream();
    let (bytes, count) = (stream.upload(&[7_u8; 10]).unwrap(), stream.scalar(4).unwrap());
    let message = |slice: Slice<u8>| slice.try_cast::<u32>().unwrap_err().to_string();
    assert_eq!(
        message(bytes.as_slice()),
        "the slice has 10 bytes, which is no whole number of u32 (4 bytes each)"
    );
    assert_eq!(
        message(bytes.slice(1..9).unwrap()),
        "the slice starts at byte 1 of a group of 4, so it is not aligned for u32"
    );
    assert_eq!(
        message(bytes.slice(..8).unwrap().prefix(&count)),
        "the slice has its length on the device, so its items cannot change size to be u32"
    );
    let failure = bytes.try_cast::<u32>().unwrap_err();
    assert!(failure.to_string().starts_with("the buffer has 10 bytes"), "{failure}");
    assert_eq!(stream.download(&failure.into_buffer()).unwrap(), [7; 10]);
}

#[test]
fn a_length_on_the_device_survives_a_cast_that_keeps_the_size() {
    let stream = &stream();
    let (items, count) = (stream.upload(&[[1_u8, 1]; 5]).unwrap(), stream.scalar(2).unwrap());
    let cast = items.prefix(&count).try_cast::<u16>().unwrap();
    assert_eq!(stream.download(cast).unwrap(), [0x101; 2]);
}
