//! cinch verifies C. It proves that no input or schedule causes a memory error, leak, overflow, failed assertion, race or
//! deadlock, or it shows one that does. It needs clang, 14 or later, when it runs.
//!
//! ```
//! use std::time::Duration;
//! use cinch::{Options, Verdict};
//!
//! let ring = Options::new(["../../examples/ring.c"]).timeout(Duration::from_secs(30));
//! let report = ring.check();
//! assert_eq!(report.verdict(), Verdict::Unsafe);
//! let violation = &report.violations()[0];
//! assert_eq!((violation.kind.as_str(), violation.line), ("invalid-deref", 18));
//!
//! assert_eq!(ring.define("FIXED").check().verdict(), Verdict::Safe);
//! ```

mod accept;
mod allocator;
mod api;
mod arguments;
mod cgroup;
mod check;
mod commands;
mod dialect;
mod digests;
mod doctor;
mod error;
mod evidence;
mod harnesses;
mod library;
mod load;
mod memory;
mod modular;
mod out_folder;
mod partial;
mod plan;
mod progress;
mod project_file;
mod property;
mod recipe;
mod recovery;
mod replay;
mod rounds;
mod runtime;
mod search;
mod seeds;
mod show;
mod supervisor;
mod task_file;
mod test_suite;
mod threads;

#[doc(hidden)]
pub use allocator::Allocator;
pub use api::{Options, Report, Verdict, Violation};
#[doc(hidden)]
pub use commands::run_command_line;
