//! What a kernel is, and the table that turns kernel types into entry points.

use core::marker::PhantomData;

use crate::Block;

/// A kernel: its parameters are the fields of `Self`, and every thread calls [`run`](Self::run).
///
/// The type and all its fields must be `#[repr(C)]`, aligned to at most 16 bytes and free of
/// references, because its bytes are copied from the host to the device.
pub trait Kernel: Copy + 'static {
    /// The shared memory that a block of `threads` threads takes with [`Block::shared`].
    fn shared_bytes(&self, threads: u32) -> u32 {
        let _ = threads;
        0
    }

    /// One thread's work.
    fn run(&self, block: &Block);
}

/// A table, declared by [`kernels!`](crate::kernels), that holds the kernel `K`.
///
/// # Safety
/// The entry is that of `K`. Only the macros implement this.
#[diagnostic::on_unimplemented(
    message = "the kernel table `{Self}` has no line for `{K}`",
    label = "this kernel was not compiled",
    note = "add a line `a_name: {K};` to the `kernels!` table of your kernel crate"
)]
pub unsafe trait Compiled<K> {
    /// The handle that the host launches.
    #[cfg(not(target_arch = "nvptx64"))]
    #[doc(hidden)]
    fn entry() -> Entry<K>;
}

/// The compiled form of one table.
#[derive(Debug)]
pub struct Ptx {
    /// The name of the crate that holds the table.
    pub package: &'static str,
    /// The archive of modules for sm_75 and later.
    pub portable: &'static [u8],
    /// The archive of modules for sm_90 and later.
    pub tuned: &'static [u8],
}

/// The host's typed handle on one compiled kernel.
pub struct Entry<K> {
    /// The name of its line, and of its entry point.
    pub name: &'static str,
    /// Its table's modules.
    pub ptx: &'static Ptx,
    /// Runs one thread of it on the emulator.
    pub emulate: unsafe fn(*const u8),
    /// Its type.
    pub kernel: PhantomData<fn(K)>,
}

/// One emulated thread's run of the kernel whose bytes are at `parameters`.
///
/// # Safety
/// The emulator is the caller, and the bytes are those of a `K`.
pub unsafe fn emulate<K: Kernel>(parameters: *const u8) {
    // SAFETY: the caller's promise.
    let (kernel, block) = unsafe { (parameters.cast::<K>().read_unaligned(), Block::current()) };
    kernel.run(&block);
}

/// Declares a table of kernels: for the GPU an entry point a line, and for the host an
/// implementation of [`Compiled`] a line. The crate needs a `build.rs` that calls `warpfold-build`.
///
/// ```text
/// kernels! {
///     /// The kernels of this crate.
///     pub struct Kernels;
///     affine_scan: ScanOf<Compose>;
///     line_ends: LineEnds;
/// }
/// ```
///
/// The table also gives the crate its panic handler for the GPU, which sends the message to the
/// host. A first line can choose otherwise:
///
/// - `#![panics(trap)]` ends the kernel with no message, and so needs no formatting code or stack.
/// - `#![panics(elsewhere)]` leaves the handler to another table of the crate, or to `cuda_std`.
#[macro_export]
macro_rules! kernels {
    (
        $(#![panics($panics:ident)])?
        $(#[$attribute:meta])* $visibility:vis struct $table:ident;
        $($name:ident: $kernel:ty;)*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default)]
        $visibility struct $table;

        #[cfg(not(target_arch = "nvptx64"))]
        impl $table {
            fn ptx() -> &'static $crate::internal::Ptx {
                static PTX: $crate::internal::Ptx = $crate::internal::Ptx {
                    package: env!("CARGO_PKG_NAME"),
                    portable: include_bytes!(env!("WARPFOLD_PTX_PORTABLE")),
                    tuned: include_bytes!(env!("WARPFOLD_PTX_TUNED")),
                };
                &PTX
            }
        }

        $crate::panic_handler!($($panics)?);

        $($crate::instantiate!($table, stringify!($name), $kernel);)*
    };
}

/// Adds one line to a table declared by [`kernels!`], for macros that write whole families of
/// lines: `instantiate!(Table, concat!("scan_", $name), KernelType)`.
#[macro_export]
macro_rules! instantiate {
    ($table:ty, $name:expr, $kernel:ty) => {
        const _: () =
            assert!(align_of::<$kernel>() <= 16, "a kernel is aligned to at most 16 bytes");

        #[cfg(target_arch = "nvptx64")]
        $crate::entry_point!($name, $kernel);

        // SAFETY: the entry point and the emulated kernel are both made here, from this type.
        unsafe impl $crate::Compiled<$kernel> for $table {
            #[cfg(not(target_arch = "nvptx64"))]
            // So that a program compiles the emulated form of only the kernels that it uses.
            #[inline]
            fn entry() -> $crate::internal::Entry<$kernel> {
                let emulate = $crate::internal::emulate::<$kernel>;
                let kernel = ::core::marker::PhantomData;
                $crate::internal::Entry { name: $name, ptx: <$table>::ptx(), emulate, kernel }
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! panic_handler {
    () => {
        #[cfg(target_arch = "nvptx64")]
        #[panic_handler]
        fn warpfold_panic(info: &::core::panic::PanicInfo) -> ! {
            $crate::internal::report_panic(info)
        }
    };
    (trap) => {
        #[cfg(target_arch = "nvptx64")]
        #[panic_handler]
        fn warpfold_panic(_: &::core::panic::PanicInfo) -> ! {
            $crate::internal::trap()
        }
    };
    (elsewhere) => {};
}

// Apart from `instantiate!` so that a stable compiler never meets the unstable ABI.
#[doc(hidden)]
#[macro_export]
macro_rules! entry_point {
    ($name:expr, $kernel:ty) => {
        const _: () = {
            #[allow(
                improper_ctypes_definitions,
                reason = "fields of no size are passed as nothing"
            )]
            #[unsafe(export_name = $name)]
            #[cfg_attr(target_feature = "compute_50", nvvm_internal::kernel)]
            pub unsafe extern "ptx-kernel" fn entry(kernel: $kernel) {
                const IS_WANTED: bool =
                    $crate::internal::is_wanted(
                        concat!(module_path!(), "::"),
                        option_env!("WARPFOLD_ONLY_MODULES"),
                    ) && $crate::internal::is_wanted($name, option_env!("WARPFOLD_ONLY_KERNELS"));
                if IS_WANTED {
                    // SAFETY: this is the start of a kernel.
                    let block = unsafe { $crate::Block::current() };
                    $crate::Kernel::run(&kernel, &block);
                } else {
                    // Nothing defines it: `warpfold-build` drops the entry points that call it.
                    unsafe extern "C" {
                        safe fn warpfold_left_out();
                    }
                    warpfold_left_out();
                }
            }
        };
    };
}

/// Whether `name` contains one of the comma-separated `parts`, if there are any. That is how one
/// family, or a few kernels, are compiled without the rest.
pub const fn is_wanted(name: &str, parts: Option<&str>) -> bool {
    let Some(parts) = parts else { return true };
    let (name, parts) = (name.as_bytes(), parts.as_bytes());
    let mut pair = 0;
    while pair < name.len() * parts.len() {
        let (mut in_name, mut in_parts) = (pair % name.len(), pair / name.len());
        if in_parts == 0 || parts[in_parts - 1] == b',' {
            while in_name < name.len() && in_parts < parts.len() && name[in_name] == parts[in_parts]
            {
                (in_name, in_parts) = (in_name + 1, in_parts + 1);
            }
            if in_parts == parts.len() || parts[in_parts] == b',' {
                return true;
            }
        }
        pair += 1;
    }
    false
}
