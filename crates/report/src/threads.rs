//! The words for what goes wrong between threads.
