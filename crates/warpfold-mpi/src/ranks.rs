//! The communicator, and the only code that calls MPI.

use std::cell::Cell;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU32;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use mpi::collective::SystemOperation;
use mpi::request::scope;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};

use crate::{Error, Result};

/// The most bytes of an error's message that other ranks are told.
const MESSAGE_BYTES: usize = 512;

/// The ranks of a communicator. Drop it before MPI is finalised.
pub struct Ranks {
    communicator: SimpleCommunicator,
    message_limit: usize,
    traffic: Cell<Traffic>,
}

/// What one rank has handed to MPI.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The messages that it sent to single ranks.
    pub messages: u64,
    /// Their bytes.
    pub message_bytes: u64,
    /// The collective operations that it took part in.
    pub collectives: u64,
    /// The bytes of their results.
    pub collective_bytes: u64,
}

impl Ranks {
    /// The ranks of `communicator`, which is duplicated so that no message meets one of the
    /// caller's. Every rank calls this.
    pub fn new(communicator: &impl Communicator) -> Self {
        Self {
            communicator: communicator.duplicate(),
            message_limit: 1 << 30,
            traffic: Cell::default(),
        }
    }

    /// Splits messages at `bytes` in place of 1 GiB. It must be the same on every rank.
    #[must_use]
    pub fn with_message_limit(self, bytes: NonZeroU32) -> Self {
        Self { message_limit: bytes.get().min(i32::MAX as u32) as usize, ..self }
    }

    /// This rank's number.
    pub fn rank(&self) -> usize {
        self.communicator.rank() as usize
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.communicator.size() as usize
    }

    /// This rank's traffic since the last call of this.
    pub fn take_traffic(&self) -> Traffic {
        self.traffic.take()
    }

    /// This rank's value if every rank has one, and otherwise the same error on all of them.
    pub fn agree<T>(&self, local: warpfold::Result<T>) -> Result<T> {
        self.agree_on("agree", local)
    }

    /// As [`agree`](Self::agree), and an error too unless every rank has the same `call`.
    pub(crate) fn agree_on<T>(&self, call: impl Hash, local: warpfold::Result<T>) -> Result<T> {
        let mut hasher = DefaultHasher::new();
        (call, self.message_limit).hash(&mut hasher);
        match (self.first_failure(hasher.finish(), local.as_ref().err()), local) {
            (None, Ok(value)) => Ok(value),
            (failure, local) => {
                let (rank, message) = failure.unwrap_or_default();
                Err(Error { rank, message, local: local.err().map(Box::new) })
            }
        }
    }

    /// The lowest rank that failed, and its message.
    fn first_failure(&self, call: u64, error: Option<&warpfold::Error>) -> Option<(usize, String)> {
        // Signed, because some releases of Open MPI compare unsigned numbers as if they were.
        let (call, mut least) = (call.cast_signed(), [0_i64; 3]);
        let own = [if error.is_some() { self.rank() as i64 } else { i64::MAX }, call, !call];
        self.communicator.all_reduce_into(&own[..], &mut least[..], SystemOperation::min());
        self.count_collective(size_of_val(&least));
        if least[0] == i64::MAX {
            let differ = "the ranks differ in their call, types, operator, initial value, distribution or message limit";
            return (least[1] != !least[2]).then(|| (0, differ.to_owned()));
        }
        let mut message = error.map(ToString::to_string).unwrap_or_default().into_bytes();
        message.resize(MESSAGE_BYTES, 0);
        self.communicator.process_at_rank(least[0] as i32).broadcast_into(&mut message[..]);
        self.count_collective(MESSAGE_BYTES);
        Some((
            least[0] as usize,
            String::from_utf8_lossy(&message).trim_end_matches('\0').to_owned(),
        ))
    }

    /// Every rank's `bytes`, which are few and equally many, in the order of the ranks.
    pub(crate) fn gather(&self, bytes: &[u8]) -> Vec<u8> {
        let mut all = vec![0; bytes.len() * self.size()];
        self.communicator.all_gather_into(bytes, &mut all[..]);
        self.count_collective(all.len());
        all
    }

    /// Given how many items this rank has for each rank, how many each has for this one.
    pub(crate) fn transpose(&self, counts: &[usize]) -> Vec<usize> {
        let mut theirs = vec![0_usize; self.size()];
        self.communicator
            .all_to_all_into(cast_slice::<_, u8>(counts), cast_slice_mut::<_, u8>(&mut theirs));
        self.count_collective(size_of_val(counts));
        theirs
    }

    /// Sends and receives arrays that hold one run of items for each rank, of the given lengths.
    pub(crate) fn exchange<T: Pod>(
        &self,
        outgoing: (&[T], &[usize]),
        incoming: (&mut [T], &[usize]),
    ) {
        let (sent, received) = (cast_slice(outgoing.0), cast_slice_mut(incoming.0));
        self.exchange_bytes(size_of::<T>(), (sent, outgoing.1), (received, incoming.1));
    }

    fn exchange_bytes(
        &self,
        item_bytes: usize,
        (mut sent, sent_lens): (&[u8], &[usize]),
        (mut received, received_lens): (&mut [u8], &[usize]),
    ) {
        let mut traffic = self.traffic.get();
        // The parts of a split message arrive in order, since MPI matches messages in order.
        scope(|scope| {
            let mut requests = Vec::new();
            for (rank, (sent_len, received_len)) in sent_lens.iter().zip(received_lens).enumerate()
            {
                let from =
                    sent.split_off(..sent_len * item_bytes).expect("the lengths are the array's");
                let to = received
                    .split_off_mut(..received_len * item_bytes)
                    .expect("the lengths are the array's");
                if rank == self.rank() {
                    to.copy_from_slice(from);
                    continue;
                }
                let peer = self.communicator.process_at_rank(rank as i32);
                requests.extend(
                    to.chunks_mut(self.message_limit)
                        .map(|part| peer.immediate_receive_into(scope, part)),
                );
                for part in from.chunks(self.message_limit) {
                    requests.push(peer.immediate_send(scope, part));
                    traffic.messages += 1;
                    traffic.message_bytes += part.len() as u64;
                }
            }
            requests.into_iter().for_each(|request| request.wait_without_status());
        });
        self.traffic.set(traffic);
    }

    fn count_collective(&self, bytes: usize) {
        self.traffic.update(|traffic| Traffic {
            collectives: traffic.collectives + 1,
            collective_bytes: traffic.collective_bytes + bytes as u64,
            ..traffic
        });
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ranks({} of {})", self.rank(), self.size())
    }
}
