//! Every kind of stream that `cudarc` has. A first `new_stream` waits for the whole context, which
//! ends other tests' captures, so these tests have the card to themselves.

mod stress {
    use std::ffi::c_void;
    use std::sync::{Arc, mpsc};
    use std::thread;
    use std::time::Duration;

    use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
    use cudarc::driver::{CudaContext, CudaStream, result};
    use warpfold::dlpack::StreamId;
    use warpfold::*;
    use warpfold_tests::*;

    const LEN: usize = 1 << 22;

    fn every_kind() -> [Arc<CudaStream>; 3] {
        let context = CudaContext::new(0).unwrap();
        [context.new_stream().unwrap(), context.default_stream(), context.per_thread_stream()]
    }

    /// Runs `work` while `stream` stands still, and says whether it ended without that stream.
    fn ends_while_held_up(stream: &CudaStream, work: impl FnOnce() -> Result<()>) -> Result<bool> {
        unsafe extern "C" fn stand_still(gate: *mut c_void) {
            // SAFETY: the box below, which is passed once.
            let gate = unsafe { Box::from_raw(gate.cast::<mpsc::Receiver<()>>()) };
            _ = gate.recv_timeout(Duration::from_secs(5));
        }
        let (opener, gate) = mpsc::sync_channel::<()>(1);
        let gate = Box::into_raw(Box::new(gate)).cast();
        // SAFETY: the stream is live, and the function calls no driver.
        unsafe { result::stream::launch_host_function(stream.cu_stream(), stand_still, gate) }
            .unwrap();
        work().map(|()| opener.send(()).is_ok())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn wraps_for_one_call_keep_their_streams_order_and_do_not_wait() -> Result<()> {
        let (_alone, own) = large_stream();
        for theirs in every_kind() {
            let (mut items, ones) =
                (theirs.alloc_zeros::<u32>(LEN).unwrap(), own.filled(LEN, 1_u32)?);
            let mut add_and_sort = || {
                DeviceTransform::axpby(&Stream::from_cudarc(&theirs)?, 1, &ones, 1, &mut items)?;
                DeviceRadixSort::keys_in_place(
                    &Stream::from_cudarc(&theirs)?,
                    &mut items,
                    SortOptions::ascending(),
                )
            };
            add_and_sort()?;
            assert!(ends_while_held_up(&theirs, || (0..9).try_for_each(|_| add_and_sort()))?);
            drop(ones);
            drop(own.filled(LEN, 1000_u32)?);
            assert_same(&theirs.clone_dtoh(&items).unwrap(), &vec![10; LEN]);
        }
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_wrap_of_the_per_thread_stream_keeps_its_order_from_thread_to_thread() -> Result<()> {
        let (_alone, own) = large_stream();
        let [.., theirs] = every_kind();
        let mut wrap = Stream::from_cudarc(&theirs)?;
        let (ones, mut items) = (wrap.filled(LEN, 1_u32)?, wrap.zeroed::<u32>(LEN)?);
        DeviceTransform::axpby(&wrap, 2, &ones, 0, &mut items)?;
        let triple_on_other_threads = || {
            DeviceTransform::axpby(&wrap, 1, &ones, 1, &mut items)?;
            for _ in 0..3 {
                let (wrap, ones, items) = (&mut wrap, &ones, &mut items);
                let triple = move || DeviceTransform::axpby(&*wrap, 0, ones, 3, items);
                thread::scope(|scope| scope.spawn(triple).join().unwrap())?;
            }
            Ok(())
        };
        assert!(ends_while_held_up(&theirs, triple_on_other_threads)?);
        drop((wrap, ones));
        assert_same(&own.download(&items)?, &vec![81; LEN]);
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn no_drop_waits_for_a_stream_that_stands_still() -> Result<()> {
        let (_alone, own) = large_stream();
        let [theirs, ..] = every_kind();
        let (wrap, host) = (Stream::from_cudarc(&theirs)?, vec![1_u32; LEN]);
        let work = || {
            drop((own.allocate::<u8>(4096)?, wrap.zeroed::<u32>(LEN)?, own.device().stream()?));
            (1..4).try_for_each(|step| own.zero(&mut own.scratch::<u32>(step * LEN)?))?;
            own.release_scratch();
            assert_eq!(Streaming::new(&own).reduce(&host, Sum), Ok(LEN as u32));
            Ok(())
        };
        work()?;
        assert!(ends_while_held_up(&theirs, work)?);
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_tensor_is_read_after_the_fill_that_its_producer_has_queued() -> Result<()> {
        let (_alone, own) = large_stream();
        let ([_, legacy, _], mut sum) = (every_kind(), own.scalar(0_u32)?);
        let (producer, mut items) = (Stream::from_cudarc(&legacy)?, own.filled(LEN, 1_u32)?);
        DeviceReduce::reduce_into(&own, &items, &mut sum, Sum, None)?;
        let work = || {
            DeviceTransform::fill(&producer, &mut items, 3)?;
            // SAFETY: the import orders its stream after the producer's.
            let tensor = unsafe {
                let exported = producer.export_dlpack(items, &[LEN], StreamId::PER_THREAD)?;
                own.import_dlpack::<u32, _>(exported, StreamId::LEGACY)?
            };
            DeviceReduce::reduce_into(&own, &tensor, &mut sum, Sum, None)
        };
        assert!(ends_while_held_up(&legacy, work)?);
        assert_eq!(own.get(&sum)?, 3 * LEN as u32);
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_buffer_does_not_keep_the_streams_that_have_read_it() -> Result<()> {
        let (_alone, own) = large_stream();
        let (context, ones) = (CudaContext::new(0).unwrap(), own.filled(9, 1_u32)?);
        let mut readers = Vec::new();
        for _ in 0..200 {
            let theirs = context.new_stream().unwrap();
            let mut copy = theirs.alloc_zeros::<u32>(9).unwrap();
            Stream::from_cudarc(&theirs)?.copy(&ones, &mut copy)?;
            assert_eq!(theirs.clone_dtoh(&copy).unwrap(), [1; 9]);
            readers.push(Arc::downgrade(&theirs));
        }
        assert!(readers.iter().filter(|reader| reader.strong_count() > 0).count() <= 16);
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_slice_of_the_per_thread_stream_keeps_its_order_in_another_thread() -> Result<()> {
        let (_alone, own) = large_stream();
        let [.., theirs] = every_kind();
        let mut items = theirs.alloc_zeros::<u8>(1 << 30).unwrap();
        let wrap = Stream::from_cudarc(&theirs)?;
        (1..=50).try_for_each(|value| DeviceTransform::fill(&wrap, &mut items, value))?;
        let items = Slice::from(&items);
        let last =
            thread::scope(|scope| scope.spawn(move || own.read(items, (1 << 30) - 1)).join());
        assert_eq!(last.unwrap(), Ok(50));
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_wait_succeeds_beside_a_strict_capture_of_another_stream() -> Result<()> {
        let (_alone, own) = large_stream();
        let [theirs, ..] = every_kind();
        own.synchronize()?;
        theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
        let waited = own.synchronize();
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        theirs.end_capture(flags).unwrap();
        waited
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_foreign_capture_is_refused_and_left_whole() -> Result<()> {
        let (_alone, own) = large_stream();
        let [created, _, per_thread] = every_kind();
        for theirs in [created, per_thread] {
            let (wrap, mut items) =
                (Stream::from_cudarc(&theirs)?, theirs.alloc_zeros::<u32>(9).unwrap());
            let (in_use, inclusive) = (wrap.filled(LEN, 1_u32)?, ScanOptions::inclusive);
            theirs.synchronize().unwrap();
            let mut items = SliceMut::from(&mut items);
            theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED).unwrap();
            let outcomes = [
                DeviceScan::scan_in_place(&wrap, &mut items, Sum, inclusive()),
                DeviceScan::scan_in_place(&own, &mut items, Sum, inclusive()),
                wrap.allocate::<u8>(1).map(drop),
                wrap.synchronize(),
                Stream::from_cudarc(&theirs).map(drop),
            ];
            drop((in_use, wrap));
            let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
            theirs.end_capture(flags).unwrap();
            for error in outcomes.map(|outcome| outcome.unwrap_err().to_string()) {
                assert!(error.contains("is being captured by another library"), "{error}");
            }
            own.device().release_memory();
            assert!(own.device().memory()?.pooled < 64 << 20);
            assert_eq!(DeviceReduce::sum(&Stream::from_cudarc(&theirs)?, &items), Ok(0));
        }
        Ok(())
    }
}
